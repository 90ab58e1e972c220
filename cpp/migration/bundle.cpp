#include "migration/bundle.hpp"

#include <algorithm>
#include <limits>

#include "migration/drift.hpp"
#include "migration/space.hpp"

namespace cytobayes::migration {

void Bundle::assign(const random::Key* keys, const double* const* parameters) {
  noise_.seed(keys);
  for (std::size_t j = 0; j < parameters_.size(); ++j) {
    for (std::size_t lane = 0; lane < simd::lanes; ++lane) {
      parameters_[j][lane] = static_cast<float>(parameters[lane][j]);
    }
  }
}

void Bundle::place(std::size_t cell, Floats x, Floats y) {
  Floats* field = &cells_[cell * fields_];
  *field++ = x;
  *field++ = y;
  for (const float state : law_->initial_states) *field++ = simd::broadcast(state);
}

void Bundle::place_on_another(std::size_t cell, std::size_t choices) {
  const simd::Ints back = 1 + simd::truncate(noise_.uniform() * static_cast<float>(choices));
  for (std::size_t lane = 0; lane < simd::lanes; ++lane) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      cells_[cell * fields_ + axis][lane] = cells_[(cell - back[lane]) * fields_ + axis][lane];
    }
  }
}

// Selection sampling: each value is kept with the chance that leaves exactly `shown` in the end.
void Bundle::hide(std::span<Floats> values, std::size_t shown) {
  const Floats hidden = simd::broadcast(std::numeric_limits<float>::quiet_NaN());
  Floats wanted = simd::broadcast(static_cast<float>(shown));
  Noise noise = noise_;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const simd::Ints kept = noise.uniform() * static_cast<float>(values.size() - i) < wanted;
    values[i] = kept ? values[i] : hidden;
    wanted = kept ? wanted - 1.0f : wanted;
  }
  noise_ = noise;
}

template <class Space, class Drift>
void Bundle::advance(Space space, const Drift& given, std::span<const std::int32_t> cells,
                     Gap gap) {
  const Floats diffusivity =
      law_->function ? parameters_.back() : parameters_[ReceptorDrift::diffusivity];
  const Floats spread = simd::sqrt(diffusivity * (2 * gap.dt));
  Noise noise = noise_;  // local copies stay in registers
  const Drift drift = given;

  for (std::size_t first = 0; first < cells.size(); first += quartet) {
    // A short quartet repeats its last cell, and forgets the copies.
    const std::size_t used = std::min(quartet, cells.size() - first);
    Quartet x, y;
    typename Drift::State states[Drift::capacity];
#pragma GCC unroll 4
    for (std::size_t k = 0; k < quartet; ++k) {
      const Floats* fields = &cells_[cells[first + std::min(k, used - 1)] * fields_];
      x[k] = fields[0];
      y[k] = fields[1];
      for (std::size_t s = 0; s < drift.states(); ++s) states[s][k] = fields[2 + s];
    }

    for (std::int64_t step = 0; step < gap.steps; ++step) {
      // The look-ups are begun first, and the noise is drawn while they are on their way.
      typename Space::Node nodes[quartet];
#pragma GCC unroll 4
      for (std::size_t k = 0; k < quartet; ++k) space.find_node(x[k], y[k], nodes[k]);
      Kick kicks[quartet * Space::dimensions];
#pragma GCC unroll 3
      for (std::size_t k = 0; k < Space::dimensions; ++k) noise.draw_four(spread, &kicks[4 * k]);
      Bearing bearings[quartet];
      Quartet outside, drifted;
#pragma GCC unroll 4
      for (std::size_t k = 0; k < quartet; ++k) {
        bearings[k] = space.locate(x[k], y[k], nodes[k]);
        outside[k] = space.outside(bearings[k]);
      }
      drift(outside, states, drifted);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < quartet; ++k) {
        space.step(x[k], y[k], bearings[k], drifted[k], &kicks[k * Space::dimensions]);
      }
    }

#pragma GCC unroll 4
    for (std::size_t k = 0; k < quartet; ++k) {
      if (k >= used) continue;
      Floats* fields = &cells_[cells[first + k] * fields_];
      fields[0] = x[k];
      fields[1] = y[k];
      for (std::size_t s = 0; s < drift.states(); ++s) fields[2 + s] = states[s][k];
    }
  }
  noise_ = noise;
}

void Bundle::advance(const Wound& wound, std::span<const std::int32_t> cells, Gap gap) {
  const auto under = [&](const auto& drift) {
    with_space(wound, [&](auto space) { advance(space, drift, cells, gap); });
  };
  if (!law_->function) {
    if (ReceptorDrift::vanishes(parameters_)) return under(NoDrift{});
    return under(ReceptorDrift(parameters_, gap.dt));
  }
  constexpr std::size_t copies = law_stride / simd::lanes;
  for (std::size_t i = 0; i < law_table_.size(); ++i) law_table_[i] = parameters_[i / copies];
  under(CustomDrift(*law_, reinterpret_cast<const float*>(law_table_.data()), gap.dt));
}

void Bundle::distances(const Wound& wound, std::span<const std::int32_t> cells,
                       const float* origins, Floats* out) const {
  with_space(wound, [=, all = cells_.data(), fields = fields_](auto space) {
    Floats* next = out;
    for (const std::int32_t cell : cells) {
      const Floats x = all[cell * fields], y = all[cell * fields + 1];
      typename decltype(space)::Node node;
      space.find_node(x, y, node);
      *next++ = space.locate(x, y, node).distance - origins[cell];
    }
  });
}

void Bundle::adopt(std::size_t lane, const Bundle& other, std::size_t other_lane) {
  const auto copy = [&](auto& to, const auto& from) {
    const auto* source = std::data(from);
    for (auto& vector : to) vector[lane] = (*source++)[other_lane];
  };
  copy(noise_.streams.state, other.noise_.streams.state);
  copy(noise_.radii, other.noise_.radii);
  copy(parameters_, other.parameters_);
  copy(cells_, other.cells_);
}

}  // namespace cytobayes::migration

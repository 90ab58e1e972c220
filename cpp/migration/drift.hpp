// Drift laws. Each gives a quartet of cells the distance that they drift in one step, away from
// the wound, and takes their states one step on.
#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "migration/bundle.hpp"

namespace cytobayes::migration {

using simd::Floats;
using Quartet = Floats[quartet];

// The paper's law, whose one state is R, the share of a cell's receptors that are left.
class ReceptorDrift {
 public:
  static constexpr std::size_t capacity = 1;
  using State = Quartet;
  enum Parameter { b_in, b_out, diffusivity, depletion, field_range };

  ReceptorDrift(const std::vector<Floats>& parameters, float dt)
      : inward_(-parameters[b_in] * dt),
        outward_(parameters[b_out] * dt),
        loss_at_wound_(parameters[depletion] * dt),
        loss_slope_(-loss_at_wound_ / parameters[field_range]),
        can_overshoot_(simd::lane_bits(loss_at_wound_ > 1.0f) != 0) {}

  // Whether every lane has the diffusion model, in which R does not matter.
  static bool vanishes(const std::vector<Floats>& parameters) {
    return !simd::lane_bits((parameters[b_in] != 0) | (parameters[b_out] != 0));
  }

  std::size_t states() const { return capacity; }

  CYTOBAYES_INLINE void operator()(const Quartet& distance, State* states, Quartet& drifted) const {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < quartet; ++k) {
      Floats& receptors = states[0][k];
      drifted[k] = simd::fma(receptors, inward_, outward_);  // eq. 6
      const Floats loss = simd::positive_part(simd::fma(distance[k], loss_slope_, loss_at_wound_));
      receptors = simd::fma(-loss, receptors, receptors);  // eq. 7
    }
    if (can_overshoot_) [[unlikely]] {
#pragma GCC unroll 4
      for (std::size_t k = 0; k < quartet; ++k) states[0][k] = simd::positive_part(states[0][k]);
    }
  }

 private:
  Floats inward_, outward_, loss_at_wound_, loss_slope_;
  bool can_overshoot_;  // a step is so long that R could fall past 0
};

struct NoDrift {
  static constexpr std::size_t capacity = 1;  // as an array cannot be empty
  using State = Quartet;

  std::size_t states() const { return 0; }

  CYTOBAYES_INLINE void operator()(const Quartet&, State*, Quartet& drifted) const {
#pragma GCC unroll 4
    for (Floats& drift : drifted) drift = -Floats{};  // adding -0 needs no instruction
  }
};

// A user's law, which is called through a pointer.
class CustomDrift {
 public:
  static constexpr std::size_t capacity = most_states;
  using State = Floats[law_stride / simd::lanes];  // begins with a quartet
  static_assert(sizeof(State) >= sizeof(Quartet));

  // `parameters` is (the law's parameters, law_stride).
  CustomDrift(const Law& law, const float* parameters, float dt)
      : law_(law), parameters_(parameters), dt_(dt) {}

  std::size_t states() const { return law_.initial_states.size(); }

  CYTOBAYES_INLINE void operator()(const Quartet& distance, State* states, Quartet& drifted) const {
    // If the law raises, the first drift that is still NaN shows where.
    for (Floats& drift : drifted) drift = simd::broadcast(std::numeric_limits<float>::quiet_NaN());
    law_.function(quartet * simd::lanes, reinterpret_cast<const float*>(distance),
                  reinterpret_cast<float*>(states), parameters_, dt_,
                  reinterpret_cast<float*>(drifted));
    Floats zero_if_finite{};
    for (const Floats drift : drifted) zero_if_finite += drift - drift;
    if (simd::lane_bits(zero_if_finite != 0)) fail(drifted);
    for (Floats& drift : drifted) drift *= dt_;
  }

 private:
  [[noreturn, gnu::noinline]] void fail(const Quartet& drifted) const {
    std::size_t at = 0;
    while (std::isfinite(drifted[at / simd::lanes][at % simd::lanes])) ++at;
    std::vector<double> values(law_.signature.parameters.size());
    for (std::size_t j = 0; j < values.size(); ++j) values[j] = parameters_[j * law_stride + at];
    throw abc::Failure(law_.signature, values.data(), "its law raised, or gave NaN or infinity");
  }

  const Law& law_;
  const float* parameters_;
  float dt_;
};

}  // namespace cytobayes::migration

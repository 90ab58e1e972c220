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
  enum Parameter { b_in, b_out, diffusivity, depletion, field_range };

  ReceptorDrift(const std::vector<Floats>& parameters, float dt)
      : inward_(-parameters[b_in] * dt),
        outward_(parameters[b_out] * dt),
        loss_at_wound_(parameters[depletion] * dt),
        loss_slope_(-loss_at_wound_ / parameters[field_range]) {}

  std::size_t states() const { return capacity; }

  CYTOBAYES_INLINE void operator()(const Quartet& distance, Quartet* states, Quartet& drifted) {
    for (std::size_t k = 0; k < quartet; ++k) {
      Floats& receptors = states[0][k];
      drifted[k] = simd::fma(receptors, inward_, outward_);  // eq. 6
      const Floats loss = simd::max(simd::fma(distance[k], loss_slope_, loss_at_wound_), Floats{});
      // Eq. 7, held at 0, which a long step would overshoot.
      receptors = simd::max(simd::fma(-loss, receptors, receptors), Floats{});
    }
  }

 private:
  Floats inward_, outward_, loss_at_wound_, loss_slope_;
};

class CustomDrift {
 public:
  static constexpr std::size_t capacity = most_states;

  CustomDrift(const Law& law, const std::vector<Floats>& parameters, float dt)
      : law_(law), dt_(dt) {
    for (const Floats& parameter : parameters) {
      parameters_.insert(parameters_.end(), quartet, parameter);
    }
  }

  std::size_t states() const { return law_.initial_states.size(); }

  void operator()(const Quartet& distance, Quartet* states, Quartet& drifted) {
    // The first drift that is still NaN afterwards shows where the law failed.
    for (Floats& drift : drifted) drift = simd::broadcast(std::numeric_limits<float>::quiet_NaN());
    const int status = law_.function(
        quartet * simd::lanes, reinterpret_cast<const float*>(distance),
        reinterpret_cast<float*>(states), reinterpret_cast<const float*>(parameters_.data()), dt_,
        reinterpret_cast<float*>(drifted));
    if (status != success) fail(drifted);
    for (Floats& drift : drifted) drift *= dt_;
  }

 private:
  [[noreturn]] void fail(const Quartet& drifted) const {
    std::size_t at = 0;
    const auto written = [&] { return std::isfinite(drifted[at / simd::lanes][at % simd::lanes]); };
    while (at + 1 < quartet * simd::lanes && written()) ++at;
    std::vector<double> values;
    for (std::size_t row = 0; row < parameters_.size(); row += quartet) {
      values.push_back(parameters_[row][at % simd::lanes]);
    }
    throw abc::Failure(law_.signature, values.data(), "its law raised, or gave NaN or infinity");
  }

  const Law& law_;
  float dt_;
  std::vector<Floats> parameters_;  // (parameters, quartet)
};

}  // namespace cytobayes::migration

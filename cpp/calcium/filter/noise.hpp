// The noise model, which is the one place that says how a frame is observed:
//
//   trace  y[t] = sd (b[t] + c[t] + N(0, variance[t]))
//
// The filter and the spike steps hold for any noise that is Gaussian given the rest of the state.
#pragma once

#include "calcium/filter/block.hpp"

namespace cytobayes::calcium {

// One frame of a block, in units of each row's sd.
struct Observation {
  Floats value;  // 0 where the frame is missing
  Ints seen;
  static constexpr float variance = 1;
};

// Each neuron's noise is white, with one level throughout.
class Noise {
 public:
  Noise(const Model& model, const Matrix& traits, const Block& block)
      : traces_(model.traces, block),
        sd_(simd::exp(in_lanes(traits[kNoise], block))),
        inverse_sd_(1.0f / sd_) {}

  CYTOBAYES_INLINE Observation operator[](std::size_t t) const {
    const Floats value = traces_[t] * inverse_sd_;
    const Ints seen = value == value;
    return {seen ? value : Floats{}, seen};
  }

  // The filter's unit, in those of the traces.
  Floats sd() const { return sd_; }

  // What that change of units adds to the log determinant of a neuron's covariance.
  static double log_determinant(const Matrix& traits, std::size_t neuron, double observed) {
    return 2 * observed * traits[kNoise][neuron];
  }

 private:
  BlockView<const Sheet> traces_;
  Floats sd_, inverse_sd_;
};

}  // namespace cytobayes::calcium

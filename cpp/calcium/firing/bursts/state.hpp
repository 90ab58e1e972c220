#pragma once

#include "calcium/model.hpp"

namespace cytobayes::calcium {

// A neuron's own chances in each frame of a pause: of a spike, and of a burst.
enum Rate : std::size_t { kInPause, kStart, kRates };

inline constexpr double least_rate = 1e-7;  // so that floats can hold its complement

struct BurstState {
  Matrix rates;  // (rates, neurons)
  Sheet bursts;  // 1 in a burst and 0 in a pause

  void visit(auto&& field) {
    field("rates", rates);
    field("bursts", bursts);
  }
};

}  // namespace cytobayes::calcium

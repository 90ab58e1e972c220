// A chain at work: what every step of a sweep reads and changes.
#pragma once

#include <cmath>

#include "calcium/filter/sums.hpp"
#include "calcium/model.hpp"
#include "random/distributions.hpp"

namespace cytobayes::calcium {

struct Chain {
  Chain(Model model, State state, random::Key key, int threads);
  Chain(const Chain&) = delete;  // `system` refers to `model`

  const Model model;
  State state;
  random::Key key;
  random::Stream stream;
  System system;
  std::vector<FilterSums> sums;  // (neurons), or empty when the spikes have changed since
  bool tuning = false;           // whether random walks may adapt their steps
  bool settling = false;   // whether it is so early in the warm-up that steps need not be exact
  Tally* tally = nullptr;  // where the spike step adds its probabilities

  bool accept(double log_ratio) { return random::accept(stream, log_ratio); }

  // The same for a random walk, whose step is tuned towards an acceptance rate of 0.4.
  bool accept(double log_ratio, double& step) {
    const bool accepted = accept(log_ratio);
    if (tuning) step = std::fmin(step * (accepted ? 1.2 : 0.885), 5.0);
    return accepted;
  }

  Vector atom_counts() const;
  void write_sizes();
  const std::vector<FilterSums>& current_sums();

  // Where each random walk keeps its step. Centred and whitened ones are the prior on firing's.
  enum Walk : std::size_t { kShift, kStretch, kSpread, kCentred, kWhitened, kOwn };
  double& step_size(Walk walk, std::size_t which = 0, std::size_t neuron = 0) {
    return state.steps[(walk + neuron) * kTraits + which];
  }
};

}  // namespace cytobayes::calcium

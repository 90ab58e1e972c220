// A chain at work, and the steps of its sweep. Each step leaves the posterior invariant.
#pragma once

#include <cmath>

#include "calcium/breaks.hpp"
#include "calcium/fit.hpp"
#include "calcium/model.hpp"
#include "random/distributions.hpp"

namespace cytobayes::calcium {

struct Chain {
  Chain(Model model, State state, random::Key key, int threads);

  Model model;
  State state;
  random::Key key;
  int threads;
  random::Stream stream;
  bool tuning = false;     // whether random walks may adapt their steps
  bool settling = false;   // whether it is so early in the warm-up that steps need not be exact
  Tally* tally = nullptr;  // where the spike step adds its probabilities
  Sheet sizes;             // the amplitude of each spike before the gain, and 0 elsewhere
  std::vector<Fit> fits;   // (neurons), or empty when the spikes have changed since
  std::vector<std::vector<Break>> breaks;

  bool accept(double log_ratio) { return random::accept(stream, log_ratio); }

  // The same for a random walk, whose step is tuned towards an acceptance rate of 0.4.
  bool accept(double log_ratio, double& step) {
    const bool accepted = accept(log_ratio);
    if (tuning) step = std::fmin(step * (accepted ? 1.2 : 0.885), 5.0);
    return accepted;
  }

  Vector atom_counts() const;
  void write_sizes();
  const std::vector<Fit>& current_fits();

  // Where each random walk keeps its step.
  enum Walk : std::size_t { kShift, kStretch, kSpread, kCentred, kWhitened, kOwn };
  double& step(Walk walk, std::size_t which = 0, std::size_t neuron = 0) {
    return state.steps[(walk + neuron) * kTraits + which];
  }
};

void draw_spikes(Chain& chain);
void flip_spikes(Chain& chain);
void update_traits(Chain& chain);
void update_weights(Chain& chain);
void update_atoms(Chain& chain);
void update_bursts(Chain& chain);
void update_curves(Chain& chain);
void update_curve_prior(Chain& chain);
void update_sticks(Chain& chain);
void update_labels(Chain& chain);
void reorder_sticks(Chain& chain);
void split_or_merge(Chain& chain);

// The Kalman filter, for the chain's spikes under other traits.
std::vector<Fit> filter(const Chain& chain, const Matrix& traits);

// (sticks, neurons): the log probability of a label and of the spikes under it.
Matrix label_log_weights(const Chain& chain);

// Adds one draw of the calcium, its square and the baseline to the tally.
void add_paths(Chain& chain, Tally& tally);

}  // namespace cytobayes::calcium

// Each neuron goes in and out of bursts of its own: a two-state Markov chain, with a chance of a
// spike in each state. At one constant rate, a burst would pass for a slow rise.
#pragma once

#include "calcium/firing/bursts/state.hpp"
#include "calcium/firing/prior.hpp"

namespace cytobayes::calcium {

struct Bursts final : FiringPrior {
  Bursts(const Settings& settings, BurstState& state) : FiringPrior(settings), state(state) {}

  const double in_burst = settings.number("in_burst");
  const double stop = settings.number("stop");
  const Matrix rate_priors = settings.matrix("rate_priors");
  BurstState& state;

  void check(const Model& model) const override;
  Steps spike_steps() const override;
  Steps own_steps() override;
};

void update_bursts(Chain& chain, Bursts& prior);

}  // namespace cytobayes::calcium

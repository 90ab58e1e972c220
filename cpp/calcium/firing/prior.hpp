// The prior on when neurons fire, as one replaceable part of the model. Each has a folder, with its
// own settings, state and steps. choice.hpp lists them.
#pragma once

#include "calcium/steps/steps.hpp"

namespace cytobayes::calcium {

class FiringPrior {
 public:
  explicit FiringPrior(const Settings& settings) : settings(settings) {}
  FiringPrior(const FiringPrior&) = delete;  // its steps refer to it
  virtual ~FiringPrior() = default;

  // Throws std::invalid_argument unless its settings and state suit the model.
  virtual void check(const Model& model) const = 0;

  // Those of steps/spikes.hpp, given this prior's log odds of a spike.
  virtual Steps spike_steps() const = 0;

  // The steps that draw its own state, given the spikes.
  virtual Steps own_steps() = 0;

  // What each draw records: monitors to follow the model's own, and each neuron's group.
  virtual Vector monitors() const { return {}; }
  virtual Labels labels() const { return {}; }

 protected:
  const Settings& settings;
};

}  // namespace cytobayes::calcium

// The steps that every sweep has, whatever the prior on firing. The spike steps are in spikes.hpp.
#pragma once

#include <functional>
#include <string>

#include "calcium/chain.hpp"

namespace cytobayes::calcium {

// Each leaves the posterior invariant.
struct Step {
  std::string name;
  std::function<void(Chain&)> update;
  std::size_t every;  // sweeps
  double begins = 0;  // as a share of the warm-up
};
using Steps = std::vector<Step>;

void update_weights(Chain& chain);
void update_atoms(Chain& chain);
void update_traits(Chain& chain);

}  // namespace cytobayes::calcium

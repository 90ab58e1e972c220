// What each draw records, for judging whether chains have converged.
#pragma once

#include "calcium/chain.hpp"
#include "calcium/firing/prior.hpp"

namespace cytobayes::calcium {

// In the order of MONITORS, in Python.
Vector monitors(Chain& chain, const FiringPrior& firing);

// The noise and decay of evenly spaced neurons.
std::vector<float> neuron_monitors(const State& state);

// The spikes in stretches of single rows, spread over rows and time.
std::vector<float> stretch_monitors(const State& state, std::size_t frames);

}  // namespace cytobayes::calcium

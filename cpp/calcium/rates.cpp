// Each neuron's constant chance of a spike, which takes the place of the ensembles' curves.
#include <algorithm>

#include "calcium/chain.hpp"

namespace cytobayes::calcium {

void update_rates(Chain& chain) {
  const Model& model = chain.model;
  const auto frames = static_cast<double>(model.pieces * model.frames());
  for (std::size_t i = 0; i < model.neurons(); ++i) {
    double spikes = 0;
    for (std::size_t piece = 0; piece < model.pieces; ++piece)
      spikes += static_cast<double>(chain.state.spikes[i * model.pieces + piece].size());
    const double rate =
        chain.beta(model.prior_spikes + spikes, model.prior_silences + frames - spikes);
    chain.state.rates[i] = std::clamp(rate, 1e-15, 1 - 1e-15);  // so that its log odds are finite
  }
}

}  // namespace cytobayes::calcium

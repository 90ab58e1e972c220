// The stick-breaking weights of the amplitudes' Dirichlet process.
#include <numeric>

#include "calcium/steps/steps.hpp"

namespace cytobayes::calcium {
namespace {

// Of the spikes' atoms, with the weights integrated out, as far as it depends on their order.
double log_order_probability(const Model& model, const Vector& counts) {
  double total = 0, later = counts.back();
  for (std::size_t j = counts.size() - 1; j-- > 0; later += counts[j]) {
    total -= std::log(model.concentration + counts[j] + later);
  }
  return total + random::log_gamma(model.concentration + counts.back()) -
         random::log_gamma(1 + counts.back());
}

// Stick-breaking favours early atoms, and a common atom would otherwise stay where it began.
void exchange_atoms(Chain& chain, Vector& counts) {
  const auto first = static_cast<int>(random::index_below(chain.stream, counts.size()));
  const auto second = static_cast<int>(random::index_below(chain.stream, counts.size()));
  Vector proposed = counts;
  std::swap(proposed[first], proposed[second]);
  if (!chain.accept(log_order_probability(chain.model, proposed) -
                    log_order_probability(chain.model, counts))) {
    return;
  }
  counts = proposed;
  std::swap(chain.state.amplitudes[first], chain.state.amplitudes[second]);
  for (auto& train : chain.state.spikes) {
    for (auto& [frame, atom] : train) atom = atom == first ? second : atom == second ? first : atom;
  }
}

void draw_weights(Chain& chain, const Vector& counts) {
  double later = std::accumulate(counts.begin(), counts.end(), 0.0), left = 1;
  for (std::size_t j = 0; j + 1 < counts.size(); ++j) {
    later -= counts[j];
    const double share =
        random::beta(chain.stream, 1 + counts[j], chain.model.concentration + later);
    chain.state.weights[j] = left * share;
    left *= 1 - share;
  }
  chain.state.weights.back() = left;
}

}  // namespace

void update_weights(Chain& chain) {
  Vector counts = chain.atom_counts();
  exchange_atoms(chain, counts);
  draw_weights(chain, counts);
}

}  // namespace cytobayes::calcium

// The Dirichlet process of spike amplitudes: its stick-breaking weights and its Gamma atoms.
#include <numeric>

#include "calcium/chain.hpp"

namespace cytobayes::calcium {
namespace {

// Of an atom's logarithm, under a Gamma base with mean 1.
double log_base_density(const Model& model, double amplitude) {
  return model.amplitude_shape * (std::log(amplitude) - amplitude);
}

// Of the spikes' atoms, with the weights integrated out, as far as it depends on their order.
double log_order_probability(const Model& model, const Vector& counts) {
  double total = 0, later = counts.back();
  for (std::size_t j = counts.size() - 1; j-- > 0; later += counts[j]) {
    total -= std::log(model.concentration + counts[j] + later);
  }
  int sign;
  return total + lgamma_r(model.concentration + counts.back(), &sign) -
         lgamma_r(1 + counts.back(), &sign);
}

// Stick-breaking favours early atoms, and a common atom would otherwise stay where it began.
void exchange_atoms(Chain& chain, Vector& counts) {
  const auto first = static_cast<int>(chain.pick(counts.size()));
  const auto second = static_cast<int>(chain.pick(counts.size()));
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
    const double share = chain.beta(1 + counts[j], chain.model.concentration + later);
    chain.state.weights[j] = left * share, left *= 1 - share;
  }
  chain.state.weights.back() = left;
}

void move_atoms(Chain& chain, const Vector& counts) {
  State& state = chain.state;
  const double shape = chain.model.amplitude_shape;
  double &step = chain.step(Chain::kAmplitudes), log_ratio = 0;
  Vector proposed = state.amplitudes;
  for (std::size_t j = 0; j < counts.size(); ++j) {
    if (counts[j] == 0) {
      state.amplitudes[j] = proposed[j] = std::max(chain.gamma(shape) / shape, 1e-30);
      continue;
    }
    proposed[j] *= std::exp(step * chain.random.normal() / std::sqrt(counts[j]));
    log_ratio += log_base_density(chain.model, proposed[j]) -
                 log_base_density(chain.model, state.amplitudes[j]);
  }
  log_ratio -= chain.log_likelihood(chain.current_fits(), state.traits);
  chain.write_sizes(proposed);
  std::vector<Fit> fits = filter(chain, state.traits);
  if (chain.accept(log_ratio + chain.log_likelihood(fits, state.traits), step)) {
    state.amplitudes = proposed, chain.fits = std::move(fits);
  }
}

// Larger atoms and smaller gains give the same traces, so only the priors judge this move.
void trade_with_gain(Chain& chain) {
  State& state = chain.state;
  const Normal prior = chain.model.centre_priors[kGain];
  if (!prior.is_free()) return;
  const double precision =
      chain.model.amplitude_shape * static_cast<double>(state.amplitudes.size());
  const double move = 2 * chain.random.normal() / std::sqrt(precision), factor = std::exp(move);
  double log_ratio =
      prior.log_density(state.centres[kGain] - move) - prior.log_density(state.centres[kGain]);
  for (const double amplitude : state.amplitudes) {
    log_ratio += log_base_density(chain.model, amplitude * factor) -
                 log_base_density(chain.model, amplitude);
  }
  if (!chain.accept(log_ratio)) return;
  for (double& amplitude : state.amplitudes) amplitude *= factor;
  for (double& gain : state.traits[kGain]) gain -= move;
  for (Fit& fit : chain.fits) fit.log_gain -= move;
  state.centres[kGain] -= move;
}

}  // namespace

void update_amplitudes(Chain& chain) {
  Vector counts(chain.state.amplitudes.size());
  for (const auto& train : chain.state.spikes) {
    for (const Spike spike : train) ++counts[spike.atom];
  }
  exchange_atoms(chain, counts);
  draw_weights(chain, counts);
  move_atoms(chain, counts);
  trade_with_gain(chain);
  chain.write_sizes(chain.state.amplitudes);
}

}  // namespace cytobayes::calcium

// Each neuron's noise, gain, decay, rise, state noise and drift, and their means and spreads over
// neurons. All moves are Metropolis steps with the calcium integrated out: given the calcium, these
// would hardly move.
#include <numeric>

#include "calcium/chain.hpp"

namespace cytobayes::calcium {
namespace {

bool needs_filter(Trait trait) { return trait != kNoise && trait != kGain; }

// A spread whose logarithm is minus infinity gives every neuron the same value.
bool varies(const State& state, Trait trait) { return std::isfinite(state.spreads[trait]); }

std::vector<Fit> fits_under(Chain& chain, Trait trait, const Matrix& traits) {
  return needs_filter(trait) ? filter(chain, traits) : chain.current_fits();
}

Normal population(const State& state, Trait trait) {
  return {state.centres[trait], std::exp(state.spreads[trait])};
}

// The gain is in units of the noise, so it moves against the noise to keep the spikes' heights.
void move_each_neuron(Chain& chain, Trait trait) {
  State& state = chain.state;
  if (!varies(state, trait)) return;
  const bool with_gain = trait == kNoise && varies(state, kGain);
  Matrix &now = state.traits, proposed = now;
  for (std::size_t i = 0; i < now[trait].size(); ++i) {
    const double move = chain.step(Chain::kOwn, trait, i) * chain.random.normal();
    proposed[trait][i] += move;
    if (with_gain) proposed[kGain][i] -= move;
  }
  const std::vector<Fit> fits = fits_under(chain, trait, proposed);
  const Normal prior = population(state, trait), gain_prior = population(state, kGain);
  const auto log_density = [&](const Fit& fit, const Matrix& traits, std::size_t i) {
    return fit.log_likelihood(traits[kNoise][i], traits[kGain][i]) +
           prior.log_density(traits[trait][i]) +
           (with_gain ? gain_prior.log_density(traits[kGain][i]) : 0);
  };
  for (std::size_t i = 0; i < fits.size(); ++i) {
    const double log_ratio =
        log_density(fits[i], proposed, i) - log_density(chain.current_fits()[i], now, i);
    if (!chain.accept(log_ratio, chain.step(Chain::kOwn, trait, i))) continue;
    now[trait][i] = proposed[trait][i], now[kGain][i] = proposed[kGain][i];
    chain.fits[i] = fits[i];
  }
}

// Moves the centre or the spread, and carries every neuron along. Where one neuron says little,
// this is the only way for the population to move far.
void move_all_neurons(Chain& chain, Trait trait, Chain::Walk walk) {
  State& state = chain.state;
  const bool shifting = walk == Chain::kShift;
  const Normal prior = (shifting ? chain.model.centre_priors : chain.model.spread_priors)[trait];
  if (!prior.is_free()) return;
  double &value = (shifting ? state.centres : state.spreads)[trait],
         &step = chain.step(walk, trait);
  const double move = step * chain.random.normal(), stretch = std::expm1(move);
  Matrix proposed = state.traits;
  for (double& x : proposed[trait]) x += shifting ? move : (x - state.centres[trait]) * stretch;
  std::vector<Fit> fits = fits_under(chain, trait, proposed);
  const double log_ratio = chain.log_likelihood(fits, proposed) -
                           chain.log_likelihood(chain.current_fits(), state.traits) +
                           prior.log_density(value + move) - prior.log_density(value);
  if (!chain.accept(log_ratio, step)) return;
  value += move, state.traits = std::move(proposed), chain.fits = std::move(fits);
}

// The centre and the spread, with the neurons held still.
void move_population(Chain& chain, Trait trait) {
  State& state = chain.state;
  if (!varies(state, trait)) return;
  const Vector& values = state.traits[trait];
  const auto count = static_cast<double>(values.size());
  if (const Normal prior = chain.model.centre_priors[trait]; prior.is_free()) {
    const double each = std::exp(-2 * state.spreads[trait]), before = 1 / (prior.sd * prior.sd);
    const double precision = before + count * each;
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    state.centres[trait] = (before * prior.mean + each * sum) / precision +
                           chain.random.normal() / std::sqrt(precision);
  }
  if (const Normal prior = chain.model.spread_priors[trait]; prior.is_free()) {
    double squares = 0, &step = chain.step(Chain::kSpread, trait);
    for (const double x : values)
      squares += (x - state.centres[trait]) * (x - state.centres[trait]);
    const auto log_density = [&](double spread) {
      return prior.log_density(spread) - count * spread - 0.5 * squares * std::exp(-2 * spread);
    };
    const double proposed = state.spreads[trait] + step * chain.random.normal();
    if (chain.accept(log_density(proposed) - log_density(state.spreads[trait]), step)) {
      state.spreads[trait] = proposed;
    }
  }
}

}  // namespace

void update_traits(Chain& chain) {
  const std::size_t sweep = chain.state.sweep;
  for (std::size_t index = 0; index < kTraits; ++index) {
    const auto trait = static_cast<Trait>(index);
    // A move that needs the filter costs a pass over the data, so those take turns.
    const bool cheap = !needs_filter(trait);
    const std::size_t turn = (sweep + index) % 4;
    if (cheap || turn % 2 == 0) move_each_neuron(chain, trait);
    if (cheap || turn % 2 == 1) move_all_neurons(chain, trait, Chain::kShift);
    if (cheap || turn == 1) move_all_neurons(chain, trait, Chain::kStretch);
    move_population(chain, trait);
  }
}

}  // namespace cytobayes::calcium

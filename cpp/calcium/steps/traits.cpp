// Each neuron's noise, gain, decay, rise, state noise and drift, and their means and spreads over
// neurons. All moves are Metropolis steps with the calcium integrated out: given the calcium, these
// would hardly move.
#include <algorithm>
#include <numeric>

#include "calcium/steps/steps.hpp"

namespace cytobayes::calcium {
namespace {

bool needs_filter(Trait trait) { return trait != kNoise && trait != kGain; }

// A spread whose logarithm is minus infinity gives every neuron the same value.
bool varies(const State& state, Trait trait) { return std::isfinite(state.spreads[trait]); }

Normal population(const State& state, Trait trait) {
  return {state.centres[trait], std::exp(state.spreads[trait])};
}

// Rise and decay could trade places and give the same transient, so the prior keeps the rise
// shorter.
bool inverts(const State& state, Trait trait, std::size_t i, double move) {
  const double gap = state.traits[kDecay][i] - state.traits[kRise][i];
  return gap > 0 && gap + (trait == kDecay ? move : trait == kRise ? -move : 0) <= 0;
}

// With one trait of each neuron moved.
std::vector<FilterSums> sums_after(Chain& chain, Trait trait, const Vector& moves) {
  if (needs_filter(trait)) {
    Matrix traits = chain.state.traits;
    std::ranges::transform(traits[trait], moves, traits[trait].begin(), std::plus{});
    return filter_sums(chain.system, traits);
  }
  std::vector<FilterSums> sums = chain.current_sums();
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums[i] = trait == kNoise ? sums[i].rescaled(moves[i], 0) : sums[i].rescaled(0, moves[i]);
  }
  return sums;
}

// How the log gain goes along with a move in another trait. It is in units of the noise, so it
// moves against that. With the time constants, it follows its best fit as far as its prior lets it.
// The result must not depend on the gain, and must change sign with the move.
double gain_move(Trait trait, double move, const FilterSums& before, const FilterSums& after,
                 Normal prior) {
  if (!prior.is_free()) return 0;
  if (trait == kNoise) return -move;
  const double then = before.pull(), now = after.pull();
  if ((trait != kDecay && trait != kRise) || !(then > 0 && now > 0)) return 0;
  const double precision = std::min(before.gain_precision(), after.gain_precision());
  const double change = std::log(now * before.signal / (then * after.signal));
  return change * precision / (precision + 1 / (prior.sd * prior.sd));
}

void move_each_neuron(Chain& chain, Trait trait) {
  State& state = chain.state;
  if (!varies(state, trait)) return;
  Vector &values = state.traits[trait], &gains = state.traits[kGain];
  Vector moves = random::normals(chain.stream, values.size());
  for (std::size_t i = 0; i < moves.size(); ++i) moves[i] *= chain.step_size(Chain::kOwn, trait, i);
  const std::vector<FilterSums> sums = sums_after(chain, trait, moves);
  const Normal prior = population(state, trait), gain_prior = population(state, kGain);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const FilterSums& before = chain.current_sums()[i];
    const double along = gain_move(trait, moves[i], before, sums[i], gain_prior);
    const FilterSums after = sums[i].rescaled(0, along);
    const double log_ratio = after.log_likelihood() - before.log_likelihood() +
                             prior.log_ratio(values[i], moves[i]) +
                             gain_prior.log_ratio(gains[i], along);
    const bool barred = inverts(state, trait, i, moves[i]);
    if (!chain.accept(barred ? -HUGE_VAL : log_ratio, chain.step_size(Chain::kOwn, trait, i)))
      continue;
    values[i] += moves[i];
    gains[i] += along;
    chain.sums[i] = after;
  }
}

// The likelihood is quadratic in the gain, so a normal is close to each log gain's conditional. A
// gain and its spikes' amplitudes hold each other back, and only overrelaxation moves them far.
void overrelax_gains(Chain& chain) {
  State& state = chain.state;
  if (!varies(state, kGain)) return;
  const Normal prior = population(state, kGain);
  const Vector normals = random::normals(chain.stream, state.traits[kGain].size());
  for (std::size_t i = 0; i < normals.size(); ++i) {
    const FilterSums before = chain.current_sums()[i];
    double& gain = state.traits[kGain][i];
    Normal close = prior;
    if (before.pull() > 0 && before.signal > 0) {
      const double own = before.gain_precision(),
                   best = gain + std::log(before.pull() / before.signal);
      const double precision = own + 1 / (prior.sd * prior.sd);
      close = {prior.mean + (best - prior.mean) * own / precision, 1 / std::sqrt(precision)};
    }
    const double move = close.overrelaxed(gain, normals[i]);
    const FilterSums after = before.rescaled(0, move);
    const double log_ratio = after.log_likelihood() - before.log_likelihood() +
                             prior.log_ratio(gain, move) - close.log_ratio(gain, move);
    if (!chain.accept(log_ratio)) continue;
    gain += move;
    chain.sums[i] = after;
  }
}

// Moves the centre or the spread, and carries every neuron along. Where one neuron says little,
// this is the only way for the population to move far.
void move_all_neurons(Chain& chain, Trait trait, Chain::Walk walk) {
  State& state = chain.state;
  const bool shifting = walk == Chain::kShift;
  const Normal prior = (shifting ? chain.model.centre_priors : chain.model.spread_priors)[trait];
  if (!prior.is_free()) return;
  double& value = (shifting ? state.centres : state.spreads)[trait];
  double& step = chain.step_size(walk, trait);
  const double move = step * chain.stream.normal(), stretch = std::expm1(move);
  Vector moves = state.traits[trait];
  for (double& x : moves) x = shifting ? move : (x - state.centres[trait]) * stretch;
  const std::vector<FilterSums> sums = sums_after(chain, trait, moves);
  const FilterSums before = total(chain.current_sums()), after = total(sums);
  const Normal gain_prior = chain.model.centre_priors[kGain];
  const double along = shifting ? gain_move(trait, move, before, after, gain_prior) : 0;
  const double log_ratio = after.rescaled(0, along).log_likelihood() - before.log_likelihood() +
                           prior.log_ratio(value, move) +
                           gain_prior.log_ratio(state.centres[kGain], along);
  bool barred = false;
  for (std::size_t i = 0; i < moves.size(); ++i) barred |= inverts(state, trait, i, moves[i]);
  if (!chain.accept(barred ? -HUGE_VAL : log_ratio, step)) return;
  value += move;
  state.centres[kGain] += along;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    state.traits[trait][i] += moves[i];
    state.traits[kGain][i] += along;
    chain.sums[i] = sums[i].rescaled(0, along);
  }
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
                           chain.stream.normal() / std::sqrt(precision);
  }
  if (const Normal prior = chain.model.spread_priors[trait]; prior.is_free()) {
    double squares = 0;
    double& step = chain.step_size(Chain::kSpread, trait);
    for (const double x : values)
      squares += (x - state.centres[trait]) * (x - state.centres[trait]);
    const auto log_density = [&](double spread) {
      return prior.log_density(spread) - count * spread - 0.5 * squares * std::exp(-2 * spread);
    };
    const double proposed = state.spreads[trait] + step * chain.stream.normal();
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
    if (trait == kNoise && chain.settling) continue;  // its start tempers the chain
    // A move that needs the filter costs a pass over the data, so those take turns.
    const bool cheap = !needs_filter(trait);
    const std::size_t turn = (sweep + index) % 4;
    if (trait == kGain) overrelax_gains(chain);
    if (trait == kNoise || turn % 2 == 0) move_each_neuron(chain, trait);
    if (cheap || turn % 2 == 1) move_all_neurons(chain, trait, Chain::kShift);
    // Early on, a silent neuron would shrink its gain to nothing rather than leave its ensemble.
    if (trait == kGain && chain.settling) continue;
    if (cheap || turn == 1) move_all_neurons(chain, trait, Chain::kStretch);
    move_population(chain, trait);
  }
}

}  // namespace cytobayes::calcium

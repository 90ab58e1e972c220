// The probit sticks given the labels, and how strongly they follow the locations.
#include "calcium/firing/ensembles/latents.hpp"

namespace cytobayes::calcium {
namespace {

// Scales the spatial s.d., holding still either the sticks' weights or their probits.
void move_spatial_sd(Chain& chain, Ensembles& ensembles, Chain::Walk walk) {
  EnsembleState& state = ensembles.state;
  const Normal prior = ensembles.hyper_priors[kSpatialSd];
  if (!prior.is_free()) return;
  double &value = state.hypers[kSpatialSd], &step = chain.step_size(walk, kSpatialSd);
  const double move = step * chain.stream.normal(), shrink = std::exp(-move);
  double log_ratio = prior.log_ratio(value, move);
  Matrix sticks = state.sticks;
  if (walk == Chain::kCentred) {
    for (Vector& stick : sticks) {
      for (std::size_t j = 1; j < stick.size(); ++j) {
        log_ratio += 0.5 * stick[j] * stick[j] * (1 - shrink * shrink) - move;
        stick[j] *= shrink;
      }
    }
  } else {
    const Sticks before(ensembles), after(ensembles, value + move);
    for (std::size_t k = 0; k < sticks.size(); ++k) {
      const Counts counts = stick_counts(state.labels, k);
      log_ratio += log_likelihood(counts, after.probits(sticks[k])) -
                   log_likelihood(counts, before.probits(sticks[k]));
    }
  }
  if (!chain.accept(log_ratio, step)) return;
  value += move;
  state.sticks = std::move(sticks);
}

}  // namespace

void update_sticks(Chain& chain, Ensembles& ensembles) {
  const Sticks sticks(ensembles);
  for (std::size_t k = 0; k < ensembles.state.sticks.size(); ++k) {
    Approximation(sticks, stick_counts(ensembles.state.labels, k))
        .update(chain.stream, ensembles.state.sticks[k]);
  }
  move_spatial_sd(chain, ensembles, Chain::kCentred);
  move_spatial_sd(chain, ensembles, Chain::kWhitened);
}

}  // namespace cytobayes::calcium

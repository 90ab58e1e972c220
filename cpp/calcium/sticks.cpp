// The probit sticks given the labels, and how strongly they follow the locations.
#include "calcium/ensembles.hpp"

namespace cytobayes::calcium {
namespace {

// Scales the spatial s.d., holding still either the sticks' weights or their probits.
void move_spatial_sd(Chain& chain, Chain::Walk walk) {
  State& state = chain.state;
  const Normal prior = chain.model.hyper_priors[kSpatialSd];
  if (!prior.is_free()) return;
  double &value = state.hypers[kSpatialSd], &step = chain.step(walk, kSpatialSd);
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
    const Sticks before(chain), after(chain.model, value + move);
    for (std::size_t k = 0; k < sticks.size(); ++k) {
      const Counts counts = stick_counts(state.labels, k);
      log_ratio += log_likelihood(counts, after.probits(sticks[k])) -
                   log_likelihood(counts, before.probits(sticks[k]));
    }
  }
  if (chain.accept(log_ratio, step)) value += move, state.sticks = std::move(sticks);
}

}  // namespace

void update_sticks(Chain& chain) {
  const Sticks sticks(chain);
  for (std::size_t k = 0; k < chain.state.sticks.size(); ++k) {
    Approximation(sticks, stick_counts(chain.state.labels, k))
        .update(chain.stream, chain.state.sticks[k]);
  }
  move_spatial_sd(chain, Chain::kCentred);
  move_spatial_sd(chain, Chain::kWhitened);
}

}  // namespace cytobayes::calcium

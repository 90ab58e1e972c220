// The Gaussian process behind the curves: its mean over time, and its level, spreads and length.
// Moves that hold the curves still alternate with moves that carry them along (Yu and Meng 2011).
#include <algorithm>

#include "calcium/firing/ensembles/latents.hpp"

namespace cytobayes::calcium {
namespace {

struct CurvePrior {
  Vector level;
  Autoregression common, own;

  CurvePrior(const Ensembles& ensembles, const Vector& hypers)
      : level(ensembles.state.common.size(), hypers[kLevel]),
        common(ensembles.smoothness, std::exp(hypers[kLength]), std::exp(hypers[kCommonSd])),
        own(own_process(ensembles, hypers)) {}
};

struct Occupied {
  Vector* curve;
  Counts counts;
};

// With a log s.d. of minus infinity, the common curve is just the level, as in the poster.
bool has_common(const EnsembleState& state) { return std::isfinite(state.hypers[kCommonSd]); }

// It shares the curves' correlation, so its conditional is a shrunken average plus a prior draw.
void draw_common(Chain& chain, Ensembles& ensembles, const std::vector<Occupied>& occupied) {
  EnsembleState& state = ensembles.state;
  if (!has_common(state)) return;
  const double each = std::exp(-2 * state.hypers[kOwnSd]), level = state.hypers[kLevel];
  const double precision =
      std::exp(-2 * state.hypers[kCommonSd]) + each * static_cast<double>(occupied.size());
  Vector mean(state.common.size(), level);
  for (const Occupied& ensemble : occupied) {
    for (std::size_t t = 0; t < mean.size(); ++t)
      mean[t] += each / precision * ((*ensemble.curve)[t] - level);
  }
  state.common = Autoregression(ensembles.smoothness, std::exp(state.hypers[kLength]),
                                1 / std::sqrt(precision))
                     .colour(random::normals(chain.stream, mean.size()), mean);
}

// The prior's log ratio for a random step in one hyperparameter.
double propose(Chain& chain, Ensembles& ensembles, Hyper hyper, double step, Vector& hypers) {
  const Normal prior = ensembles.hyper_priors[hyper];
  hypers = ensembles.state.hypers;
  hypers[hyper] += step * chain.stream.normal();
  return prior.log_density(hypers[hyper]) - prior.log_density(ensembles.state.hypers[hyper]);
}

void move_alone(Chain& chain, Ensembles& ensembles, const std::vector<Occupied>& occupied) {
  EnsembleState& state = ensembles.state;
  const auto log_density = [&](const Vector& hypers) {
    const CurvePrior prior(ensembles, hypers);
    double total = has_common(state) ? prior.common.log_density(state.common, prior.level) : 0;
    for (const Occupied& ensemble : occupied)
      total += prior.own.log_density(*ensemble.curve, state.common);
    return total;
  };
  double now = log_density(state.hypers);
  for (const Hyper hyper : {kLevel, kCommonSd, kOwnSd, kLength}) {
    if (!ensembles.hyper_priors[hyper].is_free() || (hyper == kLevel && !has_common(state)))
      continue;
    Vector hypers;
    double& step = chain.step_size(Chain::kCentred, hyper);
    const double log_ratio = propose(chain, ensembles, hyper, step, hypers),
                 proposed = log_density(hypers);
    if (!chain.accept(log_ratio + proposed - now, step)) continue;
    state.hypers = hypers;
    now = proposed;
  }
}

void move_with_curves(Chain& chain, Ensembles& ensembles, const std::vector<Occupied>& occupied) {
  EnsembleState& state = ensembles.state;
  const CurvePrior before(ensembles, state.hypers);
  const Vector common_white =
      has_common(state) ? before.common.whiten(state.common, before.level) : Vector();
  Matrix whites, curves(occupied.size());
  double now = 0;
  for (const auto& [curve, counts] : occupied) {
    whites.push_back(before.own.whiten(*curve, state.common));
    now += log_likelihood(counts, pad(*curve));
  }
  for (const Hyper hyper : {kLevel, kCommonSd, kOwnSd, kLength}) {
    if (!ensembles.hyper_priors[hyper].is_free()) continue;
    Vector hypers;
    double& step = chain.step_size(Chain::kWhitened, hyper);
    double proposed = 0;
    const double log_ratio = propose(chain, ensembles, hyper, step, hypers);
    const CurvePrior prior(ensembles, hypers);
    const Vector common =
        has_common(state) ? prior.common.colour(common_white, prior.level) : prior.level;
    for (std::size_t k = 0; k < curves.size(); ++k) {
      curves[k] = prior.own.colour(whites[k], common);
      proposed += log_likelihood(occupied[k].counts, pad(curves[k]));
    }
    if (!chain.accept(log_ratio + proposed - now, step)) continue;
    state.hypers = hypers;
    state.common = common;
    now = proposed;
    for (std::size_t k = 0; k < curves.size(); ++k) occupied[k].curve->swap(curves[k]);
  }
}

}  // namespace

void update_curve_prior(Chain& chain, Ensembles& ensembles) {
  std::vector<Occupied> occupied;
  const std::vector<Members> members = members_of(ensembles.state);
  for (std::size_t k = 0; k < members.size(); ++k) {
    if (!members[k].empty())
      occupied.push_back({&ensembles.state.curves[k], spike_counts(chain, members[k])});
  }
  draw_common(chain, ensembles, occupied);
  move_alone(chain, ensembles, occupied);
  move_with_curves(chain, ensembles, occupied);
}

}  // namespace cytobayes::calcium

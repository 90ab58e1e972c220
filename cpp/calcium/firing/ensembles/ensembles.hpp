// The poster's prior: neurons fall into ensembles by probit stick-breaking over their locations,
// and the members of each fire by one curve, a Gaussian process over frames.
#pragma once

#include "calcium/firing/ensembles/state.hpp"
#include "calcium/firing/prior.hpp"

namespace cytobayes::calcium {

struct Ensembles final : FiringPrior {
  Ensembles(const Settings& settings, EnsembleState& state) : FiringPrior(settings), state(state) {}

  const std::size_t most_ensembles = settings.count("most_ensembles");
  const std::vector<Normal> hyper_priors = settings.normals("hyper_priors");
  const std::size_t smoothness = settings.count("smoothness");
  const Normal stick_prior = settings.normal("stick_prior");
  const Matrix basis = settings.matrix("basis");
  EnsembleState& state;

  void check(const Model& model) const override;
  Steps spike_steps() const override;
  Steps own_steps() override;
  Vector monitors() const override;
  Labels labels() const override { return state.labels; }
};

void update_curves(Chain& chain, Ensembles& ensembles);
void update_curve_prior(Chain& chain, Ensembles& ensembles);
void update_labels(Chain& chain, Ensembles& ensembles);
void update_sticks(Chain& chain, Ensembles& ensembles);
void reorder_sticks(Chain& chain, Ensembles& ensembles);
void split_or_merge(Chain& chain, Ensembles& ensembles);

// (sticks, neurons): the log probability of a label and of the spikes under it.
Matrix label_log_weights(const Chain& chain, const Ensembles& ensembles);

}  // namespace cytobayes::calcium

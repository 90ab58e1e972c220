// The ensembles' latent Gaussians, which are curves and sticks, and the counts that each sees.
#pragma once

#include "calcium/firing/ensembles/ensembles.hpp"
#include "linalg/approximation.hpp"
#include "linalg/autoregression.hpp"

namespace cytobayes::calcium {

using linalg::Approximation, linalg::Autoregression, linalg::LatentGaussian, linalg::WeightedDraw;
using linalg::Band, linalg::Counts, linalg::Derivatives, linalg::LogProbits;
using linalg::pad, linalg::Padded;

Autoregression own_process(const Ensembles& ensembles, const Vector& hypers);

// The poster's atoms: Gaussian processes around the common curve.
class Curves final : public LatentGaussian {
 public:
  explicit Curves(const Ensembles& ensembles);

  const Vector& mean() const override { return common_; }
  double log_prior(const Vector& x) const override { return process_.log_density(x, common_); }
  Padded probits(const Vector& x) const override { return pad(x); }
  Padded variances(const Band& precision) const override {
    return pad(precision.inverse_diagonal());
  }
  Newton linearise(const Vector& x, const Derivatives& derivatives) const override;

 private:
  Vector common_;
  Autoregression process_;
  Band precision_;
};

// The poster's alpha: a probit for each neuron, linear in a few standard normal weights.
class Sticks final : public LatentGaussian {
 public:
  explicit Sticks(const Ensembles& ensembles)
      : Sticks(ensembles, ensembles.state.hypers[kSpatialSd]) {}
  Sticks(const Ensembles& ensembles, double log_spatial_sd);

  const Vector& mean() const override { return zeros_; }
  double log_prior(const Vector& x) const override { return -0.5 * linalg::sum_of_squares(x); }
  Padded probits(const Vector& x) const override;
  Newton linearise(const Vector& x, const Derivatives& derivatives) const override;

 private:
  std::size_t neurons_;
  float offset_;
  Vector zeros_;
  Padded by_neuron_, by_weight_;  // the design matrix, and its transpose
};

// For each frame, how many of the members spike and how many do not.
Counts spike_counts(const Chain& chain, const Members& members);

// For each neuron, whether it stops at this stick or passes it.
Counts stick_counts(const Labels& labels, std::size_t stick);

}  // namespace cytobayes::calcium

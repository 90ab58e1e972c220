// Proposes a hypothesis's amplitude and drift away, whose priors may be anything, and weighs them.
#pragma once

#include "migration/tracks/regression.hpp"
#include "random/densities.hpp"

namespace cytobayes::migration::tracks {

using Speeds = std::array<double, 2>;  // amplitude and away

// The Gaussian likelihood times a wide normal in place of each prior, cut to the priors' bounds.
class SpeedProposal {
 public:
  SpeedProposal(const Hypothesis& hypothesis, const Marginal& marginal, std::size_t law);

  Speeds draw(random::Stream& random) const;

  // Log of prior times likelihood over this proposal. Its mean is the marginal likelihood.
  double log_weight(const Speeds& speeds) const;

 private:
  random::CutNormal given(std::size_t which, double other) const;

  const Marginal& marginal_;
  std::size_t law_;
  std::array<const abc::Prior*, 2> priors_;
  double precisions_[2], pulls_[2], coupling_;
  std::size_t first_ = 0;  // the one that is drawn first, from `leading_`
  random::CutNormal leading_;
};

}  // namespace cytobayes::migration::tracks

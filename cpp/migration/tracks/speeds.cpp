#include "migration/tracks/speeds.hpp"

#include <algorithm>
#include <cmath>

namespace cytobayes::migration::tracks {

SpeedProposal::SpeedProposal(const Hypothesis& hypothesis, const Marginal& marginal,
                             std::size_t law)
    : marginal_(marginal), law_(law), priors_{&hypothesis.amplitude, &hypothesis.away} {
  const std::size_t terms[2] = {Regression::kAmplitude + law, Regression::kAway};
  double own[2], wide[2];
  for (std::size_t i = 0; i < 2; ++i) {
    const abc::Prior& prior = *priors_[i];
    const double sd = prior.fixed() ? 1 : (prior.value_at(0.95) - prior.value_at(0.05)) / 1.5;
    own[i] = std::max(marginal.at(terms[i], terms[i]), 0.0);
    wide[i] = 1 / (sd * sd);
    precisions_[i] = own[i] + wide[i];
    pulls_[i] = marginal.at(terms[i], Regression::kResponse) + prior.value_at(0.5) * wide[i];
  }
  const double most = std::sqrt(own[0] * own[1]);  // rounding can pass it where R is constant
  coupling_ = std::clamp(marginal.at(terms[0], terms[1]), -most, most);
  if (priors_[0]->fixed() || priors_[1]->fixed()) {
    first_ = !priors_[0]->fixed();
    return;
  }
  // The one that presses harder on its bounds goes first, so that the other follows it there.
  random::CutNormal alone[2];
  for (std::size_t i = 0; i < 2; ++i) {
    const double share = coupling_ / precisions_[1 - i];
    const double precision = std::max(precisions_[i] - share * coupling_, wide[i]);
    alone[i] = {{(pulls_[i] - share * pulls_[1 - i]) / precision, 1 / std::sqrt(precision)},
                priors_[i]->knots.front(),
                priors_[i]->knots.back()};
  }
  first_ = alone[1].log_mass() < alone[0].log_mass();
  leading_ = alone[first_];
}

random::CutNormal SpeedProposal::given(std::size_t which, double other) const {
  const double precision = precisions_[which];
  return {{(pulls_[which] - coupling_ * other) / precision, 1 / std::sqrt(precision)},
          priors_[which]->knots.front(),
          priors_[which]->knots.back()};
}

Speeds SpeedProposal::draw(random::Stream& random) const {
  const std::size_t second = 1 - first_;
  Speeds speeds{priors_[0]->knots[0], priors_[1]->knots[0]};
  if (!priors_[first_]->fixed()) speeds[first_] = leading_.draw(random);
  if (!priors_[second]->fixed()) speeds[second] = given(second, speeds[first_]).draw(random);
  return speeds;
}

double SpeedProposal::log_weight(const Speeds& speeds) const {
  double weight = marginal_.log_likelihood(law_, speeds[0], speeds[1]);
  for (std::size_t i = 0; i < 2; ++i) {
    if (priors_[i]->fixed()) continue;
    const random::CutNormal source = i == first_ ? leading_ : given(i, speeds[first_]);
    weight += priors_[i]->log_density(speeds[i]) - source.log_density(speeds[i]);
  }
  return weight;
}

}  // namespace cytobayes::migration::tracks

#include "linalg/approximation.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

namespace cytobayes::linalg {
namespace {

// Stopping early only makes proposals worse, never wrong.
constexpr int most_newton_steps = 8, most_shrinks = 40;
constexpr double settled = 0.5;  // the last step's squared length, in units of the data's own s.d.

}  // namespace

Approximation::Approximation(const LatentGaussian& prior, Counts counts)
    : prior_(&prior), counts_(std::move(counts)), centre_(prior.mean()) {
  Padded probits = prior.probits(centre_);
  for (int step = 0; step < most_newton_steps; ++step) {
    const Derivatives derivatives(counts_, probits,
                                  step > 0 ? prior.variances(precision_) : Padded());
    auto [precision, pull] = prior.linearise(centre_, derivatives);
    precision.factor();
    centre_ = precision.solve(std::move(pull));
    precision_ = std::move(precision);
    std::ranges::transform(centre_, prior.mean(), centre_.begin(), std::plus{});

    const Padded before = std::exchange(probits, prior.probits(centre_));
    float moved = 0;
    for (std::size_t i = 0; i < probits.size(); ++i) {
      moved += derivatives.curvature[i] * (probits[i] - before[i]) * (probits[i] - before[i]);
    }
    if (step > 0 && moved < settled * (1 + static_cast<double>(centre_.size()) / 300)) break;
  }
  log_determinant_ = precision_.log_determinant();
}

Vector Approximation::whiten(Vector x) const {
  std::ranges::transform(x, centre_, x.begin(), std::minus{});
  return precision_.whiten(x);
}

Vector Approximation::colour(const Vector& white) const {
  Vector x = precision_.colour(white);
  std::ranges::transform(x, centre_, x.begin(), std::plus{});
  return x;
}

double Approximation::log_weight(const Vector& x, const Vector& white) const {
  return prior_->log_prior(x) + log_likelihood(counts_, prior_->probits(x)) +
         0.5 * (sum_of_squares(white) - log_determinant_);
}

void Approximation::update(random::Stream& stream, Vector& x) const {
  const Vector white = whiten(x), other_white = draw_white(stream), other = colour(other_white);
  const double floor = log_weight(x, white) + std::log(stream.uniform());
  double angle = 2 * std::numbers::pi * stream.uniform();
  double low = angle - 2 * std::numbers::pi, high = angle;
  Vector proposed(x.size()), proposed_white(x.size());
  for (int shrink = 0; shrink < most_shrinks; ++shrink) {
    const double cos = std::cos(angle), sin = std::sin(angle);
    for (std::size_t i = 0; i < x.size(); ++i) {
      proposed[i] = centre_[i] + cos * (x[i] - centre_[i]) + sin * (other[i] - centre_[i]);
      proposed_white[i] = cos * white[i] + sin * other_white[i];
    }
    if (log_weight(proposed, proposed_white) > floor) return x.swap(proposed);
    (angle < 0 ? low : high) = angle;
    angle = low + (high - low) * stream.uniform();
  }
}

WeightedDraw WeightedDraw::at(const Approximation& approximation, const Vector& value) {
  const Vector white = approximation.whiten(value);
  return {value, white, approximation.log_weight(value, white)};
}

WeightedDraw WeightedDraw::from_white(const Approximation& approximation, const Vector& white) {
  const Vector value = approximation.colour(white);
  return {value, white, approximation.log_weight(value, white)};
}

WeightedDraw WeightedDraw::drawn(const Approximation& approximation, random::Stream& stream) {
  return from_white(approximation, approximation.draw_white(stream));
}

}  // namespace cytobayes::linalg

#include "migration/tracks/law_search.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "random/densities.hpp"

namespace cytobayes::migration::tracks {
namespace {

constexpr double from_prior = 0.2, wanted_acceptance = 0.3;
constexpr double widening = 1.5;  // of the fitted variance, since the path is short

std::vector<Vector> identity(std::size_t size) {
  std::vector<Vector> matrix(size, Vector(size));
  for (std::size_t i = 0; i < size; ++i) matrix[i][i] = 1;
  return matrix;
}

void add_square(std::vector<Vector>& matrix, const Vector& x, double weight) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < x.size(); ++j) matrix[i][j] += weight * x[i] * x[j];
  }
}

Vector combined(Vector x, const Vector& y, auto operation) {
  std::ranges::transform(x, y, x.begin(), operation);
  return x;
}

Vector standard_normals(std::size_t count, random::Stream& random) {
  Vector drawn(count);
  for (double& x : drawn) x = random.normal();
  return drawn;
}

std::vector<std::size_t> free_parameters(const Family& family) {
  std::vector<std::size_t> free;
  for (std::size_t i = 0; i < family.priors.size(); ++i) {
    if (!family.priors[i].fixed()) free.push_back(i);
  }
  return free;
}

}  // namespace

Spread::Spread(std::vector<Vector> covariance)
    : covariance_(std::move(covariance)),
      factor_(covariance_.size(), std::max<std::size_t>(covariance_.size(), 2) - 1) {
  for (std::size_t i = 0; i < covariance_.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) factor_.at(i, i - j) = covariance_[i][j];
  }
  factor_.factor();
}

Vector Spread::draw(random::Stream& random) const {
  const Vector inverse = factor_.colour(standard_normals(covariance_.size(), random));
  Vector drawn;
  for (const Vector& row : covariance_) {
    drawn.push_back(std::inner_product(row.begin(), row.end(), inverse.begin(), 0.0));
  }
  return drawn;
}

double Spread::squared_length(const Vector& x) const {
  return std::inner_product(x.begin(), x.end(), factor_.solve(x).begin(), 0.0);
}

double Spread::log_density(const Vector& x) const {
  return -(squared_length(x) + factor_.log_determinant()) / 2;
}

LawSearch::LawSearch(const Family& family)
    : family_(&family),
      free_(free_parameters(family)),
      walk_(identity(size())),
      fitted_(walk_),
      centre_(size()) {}

Vector LawSearch::values(const Vector& scores) const {
  Vector found;
  for (const abc::Prior& prior : family_->priors) found.push_back(prior.knots[0]);
  for (std::size_t i = 0; i < size(); ++i) {
    const double quantile = std::erfc(-scores[i] / std::numbers::sqrt2) / 2;
    found[free_[i]] = family_->priors[free_[i]].value_at(quantile);
  }
  return found;
}

Vector LawSearch::fresh(random::Stream& random) const {
  if (random.uniform() < from_prior) return standard_normals(size(), random);
  return combined(fitted_.draw(random), centre_, std::plus{});
}

Vector LawSearch::near(const Vector& scores, random::Stream& random) const {
  return combined(walk_.draw(random), scores, std::plus{});
}

double LawSearch::log_fresh_density(const Vector& scores) const {
  const double fitted = fitted_.log_density(combined(scores, centre_, std::minus{}));
  return random::log_sum(std::log(from_prior) + log_prior(scores),
                         std::log(1 - from_prior) + fitted);
}

void LawSearch::adapt(const Vector& from, const Vector& to, double chance, double rate) {
  const Vector move = combined(to, from, std::minus{});
  std::vector<Vector> covariance = walk_.covariance();
  add_square(covariance, move, rate * (chance - wanted_acceptance) / walk_.squared_length(move));
  walk_ = Spread(std::move(covariance));
}

void LawSearch::settle() {
  if (path_.empty()) return;
  const auto count = static_cast<double>(path_.size());
  for (const Vector& scores : path_) {
    for (std::size_t i = 0; i < size(); ++i) centre_[i] += scores[i] / count;
  }
  std::vector<Vector> covariance = walk_.covariance();  // a little of it, if the walk stood still
  for (Vector& row : covariance) {
    for (double& entry : row) entry /= 50;
  }
  for (const Vector& scores : path_) {
    add_square(covariance, combined(scores, centre_, std::minus{}), widening / count);
  }
  fitted_ = Spread(std::move(covariance));
}

}  // namespace cytobayes::migration::tracks

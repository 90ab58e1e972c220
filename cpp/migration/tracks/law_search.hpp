// Proposes a law's own parameters. They move as normal scores, whose prior is standard normal.
#pragma once

#include "cytobayes/random.hpp"
#include "linalg/band.hpp"
#include "migration/tracks/model.hpp"

namespace cytobayes::migration::tracks {

// A centred normal distribution.
class Spread {
 public:
  explicit Spread(std::vector<Vector> covariance);

  const std::vector<Vector>& covariance() const { return covariance_; }
  Vector draw(random::Stream& random) const;
  double squared_length(const Vector& x) const;
  double log_density(const Vector& x) const;  // without its powers of 2 pi

 private:
  std::vector<Vector> covariance_;
  linalg::Band factor_;
};

// In the warm-up, a random walk finds the posterior. Afterwards, fresh draws come from a normal
// that is fitted to its path, or at times from the prior.
class LawSearch {
 public:
  explicit LawSearch(const Family& family);

  std::size_t size() const { return free_.size(); }
  Vector values(const Vector& scores) const;  // of all the law's parameters

  Vector fresh(random::Stream& random) const;
  Vector near(const Vector& scores, random::Stream& random) const;
  double log_fresh_density(const Vector& scores) const;
  static double log_prior(const Vector& scores) { return -linalg::sum_of_squares(scores) / 2; }

  // Widens or narrows the walk along a move, by its chance of acceptance (Vihola 2012).
  void adapt(const Vector& from, const Vector& to, double chance, double rate);
  void remember(const Vector& scores) { path_.push_back(scores); }
  void settle();

 private:
  const Family* family_;
  std::vector<std::size_t> free_;
  Spread walk_, fitted_;
  Vector centre_;
  std::vector<Vector> path_;
};

}  // namespace cytobayes::migration::tracks

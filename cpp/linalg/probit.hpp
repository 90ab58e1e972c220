// Binomial counts behind a probit link.
#pragma once

#include "linalg/vector.hpp"

namespace cytobayes::linalg {

struct Counts {
  Padded yes, no;

  explicit Counts(std::size_t size = 0) : yes(simd::padded(size)), no(simd::padded(size)) {}
};

// log Phi(x) and log Phi(-x).
struct LogProbits {
  Padded yes, no;

  explicit LogProbits(const Padded& x);
  explicit LogProbits(const Vector& x) : LogProbits(pad(x)) {}

  Padded log_odds() const;
  double log_likelihood(const Counts& counts) const;
};

double log_likelihood(const Counts& counts, const Padded& x);

// The log-likelihood's first derivative and negative second derivative at each x. Given variances,
// they are averaged over normal distributions about x.
struct Derivatives {
  Padded slope, curvature;

  Derivatives(const Counts& counts, const Padded& x, const Padded& variances);
};

}  // namespace cytobayes::linalg

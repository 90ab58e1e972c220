// A Gaussian vector seen through probit counts. A Gaussian approximation of its posterior shapes
// the proposals, and the exact density judges them.
#pragma once

#include "linalg/band.hpp"
#include "linalg/probit.hpp"
#include "random/distributions.hpp"

namespace cytobayes::linalg {

// The prior of such a vector, and how the probits depend on it.
class LatentGaussian {
 public:
  virtual ~LatentGaussian() = default;

  virtual const Vector& mean() const = 0;
  virtual double log_prior(const Vector& x) const = 0;  // without its powers of 2 pi
  virtual Padded probits(const Vector& x) const = 0;

  // Of the probits under a factored precision, or nothing where the mode is a good enough centre.
  virtual Padded variances(const Band&) const { return {}; }

  // Newton's method moves from x to mean() + precision^-1 pull.
  struct Newton {
    Band precision;
    Vector pull;
  };
  virtual Newton linearise(const Vector& x, const Derivatives& derivatives) const = 0;
};

// Newton's method on derivatives that are averaged over the approximation itself (Opper and
// Archambeau 2009). With few counts the posterior is too skewed for its mode to serve. The result
// depends on the counts alone, never on the vector's current value.
class Approximation {
 public:
  Approximation(const LatentGaussian& prior, Counts counts);

  Vector whiten(Vector x) const;
  Vector colour(const Vector& white) const;
  Vector draw_white(random::Stream& stream) const {
    return random::normals(stream, centre_.size());
  }

  // Log of prior times likelihood over the approximation: nearly the log marginal likelihood.
  double log_weight(const Vector& x, const Vector& white) const;

  // One step of elliptical slice sampling (Murray, Adams and MacKay 2010) around the approximation.
  void update(random::Stream& stream, Vector& x) const;

 private:
  const LatentGaussian* prior_;
  Counts counts_;
  Vector centre_;
  Band precision_;
  double log_determinant_;
};

// A vector with its whitened form and its weight under one approximation. A move that changes the
// counts keeps the whitened form, and its acceptance ratio holds the ratio of the weights.
struct WeightedDraw {
  Vector value, white;
  double log_weight;

  static WeightedDraw at(const Approximation& approximation, const Vector& value);
  static WeightedDraw from_white(const Approximation& approximation, const Vector& white);
  static WeightedDraw drawn(const Approximation& approximation, random::Stream& stream);
};

}  // namespace cytobayes::linalg

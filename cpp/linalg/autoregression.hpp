// A stationary Gaussian process over frames, as an autoregression with one repeated root. Orders
// 1, 2 and 3 are the discrete forms of the Matern 1/2, 3/2 and 5/2 kernels. All is O(frames).
#pragma once

#include "linalg/band.hpp"

namespace cytobayes::linalg {

class Autoregression {
 public:
  Autoregression(std::size_t order, double length, double sd);

  Vector whiten(const Vector& x, const Vector& mean) const;
  Vector colour(const Vector& white, const Vector& mean) const;
  double log_density(const Vector& x, const Vector& mean) const;  // without its powers of 2 pi
  Band precision(std::size_t frames) const;

 private:
  static constexpr std::size_t highest_order = 3;

  // Entry p is for a frame with p frames before it, or more if p is the order.
  double slopes_[highest_order + 1][highest_order + 1]{};  // on the frames 1, ..., p back
  double sds_[highest_order + 1]{};                        // of what those leave unexplained
  std::size_t order_;
};

}  // namespace cytobayes::linalg

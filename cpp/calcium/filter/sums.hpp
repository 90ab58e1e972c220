// The sums from one pass of the Kalman filter, which give the likelihood of some rows with their
// calcium and baseline integrated out.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

#include "calcium/filter/system.hpp"

namespace cytobayes::calcium {

struct FilterSums {
  double observed = 0, log_determinant = 0;    // of the traces' covariance
  double residual = 0, cross = 0, signal = 0;  // whitened products of residual and spike response

  double log_likelihood() const { return -0.5 * (residual + log_determinant); }  // without 2 pi

  // With the spikes fixed, the likelihood peaks at pull() / signal times the gain.
  double pull() const { return signal + cross; }
  double gain_precision() const { return pull() * pull() / signal; }  // of its logarithm, there

  // After moves in the logarithms of the noise and the gain, which need no second pass.
  FilterSums rescaled(double noise_move, double gain_move) const {
    const double shrink = noise_move == 0 ? 1 : std::exp(-noise_move);
    const double grow = gain_move == 0 ? 1 : std::exp(gain_move), excess = shrink - grow;
    return {observed, log_determinant + 2 * observed * noise_move,
            shrink * shrink * residual + 2 * shrink * excess * cross + excess * excess * signal,
            grow * (shrink * cross + excess * signal), grow * grow * signal};
  }

  FilterSums operator+(const FilterSums& other) const {
    return {observed + other.observed, log_determinant + other.log_determinant,
            residual + other.residual, cross + other.cross, signal + other.signal};
  }
};

// One for each neuron.
std::vector<FilterSums> filter_sums(const System& system, const Matrix& traits);

inline FilterSums total(const std::vector<FilterSums>& sums) {
  return std::accumulate(sums.begin(), sums.end(), FilterSums{});
}

}  // namespace cytobayes::calcium

// Log densities, as far as Metropolis steps need them.
#pragma once

#include <algorithm>
#include <cmath>

#include "cytobayes/random.hpp"

namespace cytobayes::random {

// std::lgamma writes to a global variable, so threads would race in it.
inline double log_gamma(double x) {
  int sign;
  return lgamma_r(x, &sign);
}

// log(exp(a) + exp(b)), where either may be minus infinity.
inline double log_sum(double a, double b) {
  return a == b ? a + std::log(2) : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// With no spread, the value is fixed.
struct Normal {
  double mean = 0, sd = 0;

  bool is_free() const { return sd > 0; }
  double log_density(double x) const {
    return is_free() ? -0.5 * (x - mean) * (x - mean) / (sd * sd) : 0;
  }
  double log_ratio(double x, double move) const { return log_density(x + move) - log_density(x); }

  // A move from x to about as far on the other side, which is reversible (Adler 1981).
  double overrelaxed(double x, double standard_normal) const {
    constexpr double mirrored = 0.9;
    return (1 + mirrored) * (mean - x) + std::sqrt(1 - mirrored * mirrored) * sd * standard_normal;
  }
};

// A normal distribution cut to a range, however far out in its tail that lies.
struct CutNormal {
  Normal whole;
  double low = 0, high = 0;

  double log_mass() const;
  double log_density(double x) const;  // with its constant
  double draw(Stream& stream) const;
};

}  // namespace cytobayes::random

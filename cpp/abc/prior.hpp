// The sampler moves each free parameter on the scale of its prior's quantiles, where every prior
// is uniform on (0, 1). For a uniform prior that is only a change of units.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace cytobayes::abc {

struct Prior {
  static constexpr double logit_reach = 20;

  // One value if fixed, both ends if uniform, or else the quantiles at evenly spaced logits
  // from -logit_reach to logit_reach.
  std::vector<double> knots;

  bool fixed() const { return knots.size() == 1; }

  double value_at(double quantile) const {
    if (fixed()) return knots[0];
    if (knots.size() == 2) return knots[0] + quantile * (knots[1] - knots[0]);
    const double last = static_cast<double>(knots.size() - 1);
    const double logit = std::log(quantile / (1 - quantile));
    const double place = std::clamp((logit / logit_reach + 1) / 2, 0.0, 1.0) * last;
    const auto below = static_cast<std::size_t>(std::min(place, last - 1));
    return std::lerp(knots[below], knots[below + 1], place - static_cast<double>(below));
  }

  // Of a prior that is not fixed: the inverse of the slope of value_at.
  double log_density(double value) const {
    if (!(value >= knots.front() && value <= knots.back())) {
      return -std::numeric_limits<double>::infinity();
    }
    if (knots.size() == 2) return -std::log(knots[1] - knots[0]);
    const auto above = std::upper_bound(knots.begin() + 1, knots.end() - 1, value);
    const double width = std::max(above[0] - above[-1], std::numeric_limits<double>::min());
    const double spacing = 2 * logit_reach / static_cast<double>(knots.size() - 1);
    const double place =
        static_cast<double>(above - knots.begin() - 1) + (value - above[-1]) / width;
    const double logit = std::abs(place * spacing - logit_reach);
    return std::log(spacing / width) - logit - 2 * std::log1p(std::exp(-logit));
  }
};

}  // namespace cytobayes::abc

#include "linalg/autoregression.hpp"

#include <algorithm>
#include <cmath>

#include "simd/vector.hpp"

namespace cytobayes::linalg {

Autoregression::Autoregression(std::size_t order, double length, double sd) : order_(order) {
  // Beyond this many frames, the precision matrix cannot be factored in doubles.
  constexpr double longest[] = {0, 1e9, 3000, 200};
  const double root =
      std::exp(-std::sqrt(2.0 * static_cast<double>(order) - 1) / std::min(length, longest[order]));
  double term = -1;
  for (std::size_t k = 1; k <= order; ++k) {  // the binomial expansion of (1 - root B)^order
    slopes_[order][k] = term *= -root * static_cast<double>(order + 1 - k) / static_cast<double>(k);
  }
  for (std::size_t p = order; p > 1; --p) {  // Levinson's recursion, downwards
    const double partial = slopes_[p][p];
    for (std::size_t k = 1; k < p; ++k) {
      slopes_[p - 1][k] = (slopes_[p][k] + partial * slopes_[p][p - k]) / (1 - partial * partial);
    }
  }
  sds_[0] = sd;
  for (std::size_t p = 1; p <= order; ++p)
    sds_[p] = sds_[p - 1] * std::sqrt(1 - slopes_[p][p] * slopes_[p][p]);
}

Vector Autoregression::whiten(const Vector& x, const Vector& mean) const {
  Vector white(x.size());
  double scales[highest_order + 1]{};
  for (std::size_t p = 0; p <= order_; ++p) scales[p] = 1 / sds_[p];
  each_row(x.size(), order_, [&](std::size_t t, auto p, std::size_t) {
    double rest = x[t] - mean[t];
    for (std::size_t k = p; k > 0; --k) rest -= slopes_[p][k] * (x[t - k] - mean[t - k]);
    white[t] = rest * scales[p];
  });
  return white;
}

Vector Autoregression::colour(const Vector& white, const Vector& mean) const {
  Vector x(white.size());
  each_row(x.size(), order_, [&](std::size_t t, auto p, std::size_t) {
    double value = sds_[p] * white[t];
    for (std::size_t k = p; k > 0; --k) value = simd::fma(slopes_[p][k], x[t - k], value);
    x[t] = value;
  });
  std::ranges::transform(x, mean, x.begin(), std::plus{});
  return x;
}

double Autoregression::log_density(const Vector& x, const Vector& mean) const {
  const std::size_t early = std::min(order_, x.size());
  double total = -static_cast<double>(x.size() - early) * std::log(sds_[order_]);
  for (std::size_t p = 0; p < early; ++p) total -= std::log(sds_[p]);
  return total - 0.5 * sum_of_squares(whiten(x, mean));
}

Band Autoregression::precision(std::size_t frames) const {
  Band band(frames, order_);
  each_row(frames, order_, [&](std::size_t t, auto p, std::size_t) {
    const double scale = 1 / (sds_[p] * sds_[p]);
    const auto tap = [&](std::size_t k) { return k == 0 ? 1 : -slopes_[p][k]; };
    for (std::size_t j = 0; j <= p; ++j) {
      for (std::size_t k = j; k <= p; ++k) band.at(t - j, k - j) += scale * tap(j) * tap(k);
    }
  });
  return band;
}

}  // namespace cytobayes::linalg

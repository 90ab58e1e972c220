#include "linalg/vector.hpp"

#include <algorithm>

namespace cytobayes::linalg {

Padded pad(const Vector& values) {
  Padded result(simd::padded(values.size()));
  std::ranges::transform(values, result.begin(), [](double x) { return static_cast<float>(x); });
  return result;
}

double sum_of_squares(const Vector& x) {
  double sums[4]{};
  std::size_t i = 0;
  for (; i + 4 <= x.size(); i += 4) {
    for (std::size_t k = 0; k < 4; ++k) sums[k] += x[i + k] * x[i + k];
  }
  for (; i < x.size(); ++i) sums[0] += x[i] * x[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace cytobayes::linalg

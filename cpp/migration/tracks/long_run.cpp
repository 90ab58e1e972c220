// A step's new part enters the memory (last step, running mean) as (1, mean_fading). Let H be the
// sum of all later steps, this one included, for each unit of memory. Then H = (1, 0) + A' H',
// where A is the next gait's matrix, and that gives H's mean and mean square in each gait.
#include "migration/tracks/long_run.hpp"

#include <cmath>

namespace cytobayes::migration::tracks {
namespace {

template <std::size_t n>
using Column = std::array<double, n>;
template <std::size_t n>
using Square = std::array<Column<n>, n>;  // by rows

template <std::size_t n>
Column<n> times(const Square<n>& matrix, const Column<n>& x) {
  Column<n> product{};
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) product[i] += matrix[i][j] * x[j];
  }
  return product;
}

// The inverse of 1 - scale * matrix, by cofactors.
template <std::size_t n>
Square<n> resolvent(Square<n> m, double scale) {
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) m[i][j] = (i == j) - scale * m[i][j];
  }
  Square<n> inverse;
  if constexpr (n == 2) {
    inverse = {{{m[1][1], -m[0][1]}, {-m[1][0], m[0][0]}}};
  } else {
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < n; ++j) {
        const std::size_t a = (i + 1) % n, b = (i + 2) % n, c = (j + 1) % n, d = (j + 2) % n;
        inverse[j][i] = m[a][c] * m[b][d] - m[a][d] * m[b][c];
      }
    }
  }
  double determinant = 0;
  for (std::size_t j = 0; j < n; ++j) determinant += m[0][j] * inverse[j][0];
  const double share = 1 / determinant;
  for (Column<n>& row : inverse) {
    for (double& entry : row) entry *= share;
  }
  return inverse;
}

// Solves x[k] = constants[k] + the mean of maps[j] x[j] over the gait j that follows gait k.
template <std::size_t n>
std::array<Column<n>, most_gaits> solve(const Wander& wander,
                                        const std::array<Square<n>, most_gaits>& maps,
                                        std::array<Column<n>, most_gaits> constants) {
  std::array<Square<n>, most_gaits> staying;
  Square<n> onward{};
  Column<n> source{};
  for (std::size_t k = 0; k < most_gaits; ++k) {
    staying[k] = resolvent(maps[k], 1 - wander.refresh);
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < n; ++j) {
        double entry = 0;
        for (std::size_t l = 0; l < n; ++l) entry += maps[k][i][l] * staying[k][l][j];
        onward[i][j] += wander.occupancy[k] * entry;
        source[i] += wander.occupancy[k] * entry * constants[k][j];
      }
    }
  }
  const Column<n> refreshed = times(resolvent(onward, wander.refresh), source);
  for (std::size_t k = 0; k < most_gaits; ++k) {
    for (std::size_t i = 0; i < n; ++i) constants[k][i] += wander.refresh * refreshed[i];
    constants[k] = times(staying[k], constants[k]);
  }
  return constants;
}

}  // namespace

std::optional<LongRun> long_run(const Wander& wander, const Steps& steps) {
  constexpr double f = mean_fading;
  const double ending = 1 / steps.horizon, going_on = 1 - ending;
  std::array<Square<2>, most_gaits> linear, while_watched;
  std::array<Square<3>, most_gaits> quadratic;  // on the three entries of a symmetric matrix
  for (std::size_t k = 0; k < most_gaits; ++k) {
    const double a = wander.on_last[k], b = f * a, c = wander.on_mean[k], d = 1 - f + f * c;
    linear[k] = {{{a, b}, {c, d}}};
    while_watched[k] = {{{going_on * a, going_on * b}, {going_on * c, going_on * d}}};
    quadratic[k] = {
        {{a * a, 2 * a * b, b * b}, {a * c, a * d + b * c, b * d}, {c * c, 2 * c * d, d * d}}};
  }
  const std::array<Column<2>, most_gaits> own_step{{{1, 0}, {1, 0}, {1, 0}, {1, 0}}};
  const auto means = solve<2>(wander, linear, own_step),
             seen = solve<2>(wander, while_watched, own_step);
  std::array<Column<3>, most_gaits> crossed;
  for (std::size_t k = 0; k < most_gaits; ++k) crossed[k] = {2 * means[k][0] - 1, means[k][1], 0};
  const auto squares = solve<3>(wander, quadratic, crossed);

  LongRun found{};
  double mobility = 0;
  for (std::size_t k = 0; k < most_gaits; ++k) {
    const double variance = std::exp(2 * wander.log_noise[k]);
    const double reach = means[k][0] + f * means[k][1];
    const double square = squares[k][0] + f * (2 * squares[k][1] + f * squares[k][2]);
    // An unstable wander solves the equations too, but not with a true mean square.
    if (!(reach > 0 && square >= 0.999 * reach * reach)) return std::nullopt;
    found.diffusivity += wander.occupancy[k] * variance * square * steps.interval / 2;
    // Tracks begin as often as they end, and each begins with no memory.
    const double lacking =
        ending * (wander.on_last[k] + wander.on_mean[k] / (1 - going_on * (1 - f)));
    const double seen_reach = seen[k][0] + f * seen[k][1], boost = 1 + reach * lacking;
    if (!(seen_reach > 0 && boost > 0)) return std::nullopt;
    const double tilt = seen_reach * variance * std::exp(wander.log_response[k]);
    found.push[k] = tilt / boost;
    found.follow[k] = reach * found.push[k];
    found.shares[k] = wander.occupancy[k] * seen_reach * tilt;
    mobility += found.shares[k];
  }
  for (std::size_t k = 0; k < most_gaits; ++k) {
    found.push[k] /= mobility;
    found.follow[k] /= mobility;
    found.shares[k] /= mobility;
  }
  return found;
}

}  // namespace cytobayes::migration::tracks

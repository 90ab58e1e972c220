#include "abc/proposal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "parallel/threads.hpp"
#include "simd/math.hpp"

namespace cytobayes::abc {

Mixture::Mixture(std::size_t dimensions, std::vector<double> centres, std::vector<double> weights,
                 std::vector<double> cholesky, double wide_share)
    : dimensions(dimensions),
      centres_(std::move(centres)),
      cholesky_(std::move(cholesky)),
      wide_share_(wide_share),
      particles_(weights),
      white_centres_(centres_.size()),
      weights_(weights.begin(), weights.end()) {
  for (std::size_t at = 0; at < centres_.size(); at += dimensions) {
    whiten(&centres_[at], &white_centres_[at]);
  }
}

// Into units where K is 2^(-distance^2). Measuring from a particle keeps float32 precise.
void Mixture::whiten(const double* point, float* white) const {
  const double scale = std::sqrt(std::numbers::log2e / 2);
  double solved[most_dimensions];
  for (std::size_t row = 0; row < dimensions; ++row) {
    const double* factor = &cholesky_[row * dimensions];
    double rest = point[row] - centres_[row];
    for (std::size_t column = 0; column < row; ++column) rest -= factor[column] * solved[column];
    solved[row] = factor[row] > 0 ? rest / factor[row] : 0;
    white[row] = static_cast<float>(solved[row] * scale);
  }
}

bool Mixture::draw(random::Stream& stream, double* point) const {
  if (centres_.empty()) {
    std::generate_n(point, dimensions, [&] { return stream.uniform(); });
    return true;
  }
  const double* centre = &centres_[particles_.draw(stream) * dimensions];
  const double scale = wide_share_ > 0 && stream.uniform() < wide_share_ ? widening : 1;
  double noise[most_dimensions];
  for (std::size_t row = 0; row < dimensions; ++row) {
    noise[row] = scale * stream.normal();
    point[row] =
        std::inner_product(noise, noise + row + 1, &cholesky_[row * dimensions], centre[row]);
    if (!(point[row] > 0 && point[row] < 1)) return false;
  }
  return true;
}

void Mixture::log_density(const double* points, std::size_t count, double* out, int threads) const {
  using simd::Floats, simd::lanes;
  if (centres_.empty()) return std::fill(out, out + count, 0.0);
  double log_scale = 0;
  for (std::size_t row = 0; row < dimensions; ++row) {
    log_scale -= std::log(cholesky_[row * (dimensions + 1)] * std::sqrt(2 * std::numbers::pi));
  }
  const double wide_height = wide_share_ / std::pow(widening, dimensions);
  constexpr std::size_t abreast = 4, group = abreast * lanes;  // points in flight
  parallel::for_runs(count, group, threads, [&](std::size_t first, std::size_t end) {
    const parallel::FastFloats fast;
    const std::size_t used = end - first;
    Floats white[most_dimensions][abreast];
    for (std::size_t i = 0; i < group; ++i) {
      float point[most_dimensions];
      whiten(points + (first + std::min(i, used - 1)) * dimensions, point);
      for (std::size_t d = 0; d < dimensions; ++d) white[d][i / lanes][i % lanes] = point[d];
    }
    Floats narrow[abreast]{}, wide[abreast]{};
    const float* centre = white_centres_.data();
    for (const float weight : weights_) {
      Floats exponent[abreast]{};
      for (std::size_t d = 0; d < dimensions; ++d, ++centre) {
        for (std::size_t v = 0; v < abreast; ++v) {
          const Floats gap = white[d][v] - *centre;
          exponent[v] = simd::fma(-gap, gap, exponent[v]);
        }
      }
      for (std::size_t v = 0; v < abreast; ++v) {
        narrow[v] = simd::fma(simd::exp2(exponent[v]), simd::broadcast(weight), narrow[v]);
        if (wide_share_ == 0) continue;
        const Floats flatter = exponent[v] * static_cast<float>(1 / (widening * widening));
        wide[v] = simd::fma(simd::exp2(flatter), simd::broadcast(weight), wide[v]);
      }
    }
    for (std::size_t i = 0; i < used; ++i) {
      out[first + i] = log_scale + std::log((1 - wide_share_) * narrow[i / lanes][i % lanes] +
                                            wide_height * wide[i / lanes][i % lanes]);
    }
  });
}

std::optional<std::size_t> Proposal::draw(random::Key key, double* point) const {
  random::Stream stream(key);
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const std::size_t model = models_.draw(stream);
    if (mixtures[model].draw(stream, point)) return model;
  }
  return std::nullopt;
}

std::size_t Proposal::widest() const {
  std::size_t most = 0;
  for (const Mixture& mixture : mixtures) most = std::max(most, mixture.dimensions);
  return most;
}

}  // namespace cytobayes::abc

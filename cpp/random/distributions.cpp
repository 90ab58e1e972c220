#include "random/distributions.hpp"

#include <algorithm>
#include <numeric>

#include "random/lanes.hpp"
#include "simd/tile.hpp"

namespace cytobayes::random {

std::size_t categorical(Stream& stream, std::span<const double> weights) {
  double left = stream.uniform() * std::accumulate(weights.begin(), weights.end(), 0.0);
  std::size_t chosen = 0;
  for (std::size_t index = 0; index < weights.size() && left > 0; ++index) {
    if (weights[index] > 0) {
      chosen = index;
      left -= weights[index];
    }
  }
  return chosen;
}

std::vector<double> normals(Stream& stream, std::size_t count) {
  using simd::tile_width;
  const Key key = stream.bits();
  std::vector<double> drawn(simd::padded(count) + tile_width);
  for (std::size_t first = 0; first < tile_width; first += simd::lanes) {
    auto source = LaneStreams::numbered(key, first);
    for (std::size_t i = first; i < count; i += 2 * tile_width) {
      const simd::Pair pair = source.normals();
      for (std::size_t lane = 0; lane < simd::lanes; ++lane) {
        drawn[i + lane] = pair.first[lane];
        drawn[i + tile_width + lane] = pair.second[lane];
      }
    }
  }
  drawn.resize(count);
  return drawn;
}

// Marsaglia and Tsang (2000).
double gamma(Stream& stream, double shape) {
  if (shape < 1) {
    const double boost = std::pow(stream.uniform(), 1 / shape);
    return std::max(gamma(stream, shape + 1) * boost, 1e-300);
  }
  const double centre = shape - 1.0 / 3;
  while (true) {
    const double z = stream.normal(), root = 1 + z / std::sqrt(9 * centre);
    if (root <= 0) continue;
    const double cube = root * root * root;
    const bool refused =
        std::log(stream.uniform()) > z * z / 2 + centre * (1 - cube + std::log(cube));
    if (!refused) return centre * cube;
  }
}

double beta(Stream& stream, double first, double second) {
  const double part = gamma(stream, first);
  return part / (part + gamma(stream, second));
}

}  // namespace cytobayes::random

// Draws from one scalar stream.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "cytobayes/random.hpp"

namespace cytobayes::random {

// The Metropolis test. It draws nothing when the ratio is 1 or more.
inline bool accept(Stream& stream, double log_ratio) {
  return log_ratio >= 0 || stream.uniform() < std::exp(log_ratio);
}

// Uniform on 0, ..., count - 1.
inline std::size_t index_below(Stream& stream, std::size_t count) {
  return static_cast<std::size_t>(stream.uniform() * static_cast<double>(count));
}

// An index, in proportion to its weight. CategoricalTable is quicker for many draws.
std::size_t categorical(Stream& stream, std::span<const double> weights);

double gamma(Stream& stream, double shape);  // with scale 1
double beta(Stream& stream, double first, double second);

// Standard normals, made in the SIMD lanes and so only as precise as floats.
std::vector<double> normals(Stream& stream, std::size_t count);

}  // namespace cytobayes::random

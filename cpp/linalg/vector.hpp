// Plain vectors and matrices.
#pragma once

#include <vector>

#include "simd/tile.hpp"

namespace cytobayes::linalg {

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

// Its length is always a multiple of simd::tile_width.
using Padded = std::vector<float>;

Padded pad(const Vector& values);

double sum_of_squares(const Vector& x);

}  // namespace cytobayes::linalg

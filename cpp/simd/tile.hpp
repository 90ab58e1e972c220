// Storage that is the same on every CPU target. It holds no vectors, so the bindings may see it.
#pragma once

#include <cstddef>

namespace cytobayes::simd {

// The widest vector of any CPU target. Layouts and sums are fixed by it, not by the target.
inline constexpr std::size_t tile_width = 16;

constexpr std::size_t padded(std::size_t count) {
  return (count + tile_width - 1) / tile_width * tile_width;
}

struct alignas(tile_width * sizeof(float)) Tile {
  float lane[tile_width];
};

}  // namespace cytobayes::simd

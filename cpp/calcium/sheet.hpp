// A (rows, frames) table of floats, laid out so that one vector load takes a frame of several rows.
#pragma once

#include <cstddef>
#include <vector>

#include "simd/tile.hpp"

namespace cytobayes::calcium {

using simd::padded, simd::Tile, simd::tile_width;

class Sheet {
 public:
  Sheet() = default;
  Sheet(std::size_t rows, std::size_t frames)
      : rows_(rows), frames_(frames), tiles_(padded(rows) / tile_width * frames) {}

  std::size_t rows() const { return rows_; }
  std::size_t frames() const { return frames_; }

  // The frames of the tile that holds `row`, which is in lane `row % tile_width`.
  const Tile* tiles(std::size_t row) const { return tiles_.data() + row / tile_width * frames_; }
  Tile* tiles(std::size_t row) { return tiles_.data() + row / tile_width * frames_; }

  float at(std::size_t row, std::size_t t) const { return tiles(row)[t].lane[row % tile_width]; }
  float& at(std::size_t row, std::size_t t) { return tiles(row)[t].lane[row % tile_width]; }

 private:
  std::size_t rows_ = 0, frames_ = 0;
  std::vector<Tile> tiles_;
};

}  // namespace cytobayes::calcium

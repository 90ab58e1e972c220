// Frames at which a row's calcium or baseline may jump, as where two trials were joined.
#pragma once

#include "calcium/model.hpp"

namespace cytobayes::calcium {

// The extra variances of the steps into one frame, for the rows of one tile.
struct Break {
  Tile calcium{}, baseline{};
  std::size_t frame = 0;
};

// For each tile, in order of time, and ending with one that no frame reaches.
std::vector<std::vector<Break>> breaks_by_tile(const Model& model);

}  // namespace cytobayes::calcium

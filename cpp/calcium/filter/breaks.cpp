#include "calcium/filter/breaks.hpp"

#include <map>

namespace cytobayes::calcium {

std::vector<std::vector<Break>> breaks_by_tile(const Model& model) {
  std::vector<std::map<std::size_t, Break>> tiles(padded(model.rows()) / tile_width);
  for (const Vector& entry : model.breaks) {
    const auto row = static_cast<std::size_t>(entry[0]), frame = static_cast<std::size_t>(entry[1]);
    Break& found = tiles[row / tile_width][frame];
    found.frame = frame;
    found.calcium.lane[row % tile_width] += static_cast<float>(entry[2] * entry[2]);
    found.baseline.lane[row % tile_width] += static_cast<float>(entry[3] * entry[3]);
  }
  std::vector<std::vector<Break>> lists;
  for (const auto& tile : tiles) {
    auto& list = lists.emplace_back();
    for (const auto& [frame, found] : tile) list.push_back(found);
    list.emplace_back();  // no step leads into frame 0
  }
  return lists;
}

}  // namespace cytobayes::calcium

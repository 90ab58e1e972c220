// Where the wound lies from each place. Places are measured from a point of the wound's own.
#pragma once

#include "migration/tracks/steps.hpp"

namespace cytobayes::migration::tracks {

struct Geometry {
  enum class Shape { none, point, plane, direction, outline };
  Shape shape = Shape::none;
  PerAxis normal{};  // of a plane, or the direction itself
  Wound outline;

  // Fills in a frame's distance and bearing.
  void locate(const Tile (&place)[most_axes], Frame& frame) const;
};

// `places` and `bearings` are (count, axes).
void locate_all(const Geometry& geometry, std::span<const float> places, std::size_t axes,
                float* distances, float* bearings);

}  // namespace cytobayes::migration::tracks

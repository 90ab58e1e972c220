#include "migration/tracks/geometry.hpp"

#include <algorithm>

#include "migration/space.hpp"
#include "migration/tracks/lanes.hpp"

namespace cytobayes::migration::tracks {

void Geometry::locate(const Tile (&place)[most_axes], Frame& frame) const {
  using Space = Arrow<most_axes>;
  for (Lanes lanes{0}; lanes.first < tile_width; lanes.first += simd::lanes) {
    const Space here = Space::load(place, lanes);
    const Space across = Space::of([&](auto axis) { return all(normal[axis]); });
    const Floats height = here.dot(across);
    Floats distance{};
    Space bearing;
    if (shape == Shape::point) {
      distance = simd::sqrt(here.dot(here));
      bearing = here.times(distance > 0 ? -1.0f / distance : Floats{});
    } else if (shape == Shape::plane) {
      distance = simd::abs(height);
      bearing = across.times(height < 0 ? all(1) : height > 0 ? all(-1) : all(0));
    } else if (shape == Shape::direction) {
      distance = -height;
      bearing = across;
    } else if (shape == Shape::outline) {
      const AroundOutline around{outline.planes.data(), outline.side, outline.halfway};
      AroundOutline::Node node;
      around.find_node(here.part[0], here.part[1], node);
      const Bearing found = around.locate(here.part[0], here.part[1], node);
      distance = found.distance;
      bearing =
          Space{{found.away_x, found.away_y, Floats{}}}.times(distance > 0 ? all(-1) : all(0));
    }
    lanes.set(frame.distance, distance);
    for (std::size_t axis = 0; axis < most_axes; ++axis)
      lanes.set(frame.bearing[axis], bearing.part[axis]);
  }
}

void locate_all(const Geometry& geometry, std::span<const float> places, std::size_t axes,
                float* distances, float* bearings) {
  for (std::size_t first = 0; first < places.size(); first += tile_width * axes) {
    const std::size_t count = std::min(tile_width * axes, places.size() - first);
    Tile place[most_axes]{};
    Frame frame;
    for (std::size_t i = 0; i < count; ++i) place[i % axes].lane[i / axes] = places[first + i];
    geometry.locate(place, frame);
    std::copy_n(frame.distance.lane, count / axes, distances + first / axes);
    for (std::size_t i = 0; i < count; ++i)
      bearings[first + i] = frame.bearing[i % axes].lane[i / axes];
  }
}

}  // namespace cytobayes::migration::tracks

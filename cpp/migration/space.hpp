// Equation 6 around each shape of wound. A step is the drift, which stops at the wound, and then
// the noise, with one normal for each dimension.
#pragma once

#include "migration/model.hpp"
#include "migration/noise.hpp"
#include "simd/shuffle.hpp"

namespace cytobayes::migration {

using simd::Floats;

// Where a cell is, seen from the wound.
struct Bearing {
  Floats distance;        // negative inside an outline
  Floats away_x, away_y;  // set for an outline only
};

// The paper's case: eq. 6 as printed.
struct BesideLine {
  static constexpr std::size_t dimensions = 1;

  struct Node {};  // only an outline has a grid

  CYTOBAYES_INLINE void find_node(Floats, Floats, Node&) const {}
  CYTOBAYES_INLINE Bearing locate(Floats x, Floats, Node) const { return {x, Floats{}, Floats{}}; }
  CYTOBAYES_INLINE Floats outside(const Bearing& bearing) const { return bearing.distance; }

  CYTOBAYES_INLINE void step(Floats& x, Floats&, const Bearing&, Floats drifted,
                             const Kick* kicks) const {
    x = simd::positive_part(kicks[0].added_to(x + drifted));
  }
};

// By symmetry only the radius matters. Sideways noise lengthens it, with no drift at all.
// In one dimension this is a line that cells cross, or bounce off.
template <std::size_t count>
struct AroundPoint : BesideLine {
  static constexpr std::size_t dimensions = count;

  CYTOBAYES_INLINE void step(Floats& x, Floats&, const Bearing&, Floats drifted,
                             const Kick* kicks) const {
    const Floats along = kicks[0].added_to(simd::positive_part(x + drifted));
    if constexpr (dimensions == 1) return void(x = simd::abs(along));
    Floats square = along * along;
    for (std::size_t axis = 1; axis < dimensions; ++axis) {
      const Floats across = kicks[axis].radius * kicks[axis].part;
      square = simd::fma(across, across, square);
    }
    x = simd::sqrt(square);
  }
};

// Cells cross the outline freely, and inside it nothing draws them further in.
struct AroundOutline {
  static constexpr std::size_t dimensions = 2;

  const float* planes;
  std::int32_t side;
  float halfway;

  using Node = simd::Offsets;  // where its plane begins

  CYTOBAYES_INLINE void find_node(Floats x, Floats y, Node& node) const {
    const Floats half = simd::broadcast(0.5f * static_cast<float>(side));
    const Floats scale = half / (simd::max(simd::abs(x), simd::abs(y)) + halfway);
    node.set(3 * (square_of(x, scale, half) * side + square_of(y, scale, half)));
  }

  CYTOBAYES_INLINE Bearing locate(Floats x, Floats y, const Node& node) const {
    const auto [a, b, c] = simd::gather_triples(planes, node);
    return {simd::fma(a, x, simd::fma(b, y, c)), a, b};
  }

  CYTOBAYES_INLINE Floats outside(const Bearing& bearing) const {
    return simd::positive_part(bearing.distance);
  }

  CYTOBAYES_INLINE void step(Floats& x, Floats& y, const Bearing& bearing, Floats drifted,
                             const Kick* kicks) const {
    const Floats outwards = simd::max(drifted, -outside(bearing));
    x = kicks[0].added_to(simd::fma(outwards, bearing.away_x, x));
    y = kicks[1].added_to(simd::fma(outwards, bearing.away_y, y));
  }

 private:
  // The bounds also catch NaN.
  CYTOBAYES_INLINE static simd::Ints square_of(Floats coordinate, Floats scale, Floats half) {
    const Floats place = simd::fma(coordinate, scale, half);
    return simd::truncate(simd::min(simd::max(place, Floats{}), half + half - 1.0f));
  }
};

template <class Action>
void with_space(const Wound& wound, Action action) {
  switch (wound.shape) {
    case Wound::Shape::line:
      return action(BesideLine{});
    case Wound::Shape::mirror:
      return action(AroundPoint<1>{});
    case Wound::Shape::point_2d:
      return action(AroundPoint<2>{});
    case Wound::Shape::point_3d:
      return action(AroundPoint<3>{});
    case Wound::Shape::outline:
      return action(AroundOutline{wound.planes.data(), wound.side, wound.halfway});
  }
}

}  // namespace cytobayes::migration

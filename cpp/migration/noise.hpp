// The normal draws of eq. 6, which are most of a simulation's cost.
#pragma once

#include "random/lanes.hpp"

namespace cytobayes::migration {

// A normal draw, kept as two factors so that adding it takes one instruction.
struct Kick {
  simd::Floats radius, part;

  CYTOBAYES_INLINE simd::Floats added_to(simd::Floats x) const {
    return simd::fma(radius, part, x);
  }
};

struct Noise {
  random::LaneStreams streams;
  simd::Floats radii[2];  // drawn one turn early, so that no step waits on a logarithm

  void seed(const random::Key* keys) {
    streams = random::LaneStreams::keyed(keys);
    draw_radii();
  }

  // Four independent normals, from three words: 16 bits are plenty for an angle.
  CYTOBAYES_INLINE void draw_four(simd::Floats spread, Kick* kicks) {
    const simd::Floats first = radii[0] * spread, second = radii[1] * spread;
    draw_radii();
    const simd::Words angles = streams.high_bits();
    const simd::Pair one = random::direction(random::fraction(angles));
    const simd::Pair other = random::direction(random::low_fraction(angles));
    kicks[0] = {first, one.first};
    kicks[1] = {first, one.second};
    kicks[2] = {second, other.first};
    kicks[3] = {second, other.second};
  }

  // From 0 up to, but not including, 1.
  simd::Floats uniform() {
    return simd::to_floats(simd::Ints(streams.high_bits() >> 8)) * 0x1p-24f;
  }

 private:
  CYTOBAYES_INLINE void draw_radii() {
    radii[0] = random::signed_radius(streams.high_bits());
    radii[1] = random::signed_radius(streams.high_bits());
  }
};

}  // namespace cytobayes::migration

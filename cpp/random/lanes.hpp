// One random stream in each SIMD lane.
#pragma once

#include "cytobayes/random.hpp"
#include "simd/math.hpp"

namespace cytobayes::random {

// The Box-Muller transform, with a signed radius and half a circle. A normal is the radius times
// either part of the direction, which holds the constant factor. Its tails end at 6.55.
CYTOBAYES_INLINE simd::Floats signed_radius(simd::Words word) {
  const simd::Floats size = simd::to_floats(simd::Ints(word & 0x7fffffffu) | 1);
  return simd::Floats(simd::Words(simd::sqrt(simd::bits_below_2_31(size))) ^ (word & 0x80000000u));
}

CYTOBAYES_INLINE simd::Pair direction(simd::Floats right_angles) {
  return simd::cos_sin(right_angles, 1.17741002f);  // sqrt(2 log 2)
}

// A word as a signed fraction, from -1 to 1.
CYTOBAYES_INLINE simd::Floats fraction(simd::Words word) {
  return simd::to_floats(simd::Ints(word)) * 0x1p-31f;
}

// fraction(word << 16), in fewer steps: the bits go straight into the mantissa of 257.
CYTOBAYES_INLINE simd::Floats low_fraction(simd::Words word) {
  return simd::Floats((word & 0xffffu) ^ std::bit_cast<std::uint32_t>(257.0f)) - 257.0f;
}

// xoshiro128++ (Blackman and Vigna 2021). Copy it into a local variable around a hot loop, so that
// its state stays in registers.
struct LaneStreams {
  simd::Words state[4]{};

  // Lane i gets the stream split(key, first + i).
  static LaneStreams numbered(Key key, std::size_t first) {
    Key keys[simd::lanes];
    for (std::size_t lane = 0; lane < simd::lanes; ++lane) keys[lane] = split(key, first + lane);
    return keyed(keys);
  }

  // Lane i gets the stream keys[i].
  static LaneStreams keyed(const Key* keys) {
    std::uint32_t words[4][simd::lanes];
    for (std::size_t lane = 0; lane < simd::lanes; ++lane) {
      for (int part = 0; part < 4; ++part) {
        const Key word = split(keys[lane], part / 2);
        words[part][lane] = static_cast<std::uint32_t>(word >> (part % 2 * 32));
      }
    }
    return {std::bit_cast<simd::Words>(words[0]), std::bit_cast<simd::Words>(words[1]),
            std::bit_cast<simd::Words>(words[2]), std::bit_cast<simd::Words>(words[3])};
  }

  CYTOBAYES_INLINE simd::Words bits() {
    const simd::Words first = state[0];
    return rotate(high_bits(), 7) + first;
  }

  // xoshiro128+, its authors' quicker choice for floats: only the lowest few bits are weak.
  CYTOBAYES_INLINE simd::Words high_bits() {
    auto& [a, b, c, d] = state;
    const simd::Words result = a + d, shifted = b << 9, mixed = b ^ d;
    b = simd::xor_of_three(b, a, c);
    c = simd::xor_of_three(c, a, shifted);
    a ^= mixed;
    d = rotate(mixed, 11);
    return result;
  }

  // Strictly between 0 and 1.
  CYTOBAYES_INLINE simd::Floats uniform() {
    return simd::to_floats(simd::Ints(bits() >> 8) | 1) * 0x1p-24f;
  }

  // Two independent standard normals in each lane.
  CYTOBAYES_INLINE simd::Pair normals() {
    const simd::Floats radius = signed_radius(bits());
    const auto [cos, sin] = direction(fraction(bits()));
    return {radius * cos, radius * sin};
  }

  // With scale 1 (Marsaglia and Tsang 2000). A lane that has its draw holds its stream still, so
  // that it does not depend on how long the others take.
  simd::Floats gamma(simd::Floats shape) {
    const simd::Floats centre = shape + 2.0f / 3, spread = 1.0f / simd::sqrt(9.0f * centre);
    const simd::Floats boost = simd::exp(simd::log(uniform()) / shape);  // from shape + 1 to shape
    simd::Floats drawn{};
    for (simd::Ints waiting = drawn == 0; simd::lane_bits(waiting); waiting = drawn == 0) {
      LaneStreams moved = *this;
      const simd::Floats z = moved.normals().first, root = 1.0f + z * spread;
      const simd::Floats cube = simd::max(root * root * root, simd::broadcast(1e-30f));
      const simd::Floats bound = 0.5f * z * z + centre * (1.0f - cube + simd::log(cube));
      const simd::Ints refused = simd::log(moved.uniform()) > bound;
      drawn = (waiting & ~refused) ? centre * cube : drawn;
      for (int part = 0; part < 4; ++part) state[part] = waiting ? moved.state[part] : state[part];
    }
    return drawn * boost;
  }

 private:
  CYTOBAYES_INLINE static simd::Words rotate(simd::Words x, int by) {
    return (x << by) | (x >> (32 - by));
  }
};

}  // namespace cytobayes::random

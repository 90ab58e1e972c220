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

 private:
  CYTOBAYES_INLINE static simd::Words rotate(simd::Words x, int by) {
    return (x << by) | (x >> (32 - by));
  }
};

}  // namespace cytobayes::random

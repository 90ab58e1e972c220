// Random streams, named by a key. A key is derived from (seed, stage, index), never from a thread,
// so one seed gives one answer on any number of threads or machines.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace cytobayes::random {

using Key = std::uint64_t;

// Output number `index` of the SplitMix64 sequence that starts at `key`.
constexpr Key split(Key key, std::uint64_t index) {
  Key z = key + (index + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

template <class... Indices>
constexpr Key key_of(std::uint64_t seed, Indices... path) {
  Key key = split(seed, 0);
  ((key = split(key, static_cast<std::uint64_t>(path))), ...);
  return key;
}

// xoshiro256++ (Blackman and Vigna 2021), for draws made one at a time.
class Stream {
 public:
  explicit Stream(Key key) : state_{split(key, 0), split(key, 1), split(key, 2), split(key, 3)} {}

  std::uint64_t bits() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t result = std::rotl(a + d, 23) + a, shifted = b << 17;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return result;
  }

  // Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }

  // Marsaglia's polar method, which yields two at a time.
  double normal() {
    has_spare_ = !has_spare_;
    if (!has_spare_) return spare_;
    double x, y, square;
    do {
      x = 2 * uniform() - 1;
      y = 2 * uniform() - 1;
      square = x * x + y * y;
    } while (square >= 1);
    const double scale = std::sqrt(-2 * std::log(square) / square);
    spare_ = y * scale;
    return x * scale;
  }

 private:
  std::uint64_t state_[4];
  double spare_ = 0;
  bool has_spare_ = false;
};

}  // namespace cytobayes::random

// Equations 3 to 5: from distances to histograms, and how far two sets of those are apart. Fits run
// them with a simulation in each lane, and histogram.hpp runs them on a caller's arrays.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "simd/vector.hpp"

namespace cytobayes::migration {

// Eq. 3, summed up to each edge: calls add(j, counts) with each lane's number of values below edge
// j. `shown` is each lane's number of values that are not NaN.
template <class Real, class Reals, class Counts>
CYTOBAYES_INLINE void count_below(std::span<const Real> edges, std::span<const Reals> values,
                                  Counts shown, auto add) {
  constexpr std::size_t abreast = 4;
  std::size_t first = 0;
  for (bool all_below = false; first < edges.size() && !all_below; first += abreast) {
    const std::size_t last = std::min(abreast, edges.size() - first) - 1;
    Reals edge[abreast];
    Counts below[abreast];
#pragma GCC unroll 4
    for (std::size_t k = 0; k < abreast; ++k) {
      edge[k] = edges[first + std::min(k, last)] - Reals{};
      below[k] = Counts{};
    }
    for (const Reals value : values) {
#pragma GCC unroll 4
      for (std::size_t k = 0; k < abreast; ++k) {
        below[k] = value < edge[k] ? below[k] + 1 : below[k];
      }
    }
#pragma GCC unroll 4
    for (std::size_t k = 0; k < abreast; ++k) {
      if (k <= last) add(first + k, below[k]);
    }
    all_below = !simd::lane_bits(simd::Ints(below[abreast - 1]) != simd::Ints(shown));
  }
  for (; first < edges.size(); ++first) add(first, shown);
}

// Eq. 4: from counts to shares of the sightings.
template <class Number, class Real>
void to_shares(std::span<Number> counts, Real sightings) {
  for (Number& count : counts) count /= sightings;
}

// Eq. 5: adds one snapshot's term to `total`. gap(j) is the difference between two histograms,
// summed up to bin j, and is asked for in order.
template <class Number>
CYTOBAYES_INLINE Number add_cha_srihari(Number total, std::size_t bins, auto gap) {
  using simd::abs, std::abs;
  for (std::size_t j = 0; j < bins; ++j) total += abs(gap(j));
  return total;
}

}  // namespace cytobayes::migration

// Equations 3 to 5 (summary.hpp) on arrays that the caller already has.
#pragma once

#include <cstddef>
#include <span>

namespace cytobayes::migration {

// Eq. 3 and 4. values is (rows, length) and out is (rows, edges.size() + 1): the edges are those
// between bins, and both outer bins are open-ended. NaN is no sighting; a row of none gives zeros.
template <class Real>
void histograms(const Real* values, std::size_t rows, std::size_t length,
                std::span<const double> edges, double* out, int threads);

// Eq. 5, for each of `count` sets of histograms, (snapshots, bins), against one set, `observed`.
void cha_srihari(const double* sets, std::size_t count, std::span<const double> observed,
                 std::size_t bins, double* out, int threads);

}  // namespace cytobayes::migration

#include "migration/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "parallel/threads.hpp"

namespace cytobayes::migration {
namespace {

// Hands threads runs of rows that are long enough to be worth a turn.
template <class Body>
void for_rows(std::size_t rows, std::size_t row_size, int threads, Body body) {
  const std::size_t run = 1 + (1 << 15) / (row_size + 1);
  parallel::for_runs(rows, run, threads, [&](std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row) body(row);
  });
}

// A 32-bit count lets the compiler keep floats and counts in vectors of one length.
template <class Real, class Predicate>
std::uint32_t count(std::span<const Real> values, Predicate holds) {
  std::uint32_t total = 0;
  for (const Real value : values) total += holds(value);
  return total;
}

template <class Real>
void add_counts(std::span<const Real> values, std::span<const Real> edges, double* counts) {
  if (edges.size() > 128) {  // a search now beats a vectorised pass for each edge
    for (const Real value : values) {
      counts[std::ranges::upper_bound(edges, value) - edges.begin()] += !std::isnan(value);
    }
    return;
  }
  std::uint32_t before = 0;
  for (const Real edge : edges) {
    const std::uint32_t below = count(values, [edge](Real value) { return value < edge; });
    *counts++ += below - before;
    before = below;
  }
  *counts += count(values, [](Real value) { return !std::isnan(value); }) - before;
}

}  // namespace

template <class Real>
void histograms(const Real* values, std::size_t rows, std::size_t length,
                std::span<const double> edges, double* out, int threads) {
  // Rounded up, so that a float32 value falls where its float64 twin would.
  std::vector<Real> cuts(edges.begin(), edges.end());
  for (std::size_t j = 0; j < cuts.size(); ++j) {
    if (cuts[j] < edges[j]) {
      cuts[j] = std::nextafter(cuts[j], std::numeric_limits<Real>::infinity());
    }
  }
  constexpr std::size_t in_cache = 2048;
  for_rows(rows, length, threads, [&](std::size_t row) {
    const std::span shares(out + row * (cuts.size() + 1), cuts.size() + 1);
    std::ranges::fill(shares, 0);
    for (std::size_t first = 0; first < length; first += in_cache) {
      add_counts<Real>({values + row * length + first, std::min(in_cache, length - first)}, cuts,
                       shares.data());
    }
    double total = 0;
    for (const double counted : shares) total += counted;
    for (double& share : shares) share /= std::max(total, 1.0);
  });
}

template void histograms(const float*, std::size_t, std::size_t, std::span<const double>, double*,
                         int);
template void histograms(const double*, std::size_t, std::size_t, std::span<const double>, double*,
                         int);

void cha_srihari(const double* sets, std::size_t count, std::span<const double> observed,
                 std::size_t bins, double* out, int threads) {
  for_rows(count, observed.size(), threads, [&](std::size_t index) {
    const double* set = sets + index * observed.size();
    double total = 0;
    for (std::size_t first = 0; first < observed.size(); first += bins) {
      double carried = 0, work = 0;
      for (std::size_t j = first; j < first + bins; ++j) {
        carried += set[j] - observed[j];
        work += std::abs(carried);
      }
      total += work;
    }
    out[index] = total;
  });
}

}  // namespace cytobayes::migration

#include "migration/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "migration/summary.hpp"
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

constexpr std::size_t in_cache = 2048;  // values

// Adds up to `in_cache` values to their bins' counts.
template <class Real>
void add_counts(std::span<const Real> values, std::span<const Real> edges, double* counts) {
  if (edges.size() > 128) {  // a search now beats a vectorised pass for each edge
    for (const Real value : values) {
      counts[std::ranges::upper_bound(edges, value) - edges.begin()] += !std::isnan(value);
    }
    return;
  }
  using Reals = std::conditional_t<std::is_same_v<Real, float>, simd::Floats, simd::Doubles>;
  using Counts = decltype(Reals{} < Reals{});
  constexpr std::size_t width = sizeof(Reals) / sizeof(Real);

  // The values are dealt out over the lanes, whose counts are added up afterwards.
  Reals vectors[in_cache / width];
  std::size_t used = 0;
  Counts shown{};
  const auto deal = [&](Reals vector, Counts fresh) {
    vectors[used++] = vector = fresh ? vector : std::numeric_limits<Real>::quiet_NaN() - Reals{};
    shown = vector == vector ? shown + 1 : shown;
  };
  Reals vector{};
  for (std::size_t first = 0; first + width <= values.size(); first += width) {
    std::memcpy(&vector, &values[first], sizeof vector);
    deal(vector, ~Counts{});
  }
  if (const std::size_t rest = values.size() % width) {
    Counts lane{};
    for (std::size_t k = 0; k < width; ++k) lane[k] = static_cast<std::int32_t>(k);
    if (used == 0) {
      std::memcpy(&vector, values.data(), values.size_bytes());
      deal(vector, lane < static_cast<std::int32_t>(rest));
    } else {  // one load, which overlaps the last
      std::memcpy(&vector, &values[values.size() - width], sizeof vector);
      deal(vector, lane >= static_cast<std::int32_t>(width - rest));
    }
  }

  std::int32_t before = 0;
  const auto add = [&](std::size_t bin, Counts in_lanes) {
    const std::int32_t below = simd::sum(simd::Ints(in_lanes));  // a 64-bit count's top half is 0
    counts[bin] += below - std::exchange(before, below);
  };
  count_below<Real, Reals>(edges, {vectors, used}, shown, add);
  add(edges.size(), shown);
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
  for_rows(rows, length, threads, [&](std::size_t row) {
    const std::span shares(out + row * (cuts.size() + 1), cuts.size() + 1);
    std::ranges::fill(shares, 0);
    for (std::size_t first = 0; first < length; first += in_cache) {
      add_counts<Real>({values + row * length + first, std::min(in_cache, length - first)}, cuts,
                       shares.data());
    }
    double total = 0;
    for (const double counted : shares) total += counted;
    to_shares(shares, std::max(total, 1.0));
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
      double carried = 0;
      total += add_cha_srihari(0.0, bins, [&](std::size_t j) {
        return carried += set[first + j] - observed[first + j];
      });
    }
    out[index] = total;
  });
}

}  // namespace cytobayes::migration

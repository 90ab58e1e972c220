// Every cell's distance from the wound at every snapshot.
#pragma once

#include <cstdint>
#include <span>

#include "migration/model.hpp"

namespace cytobayes::migration {

struct PathRequest {
  const Law& law;
  const Wound& wound;
  std::span<const float> start;        // (cells, 2), as Bundle::place takes them
  std::span<const Gap> gaps;           // (snapshots,), each leading up to its snapshot
  std::span<const double> parameters;  // (draws, the law's parameters)
  std::uint64_t seed;
};

// Fills out, (draws, snapshots, cells), for about `seconds`. Pass 0 as `done`, and then what the
// last call returned, until that is 0 again.
std::size_t simulate_paths(const PathRequest& request, float* out, std::size_t done, double seconds,
                           int threads);

}  // namespace cytobayes::migration

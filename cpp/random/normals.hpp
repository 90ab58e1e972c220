#pragma once

#include <cstddef>
#include <cstdint>

namespace cytobayes::random {

// out is (streams, draws); row i holds the normals of the lane stream key_of(seed, i).
void fill_normals(std::uint64_t seed, std::size_t streams, std::size_t draws, float* out,
                  int threads);

}  // namespace cytobayes::random

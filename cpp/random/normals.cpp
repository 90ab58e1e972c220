#include "random/normals.hpp"

#include "parallel/threads.hpp"
#include "random/lanes.hpp"

namespace cytobayes::random {

void fill_normals(std::uint64_t seed, std::size_t streams, std::size_t draws, float* out,
                  int threads) {
  parallel::for_runs(streams, simd::lanes, threads, [&](std::size_t first, std::size_t end) {
    const parallel::FastFloats fast;
    const std::size_t used = end - first;
    auto source = LaneStreams::numbered(key_of(seed), first);
    for (std::size_t draw = 0; draw < draws; draw += 2) {
      const simd::Pair pair = source.normals();
      for (std::size_t lane = 0; lane < used; ++lane) {
        float* row = out + (first + lane) * draws;
        row[draw] = pair.first[lane];
        if (draw + 1 < draws) row[draw + 1] = pair.second[lane];
      }
    }
  });
}

}  // namespace cytobayes::random

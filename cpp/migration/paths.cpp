#include "migration/paths.hpp"

#include <algorithm>
#include <atomic>

#include "migration/bundle.hpp"
#include "parallel/threads.hpp"
#include "simd/shuffle.hpp"

namespace cytobayes::migration {
namespace {

using simd::Floats, simd::lanes;

// A lane takes one quartet of one draw, so lanes are full with many cells or with many draws.
class PathWriter {
 public:
  explicit PathWriter(const PathRequest& request)
      : request_(request),
        width_(request.law.signature.parameters.size()),
        cells_(request.start.size() / 2),
        per_draw_((cells_ + quartet - 1) / quartet),
        quartets_(request.parameters.size() / width_ * per_draw_) {}

  std::size_t bundles() const { return simd::vectors_for(quartets_); }

  void write(std::size_t index, Bundle& bundle, float* out) const {
    static constexpr std::int32_t members[quartet] = {0, 1, 2, 3};
    static constexpr float origins[quartet] = {};
    const Targets targets = launch(index, bundle, out);
    std::size_t snapshot_start = 0;
    for (const Gap gap : request_.gaps) {
      Floats distances[quartet];
      bundle.advance(request_.wound, members, gap);
      bundle.distances(request_.wound, members, origins, distances);
      simd::transpose_fours(distances);
#pragma GCC unroll 16
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const float* own = reinterpret_cast<const float*>(&distances[lane % 4]) + lane / 4 * 4;
        float* target = targets.places[lane] + snapshot_start;
        if (targets.counts[lane] == quartet) [[likely]] {  // a known length is one move
          std::memcpy(target, own, quartet * sizeof(float));
        } else {
          std::copy_n(own, targets.counts[lane], target);
        }
        __builtin_prefetch(target + cells_, 1);  // too far on for the CPU to guess
      }
      snapshot_start += cells_;
    }
  }

 private:
  // Where each lane's cells go in the first snapshot, and how many it has.
  struct Targets {
    float* places[lanes];
    std::size_t counts[lanes];
  };

  // Lanes past the last quartet repeat it, and so write the same numbers to the same place.
  Targets launch(std::size_t index, Bundle& bundle, float* out) const {
    Targets targets;
    random::Key keys[lanes];
    const double* parameters[lanes];
    float x[quartet][lanes], y[quartet][lanes];
    std::size_t draw = index * lanes / per_draw_, which = index * lanes % per_draw_;
    random::Key draw_key = random::key_of(request_.seed, draw);
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const std::size_t first = which * quartet, count = std::min(quartet, cells_ - first);
      keys[lane] = random::split(draw_key, which);
      parameters[lane] = &request_.parameters[draw * width_];
      targets.places[lane] = out + draw * request_.gaps.size() * cells_ + first;
      targets.counts[lane] = count;
      for (std::size_t k = 0; k < quartet; ++k) {
        const float* place = &request_.start[2 * (first + std::min(k, count - 1))];
        x[k][lane] = place[0];
        y[k][lane] = place[1];
      }
      if (index * lanes + lane + 1 < quartets_ && ++which == per_draw_) {
        which = 0;
        draw_key = random::key_of(request_.seed, ++draw);
      }
    }
    bundle.assign(keys, parameters);
    for (std::size_t k = 0; k < quartet; ++k) bundle.place(k, simd::load(x[k]), simd::load(y[k]));
    return targets;
  }

  const PathRequest& request_;
  std::size_t width_, cells_, per_draw_, quartets_;
};

}  // namespace

std::size_t simulate_paths(const PathRequest& request, float* out, std::size_t done, double seconds,
                           int threads) {
  const PathWriter writer(request);
  const std::size_t bundles = writer.bundles();
  std::int64_t steps = 1;
  for (const Gap gap : request.gaps) steps += gap.steps + 1;
  // A thread claims enough at once to keep off the cache lines and pages of the others.
  const std::size_t claim =
      std::clamp<std::size_t>(bundles / (32 * threads), 1, 1 + 20'000 / steps);
  const parallel::Deadline deadline(seconds);
  std::atomic<std::size_t> next = done;

  parallel::on_threads(static_cast<int>(std::min<std::size_t>(threads, bundles)), [&] {
    const parallel::FastFloats fast;
    Bundle bundle(request.law, quartet);
    for (std::size_t first; (first = next.fetch_add(claim)) < bundles;) {
      for (std::size_t index = first; index < std::min(first + claim, bundles); ++index) {
        writer.write(index, bundle, out);
      }
      if (deadline.passed()) break;
    }
  });
  return next < bundles ? next.load() : 0;
}

}  // namespace cytobayes::migration

#include "calcium/filter/paths.hpp"

#include <memory>

#include "calcium/filter/kalman.hpp"
#include "random/lanes.hpp"

namespace cytobayes::calcium {
namespace {

struct Belief {
  Mean mean;
  Covariance covariance;
  StepVariances variances;  // into the next frame
};

// Learns that slope * x + N(0, variance) came out as `value`, where x has a partner y.
CYTOBAYES_INLINE void condition(Floats value, Floats slope, Floats variance, Floats& x, Floats& y,
                                Floats& xx, Floats& xy, Floats& yy) {
  const Floats precision = 1.0f / fma(slope * slope, xx, variance);
  const Floats pull = slope * precision * (value - slope * x), kept = variance * precision;
  x = fma(xx, pull, x);
  y = fma(xy, pull, y);
  yy = simd::max(fma(-slope * xy * precision, slope * xy, yy), Floats{});
  xx *= kept;
  xy *= kept;
}

void add_block(const System& system, const Matrix& traits, const Block& block, random::Key key,
               Tally& tally) {
  const BlockFilter filter(system, traits, block);
  const std::size_t frames = system.model.frames();
  const auto beliefs = std::make_unique_for_overwrite<Belief[]>(frames);
  filter.forward(
      [&](std::size_t t, const Gains&, Floats, const Mean& mean, const Covariance& covariance,
          const StepVariances& variances) { beliefs[t] = {mean, covariance, variances}; });

  const BlockView calcium(tally.calcium, block), square(tally.calcium_square, block),
      baseline(tally.baseline, block);
  auto source = random::LaneStreams::numbered(key, block.first);
  Mean next;
  for (std::size_t t = frames; t-- > 0;) {
    auto [u, c, b] = beliefs[t].mean;
    auto [cc, cb, bb] = beliefs[t].covariance;
    if (t + 1 < frames) {
      condition(next.calcium - next.influx, filter.dynamics.decay, beliefs[t].variances.calcium, c,
                b, cc, cb, bb);
      condition(next.baseline, broadcast(1), beliefs[t].variances.baseline, b, c, bb, cb, cc);
    }
    const auto [first, second] = source.normals();
    const Floats b_sd = simd::sqrt(simd::max(bb, Floats{}));
    const Floats shared = b_sd > 0 ? cb / b_sd : Floats{};
    const Floats c_sd = simd::sqrt(simd::max(fma(-shared, shared, cc), Floats{}));
    next = {u, fma(shared, first, fma(c_sd, second, c)), fma(b_sd, first, b)};
    const Floats level = next.calcium * filter.noise.sd();
    calcium.add(t, level);
    square.add(t, level * level);
    baseline.add(t, next.baseline * filter.noise.sd());
  }
}

}  // namespace

void add_paths(const System& system, const Matrix& traits, random::Key key, Tally& tally) {
  for_each_block(system, [&](const Block& block) { add_block(system, traits, block, key, tally); });
}

}  // namespace cytobayes::calcium

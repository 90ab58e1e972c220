// Forward filtering, backward sampling (FFBS) of calcium and baseline.
#include "calcium/kalman.hpp"

namespace cytobayes::calcium {
namespace {

struct Belief {
  Mean mean;
  Covariance covariance;
  Kicks kicks;  // into the next frame
};

// Learns that slope * x + N(0, variance) came out as `value`, where x has a partner y.
CYTOBAYES_INLINE void condition(Floats value, Floats slope, Floats variance, Floats& x, Floats& y,
                                Floats& xx, Floats& xy, Floats& yy) {
  const Floats precision = 1.0f / fma(slope * slope, xx, variance);
  const Floats pull = slope * precision * (value - slope * x), kept = variance * precision;
  x = fma(xx, pull, x), y = fma(xy, pull, y);
  yy = simd::max(fma(-slope * xy * precision, slope * xy, yy), Floats{});
  xx *= kept, xy *= kept;
}

void add_block(const Chain& chain, const Block& block, random::Key key, Tally& tally) {
  const Dynamics dynamics(chain.state.traits, block);
  const std::size_t frames = chain.model.frames();
  const auto beliefs = std::make_unique_for_overwrite<Belief[]>(frames);
  filter_forward(
      chain, block, dynamics,
      [&](std::size_t t, const Gains&, Floats, const Mean& mean, const Covariance& covariance,
          const Kicks& kicks) { beliefs[t] = {mean, covariance, kicks}; });

  const Strip calcium(tally.calcium, block), square(tally.calcium_square, block),
      baseline(tally.baseline, block);
  auto source = random::LaneStreams::numbered(key, block.first);
  Mean next;
  for (std::size_t t = frames; t-- > 0;) {
    auto [u, c, b] = beliefs[t].mean;
    auto [cc, cb, bb] = beliefs[t].covariance;
    if (t + 1 < frames) {
      condition(next.calcium - next.influx, dynamics.decay, beliefs[t].kicks.calcium, c, b, cc, cb,
                bb);
      condition(next.baseline, broadcast(1), beliefs[t].kicks.baseline, b, c, bb, cb, cc);
    }
    const auto [first, second] = source.normals();
    const Floats b_sd = simd::sqrt(simd::max(bb, Floats{}));
    const Floats shared = b_sd > 0 ? cb / b_sd : Floats{};
    const Floats c_sd = simd::sqrt(simd::max(fma(-shared, shared, cc), Floats{}));
    next = {u, fma(shared, first, fma(c_sd, second, c)), fma(b_sd, first, b)};
    const Floats level = next.calcium * dynamics.noise;
    calcium.add(t, level), square.add(t, level * level);
    baseline.add(t, next.baseline * dynamics.noise);
  }
}

}  // namespace

void add_paths(Chain& chain, Tally& tally) {
  const random::Key key = chain.stream.bits();
  for_each_block(chain, [&](const Block& block) { add_block(chain, block, key, tally); });
}

}  // namespace cytobayes::calcium

// The bursts given the spikes, by forward filtering and backward sampling, and then their rates.
#include <memory>

#include "calcium/filter/block.hpp"
#include "calcium/firing/bursts/bursts.hpp"
#include "random/lanes.hpp"

namespace cytobayes::calcium {
namespace {

constexpr std::size_t frames_per_scaling = 2;  // more could underflow

// For each rate, how often its event happened, and how often it could have.
struct Trials {
  std::int32_t hits[kRates], tries[kRates];
};

// Weights of the two states.
struct Belief {
  Floats pause, burst;
};

void draw_block(Chain& chain, Bursts& prior, const Block& block, random::Key key, Trials* rows) {
  const Floats in_pause = in_lanes(prior.state.rates[kInPause], block);
  const Floats in_burst = broadcast(static_cast<float>(prior.in_burst));
  const Floats start = in_lanes(prior.state.rates[kStart], block), rest = 1.0f - start;
  const Floats stop = broadcast(static_cast<float>(prior.stop)), last = 1.0f - stop;
  const BlockView sizes(chain.system.sizes, block), bursts(prior.state.bursts, block);
  const std::size_t frames = chain.model.frames();
  const auto beliefs = std::make_unique_for_overwrite<Belief[]>(frames);
  Belief ahead{broadcast(1), broadcast(1)};
  for (std::size_t t = 0; t < frames; ++t) {
    const Ints spike = sizes[t] > 0;
    const auto [pause, burst] = beliefs[t] = {ahead.pause * (spike ? in_pause : 1.0f - in_pause),
                                              ahead.burst * (spike ? in_burst : 1.0f - in_burst)};
    ahead = {fma(pause, rest, burst * stop), fma(pause, start, burst * last)};
    if (t % frames_per_scaling != 0) continue;
    const Floats scale = 1.0f / (pause + burst);
    ahead = {ahead.pause * scale, ahead.burst * scale};
  }

  auto source = random::LaneStreams::numbered(key, block.first);
  const auto drawn = [](Floats uniform, Floats pause, Floats burst) {
    return uniform * (pause + burst) < burst;
  };
  const Ints at_end = drawn(source.uniform(), beliefs[frames - 1].pause, beliefs[frames - 1].burst);
  Ints now = at_end, pauses{}, spikes{}, starts{};  // masks count as -1
  for (std::size_t t = frames; t-- > 0;) {
    bursts.set(t, now ? broadcast(1) : Floats{});
    pauses -= ~now;
    spikes -= ~now & (sizes[t] > 0);
    if (t == 0) break;
    const auto [pause, burst] = beliefs[t - 1];
    const Floats uniform = source.uniform();
    const Ints before = (now & drawn(uniform, pause * start, burst * last)) |
                        (~now & drawn(uniform, pause * rest, burst * stop));
    starts -= now & ~before;
    now = before;
  }
  for (std::size_t lane = 0; lane < block.used; ++lane) {
    rows[lane] = {{spikes[lane], starts[lane]}, {pauses[lane], pauses[lane] - !at_end[lane]}};
  }
}

}  // namespace

void update_bursts(Chain& chain, Bursts& prior) {
  const Model& model = chain.model;
  std::vector<Trials> rows(model.rows());
  const random::Key key = chain.stream.bits();
  for_each_block(chain.system, [&](const Block& block) {
    draw_block(chain, prior, block, key, &rows[block.first]);
  });
  for (std::size_t i = 0; i < model.neurons(); ++i) {
    for (std::size_t rate = 0; rate < kRates; ++rate) {
      double hits = prior.rate_priors[rate][0], misses = prior.rate_priors[rate][1];
      for (std::size_t row = i * model.pieces; row < (i + 1) * model.pieces; ++row) {
        hits += rows[row].hits[rate];
        misses += rows[row].tries[rate] - rows[row].hits[rate];
      }
      prior.state.rates[rate][i] =
          std::clamp(random::beta(chain.stream, hits, misses), least_rate, 1 - least_rate);
    }
  }
}

}  // namespace cytobayes::calcium

#include "migration/tracks/gaits.hpp"

#include <algorithm>
#include <memory>
#include <numbers>
#include <numeric>

#include "migration/tracks/lanes.hpp"
#include "random/lanes.hpp"

namespace cytobayes::migration::tracks {
namespace {

constexpr float least_share = 1e-20f;  // so that no belief is ever 0 in all gaits
constexpr std::size_t terms = Moments::kTerms, per_gait = 3 + terms * (terms + 1) / 2;

struct Beliefs {
  Floats of[most_gaits];
};

Beliefs load(const std::array<Tile, most_gaits>& shares, Lanes lanes) {
  return {{lanes(shares[0]), lanes(shares[1]), lanes(shares[2]), lanes(shares[3])}};
}

// Calls visit(t, y, memory, recall, z, precision) for each of a group's steps.
template <std::size_t axes>
CYTOBAYES_INLINE void each_step(const Motion& motion, const Group& group, Lanes lanes,
                                auto&& visit) {
  const MeanVelocity<axes> mean(motion.drift);
  const Frame* frames = &motion.steps.frames[group.first];
  const Tile* law = &motion.law.by_frame[group.first];
  Memory<axes> memory;
  Recall recall;
  for (std::size_t t = 0, length = group.length; t < length; ++t) {
    const auto bearing = Arrow<axes>::load(frames[t].bearing, lanes);
    const auto y =
        Arrow<axes>::load(frames[t].velocity, lanes).plus(all(-1), mean.carried(bearing));
    recall.move_to(frames[t], lanes);
    const auto z = mean.own(bearing, lanes(law[t])).times(lanes(frames[t].clear));
    visit(t, y, memory, recall, z, lanes(frames[t].precision));
    memory.add(y, recall.fading);
  }
}

// Calls visit(t, beliefs, mass, shift) after each step, whose likelihood is mass * 2^shift.
template <std::size_t axes>
CYTOBAYES_INLINE void filter(const Motion& motion, const Group& group, Lanes lanes,
                             const Beliefs& shares, auto&& visit) {
  constexpr double bits = std::numbers::log2e;
  const Gaits gaits(motion.wander, motion.long_run);
  const Floats stay = all(1 - motion.wander.refresh);
  Floats fresh[most_gaits], offsets[most_gaits], slopes[most_gaits];
  for (std::size_t k = 0; k < most_gaits; ++k) {
    const double log_noise = motion.wander.log_noise[k], precision = std::exp(-2 * log_noise);
    const double floor = motion.least_noise * motion.least_noise * precision / 2;
    fresh[k] = all(motion.wander.refresh) * shares.of[k];
    offsets[k] = all(-bits * axes * (log_noise + floor));
    slopes[k] = all(-bits * precision / 2);
  }
  Beliefs beliefs = shares;
  each_step<axes>(
      motion, group, lanes,
      [&](auto t, auto& y, auto& memory, auto& recall, const auto& z, Floats weight) {
        Floats logs[most_gaits];
        CYTOBAYES_UNROLL
        for (std::size_t k = 0; k < most_gaits; ++k) {
          const Gait& gait = gaits.each[k];
          const auto error = gait.recalled(y, memory, recall).plus(-gait.pushed(recall), z);
          logs[k] = weight > 0 ? fma(slopes[k], weight * error.dot(error), offsets[k]) : Floats{};
        }
        const Floats shift = simd::max(simd::max(logs[0], logs[1]), simd::max(logs[2], logs[3]));
        CYTOBAYES_UNROLL
        for (std::size_t k = 0; k < most_gaits; ++k) {
          beliefs.of[k] = fma(stay, beliefs.of[k], fresh[k]) * simd::exp2(logs[k] - shift);
        }
        const Floats mass = (beliefs.of[0] + beliefs.of[1]) + (beliefs.of[2] + beliefs.of[3]);
        const Floats share = 1.0f / mass;
        CYTOBAYES_UNROLL
        for (Floats& belief : beliefs.of) belief *= share;
        visit(t, beliefs, mass, shift);
      });
}

// Writes the gaits, and counts how often each was drawn afresh, a track's first included.
Beliefs sample_backwards(const Motion& motion, const Group& group, Lanes lanes,
                         const Beliefs& shares, const Beliefs* beliefs,
                         random::LaneStreams& streams, Tile* gaits) {
  const Frame* frames = &motion.steps.frames[group.first];
  const Floats refresh = all(motion.wander.refresh), stay = 1.0f - refresh;
  random::LaneStreams random = streams;
  Beliefs counts{};
  Ints gait = gait_at(beliefs[group.length - 1].of, random.uniform());
  for (std::size_t t = group.length; t-- > 0;) {
    lanes.set(gaits[t], simd::to_floats(gait));
    const Beliefs& before = beliefs[t - (t > 0)];
    const Floats kept = t > 0 ? stay * pick(gait, [&](auto k) { return before.of[k]; }) : Floats{};
    const Floats drawn = refresh * pick(gait, [&](auto k) { return shares.of[k]; });
    const Ints refreshed = random.uniform() * (kept + drawn) >= kept;
    const Ints counted = refreshed & (lanes(frames[t].minutes) > 0);
    CYTOBAYES_UNROLL
    for (int k = 0; k < int{most_gaits}; ++k)
      counts.of[k] += (counted & (gait == k)) ? all(1) : all(0);
    gait = refreshed ? gait_at(before.of, random.uniform()) : gait;
  }
  streams = random;
  return counts;
}

// A Dirichlet draw in each lane, given the counts.
void draw_shares(const Wander& wander, const Beliefs& counts, random::LaneStreams& random,
                 Lanes lanes, std::array<Tile, most_gaits>& shares) {
  Floats drawn[most_gaits]{}, total{};
  for (std::size_t k = 0; k < most_gaits; ++k) {
    if (wander.concentration[k] == 0) continue;
    drawn[k] =
        simd::max(random.gamma(counts.of[k] + all(wander.concentration[k])), all(least_share));
    total += drawn[k];
  }
  for (std::size_t k = 0; k < most_gaits; ++k) lanes.set(shares[k], drawn[k] / total);
}

template <std::size_t axes>
void add_moments(const Motion& motion, const Group& group, Lanes lanes, const Tile* gaits,
                 auto& sums) {
  Floats own[most_gaits][per_gait]{};
  each_step<axes>(motion, group, lanes,
                  [&](auto t, auto& y, auto& memory, auto& recall, const auto& z, Floats weight) {
                    const Arrow<axes> term[terms] = {
                        y, memory.last.times(recall.last), memory.mean.times(recall.mean),
                        z, z.times(recall.last_lacking),   z.times(recall.mean_lacking)};
                    const Floats gait = lanes(gaits[t]);
                    Floats weights[most_gaits];
                    CYTOBAYES_UNROLL
                    for (std::size_t k = 0; k < most_gaits; ++k) {
                      weights[k] = gait == static_cast<float>(k) ? weight : Floats{};
                      own[k][0] += weights[k] > 0 ? all(1) : all(0);
                      own[k][1] += weights[k];
                    }
                    CYTOBAYES_UNROLL
                    for (std::size_t i = 0; i < terms; ++i) {
                      CYTOBAYES_UNROLL
                      for (std::size_t j = 0; j <= i; ++j) {
                        const Floats product = term[i].dot(term[j]);
                        const std::size_t at = 3 + i * (i + 1) / 2 + j;
                        CYTOBAYES_UNROLL
                        for (std::size_t k = 0; k < most_gaits; ++k)
                          own[k][at] = fma(weights[k], product, own[k][at]);
                      }
                    }
                  });
  const Floats used = simd::max((own[0][0] + own[1][0]) + (own[2][0] + own[3][0]), all(1));
  for (std::size_t k = 0; k < most_gaits; ++k) {
    own[k][2] = lanes(group.counted_minutes) * own[k][0] / used;
    for (std::size_t at = 0; at < per_gait; ++at) sums.add(k * per_gait + at, lanes, own[k][at]);
  }
}

Moments unpack(const double* sums) {
  Moments moments{sums[0], sums[1], sums[2]};
  sums += 3;
  for (std::size_t i = 0; i < terms; ++i) {
    for (std::size_t j = 0; j <= i; ++j) moments.products[i][j] = moments.products[j][i] = *sums++;
  }
  return moments;
}

}  // namespace

Shares typical_shares(const Steps& steps, const Wander& wander) {
  const double total = std::reduce(wander.concentration.begin(), wander.concentration.end());
  std::array<Tile, most_gaits> typical;
  for (std::size_t k = 0; k < most_gaits; ++k) {
    std::ranges::fill(typical[k].lane, static_cast<float>(wander.concentration[k] / total));
  }
  return Shares(steps.groups.size(), typical);
}

double log_likelihood(const Motion& motion, const Shares& shares) {
  return sum_over_groups<1>(motion.steps, 1, [&](auto index, auto& sums) {
    const Group& group = motion.steps.groups[index];
    each_vector(group, [&](Lanes lanes) {
      with_axes(motion.steps.axes, [&](auto axes) {
        filter<axes>(
            motion, group, lanes, load(shares[index], lanes),
            [&](auto t, auto&, Floats mass, Floats shift) {
              const Floats term = fma(shift, all(std::numbers::ln2), simd::log(mass));
              sums.add(0, lanes,
                       lanes(motion.steps.frames[group.first + t].precision) > 0 ? term : all(0));
            });
      });
    });
  })[0];
}

ShareSums sum_shares(const Steps& steps, const Shares& shares, int threads) {
  const auto sums = sum_over_groups<3 * most_gaits>(steps, threads, [&](auto index, auto& own) {
    const Group& group = steps.groups[index];
    each_vector(group, [&](Lanes lanes) {
      const Ints used = lanes(steps.frames[group.first].minutes) > 0;
      for (std::size_t k = 0; k < most_gaits; ++k) {
        const Floats share = lanes(shares[index][k]);
        own.add(k, lanes, share * lanes(group.counted_minutes));
        own.add(most_gaits + k, lanes, used ? share : Floats{});
        own.add(2 * most_gaits + k, lanes, (used & (share > 0)) ? simd::log(share) : Floats{});
      }
    });
  });
  // If no step counts, all tracks weigh the same.
  const double* weighted = &sums[sums[0] > 0 ? 0 : most_gaits];
  const double total = std::accumulate(weighted, weighted + most_gaits, 0.0);
  ShareSums found;
  for (std::size_t k = 0; k < most_gaits; ++k) {
    found.occupancy[k] = weighted[k] / total;
    found.logarithms[k] = sums[2 * most_gaits + k];
  }
  return found;
}

double log_seen(const GaitDraw& draw, const Wander& wander, const LongRun& long_run, double least) {
  constexpr double softness = 0.1;  // of the bound, in logarithms
  double seen = 0, minutes = 0;
  for (std::size_t k = 0; k < most_gaits; ++k) {
    const double own = draw.moments[k].minutes;
    if (own > 0) seen += own * long_run.shares[k] / wander.occupancy[k];
    minutes += own;
  }
  if (seen >= least * minutes) return 0;
  return -std::pow(std::log(least * minutes / seen) / softness, 2) / 2;
}

void draw_gaits(const Motion& motion, const Shares& shares, random::Key key, int threads,
                GaitDraw& draw) {
  const Steps& steps = motion.steps;
  constexpr std::size_t refreshes = most_gaits * per_gait;
  draw.gaits.resize(steps.frames.size());
  draw.shares.resize(steps.groups.size());
  const auto sums = sum_over_groups<refreshes + 1>(steps, threads, [&](auto index, auto& own) {
    const Group& group = steps.groups[index];
    const auto beliefs = std::make_unique_for_overwrite<Beliefs[]>(group.length);
    Tile* gaits = &draw.gaits[group.first];
    each_vector(group, [&](Lanes lanes) {
      auto random = random::LaneStreams::numbered(key, index * tile_width + lanes.first);
      const Beliefs prior = load(shares[index], lanes);
      with_axes(steps.axes, [&](auto axes) {
        filter<axes>(motion, group, lanes, prior,
                     [kept = beliefs.get()](auto t, auto& now, auto, auto) { kept[t] = now; });
      });
      const Beliefs counts =
          sample_backwards(motion, group, lanes, prior, beliefs.get(), random, gaits);
      draw_shares(motion.wander, counts, random, lanes, draw.shares[index]);
      for (const Floats count : counts.of) own.add(refreshes, lanes, count);
      with_axes(steps.axes,
                [&](auto axes) { add_moments<axes>(motion, group, lanes, gaits, own); });
    });
  });
  for (std::size_t k = 0; k < most_gaits; ++k) draw.moments[k] = unpack(&sums[k * per_gait]);
  draw.refreshes = sums[refreshes] - static_cast<double>(steps.tracks);
}

}  // namespace cytobayes::migration::tracks

// Each step's gait, by forward filtering and backward sampling, and each track's shares of them.
#pragma once

#include "cytobayes/random.hpp"
#include "migration/tracks/laws.hpp"
#include "migration/tracks/long_run.hpp"

namespace cytobayes::migration::tracks {

using Shares = std::vector<std::array<Tile, most_gaits>>;  // (groups)

// Every track's shares at their prior mean.
Shares typical_shares(const Steps& steps, const Wander& wander);

// All that the likelihood of the steps depends on, but for the shares.
struct Motion {
  const Steps& steps;
  const Wander& wander;
  const LongRun& long_run;
  const Drift& drift;
  const LawValues& law;
  double least_noise;
};

// With the gaits summed out, and without the constant that the steps' precisions and 2 pi give.
double log_likelihood(const Motion& motion, const Shares& shares);

// The weighted products of a step's terms, summed over the steps of one gait. The terms are y, its
// two memories, z, and z times the lack of each memory; lanes.hpp has the equation.
struct Moments {
  enum Term : std::size_t { kValue, kLast, kMean, kPush, kPushForLast, kPushForMean, kTerms };
  double steps = 0, weight = 0;
  double minutes = 0;  // each track's time that counts, times the share of its steps in this gait
  double products[kTerms][kTerms]{};
};

// What the tracks' shares tell the other steps of the sweep.
struct ShareSums {
  PerGait occupancy{}, logarithms{};
};

ShareSums sum_shares(const Steps& steps, const Shares& shares, int threads);

struct GaitDraw {
  std::vector<Tile> gaits;  // (frames), as numbers from 0
  std::array<Moments, most_gaits> moments;
  double refreshes = 0;
  Shares shares;  // drawn given the gaits, as if nothing else depended on them
};

// The mean velocity is split among the gaits by the tracks' shares, and a gait that no cell was
// seen in could hold it all. So a state is unlikely if the gaits as drawn show less than `least` of
// it. This is the logarithm of that factor, at most 0.
double log_seen(const GaitDraw& draw, const Wander& wander, const LongRun& long_run, double least);

void draw_gaits(const Motion& motion, const Shares& shares, random::Key key, int threads,
                GaitDraw& draw);

}  // namespace cytobayes::migration::tracks

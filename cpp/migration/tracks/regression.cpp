#include "migration/tracks/regression.hpp"

#include <cmath>

#include "migration/tracks/lanes.hpp"

namespace cytobayes::migration::tracks {
namespace {

// Clang 14 cannot compile this file with `using enum`.
constexpr auto kResponse = Regression::kResponse, kAmplitude = Regression::kAmplitude,
               kAway = Regression::kAway, kCarried = Regression::kCarried,
               kFlow = Regression::kFlow, kCarriedFlow = Regression::kCarriedFlow,
               kTerms = Regression::kTerms;

// The terms before kFlow are arrows. Each flow's is a number, the same along every axis.
constexpr std::size_t arrows = kFlow, arrow_pairs = arrows * (arrows + 1) / 2;

template <std::size_t axes>
constexpr std::size_t sum_count = arrow_pairs + 2 * arrows * axes + 3;

template <std::size_t axes>
void add_products(const Frame* frames, std::size_t length, const Gaits& all_gaits,
                  const Tile* gaits, const Tile* first_law, const Tile* second_law, Lanes lanes,
                  auto& sums) {
  Floats own[sum_count<axes>]{};
  Memory<axes> velocities, bearings;
  Recall recall;
  for (std::size_t t = 0; t < length; ++t) {
    const auto velocity = Arrow<axes>::load(frames[t].velocity, lanes);
    const auto bearing = Arrow<axes>::load(frames[t].bearing, lanes);
    const Gait gait = all_gaits.in_lanes(simd::truncate(lanes(gaits[t])));
    recall.move_to(frames[t], lanes);
    const Floats push = gait.pushed(recall) * lanes(frames[t].clear);
    const Floats weight = gait.precision * lanes(frames[t].precision);
    const auto pushed = bearing.times(push);
    const Arrow<axes> arrow[arrows] = {
        gait.recalled(velocity, velocities, recall), pushed.times(lanes(first_law[t])),
        pushed.times(lanes(second_law[t])), pushed.times(all(-1)),
        gait.recalled(bearing, bearings, recall).plus(all(-1), pushed)};
    const Floats remembered =
        fma(gait.on_last, recall.last, gait.on_mean * (1.0f - recall.mean_lacking));
    const Floats flows[2] = {push, 1.0f - remembered - push};
    velocities.add(velocity, recall.fading);
    bearings.add(bearing, recall.fading);

    CYTOBAYES_UNROLL
    for (std::size_t i = 0; i < arrows; ++i) {
      const auto weighted = arrow[i].times(weight);
      CYTOBAYES_UNROLL
      for (std::size_t j = 0; j <= i; ++j) {
        Floats& sum = own[i * (i + 1) / 2 + j];
        sum = weighted.dot(arrow[j], sum);
      }
      CYTOBAYES_UNROLL
      for (std::size_t j = 0; j < 2 * axes; ++j) {
        Floats& sum = own[arrow_pairs + 2 * axes * i + j];
        sum = fma(weighted.part[j % axes], flows[j / axes], sum);
      }
    }
    CYTOBAYES_UNROLL
    for (std::size_t j = 0; j < 3; ++j) {
      Floats& sum = own[sum_count<axes> - 3 + j];
      sum = fma(weight * flows[j / 2], flows[(j + 1) / 2], sum);
    }
  }
  for (std::size_t at = 0; at < sum_count<axes>; ++at) sums.add(at, lanes, own[at]);
}

Regression unpack(const double* sums, std::size_t axes) {
  Regression found;
  const auto set = [&](std::size_t i, std::size_t j, double sum) {
    found.products[i][j] = found.products[j][i] = sum;
  };
  for (std::size_t i = 0; i < arrows; ++i) {
    for (std::size_t j = 0; j <= i; ++j) set(i, j, *sums++);
  }
  for (std::size_t i = 0; i < arrows; ++i) {
    for (const std::size_t flow : {kFlow, kCarriedFlow}) {
      for (std::size_t axis = 0; axis < axes; ++axis) set(i, flow + axis, *sums++);
    }
  }
  for (std::size_t axis = 0; axis < axes; ++axis) {
    set(kFlow + axis, kFlow + axis, sums[0]);
    set(kFlow + axis, kCarriedFlow + axis, sums[1]);
    set(kCarriedFlow + axis, kCarriedFlow + axis, sums[2]);
  }
  return found;
}

}  // namespace

Regression regress(const Steps& steps, const Wander& wander, const LongRun& long_run,
                   const std::vector<Tile>& gaits, std::span<const LawValues, 2> laws,
                   int threads) {
  const Gaits all_gaits(wander, long_run);
  return with_axes(steps.axes, [&](auto axes) {
    const auto sums = sum_over_groups<sum_count<axes>>(steps, threads, [&](auto index, auto& own) {
      const Group& group = steps.groups[index];
      const std::size_t at = group.first;
      each_vector(group, [&](Lanes lanes) {
        add_products<decltype(axes)::value>(&steps.frames[at], group.length, all_gaits, &gaits[at],
                                            &laws[0].by_frame[at], &laws[1].by_frame[at], lanes,
                                            own);
      });
    });
    return unpack(sums.data(), axes);
  });
}

Marginal::Marginal(const Regression& regression, double carried_sd, const PerAxis& flow_sd,
                   bool only_carried)
    : reduced_(regression) {
  auto& products = reduced_.products;
  for (std::size_t axis = 0; axis < most_axes; ++axis) {
    tied_[axis] = only_carried && flow_sd[axis] > 0;
    if (!tied_[axis]) continue;
    for (auto& row : products) row[kCarriedFlow + axis] += row[kFlow + axis];
    for (std::size_t j = 0; j < kTerms; ++j)
      products[kCarriedFlow + axis][j] += products[kFlow + axis][j];
  }
  for (std::size_t term = kTerms - 1; term >= kCarried; --term) {
    double sd = carried_sd;
    if (term >= kFlow && term < kCarriedFlow) sd = only_carried ? 0 : flow_sd[term - kFlow];
    if (sd == 0) continue;
    precisions_[term] = std::max(products[term][term], 0.0) + 1 / (sd * sd);
    log_occam_ -= std::log(precisions_[term] * sd * sd) / 2;
    for (std::size_t i = 0; i < term; ++i) {
      const double share = products[term][i] / precisions_[term];
      for (std::size_t j = 0; j < term; ++j) products[i][j] -= share * products[term][j];
    }
  }
}

double Marginal::log_likelihood(std::size_t law, double amplitude, double away) const {
  const std::size_t own = kAmplitude + law;
  return log_occam_ - at(kResponse, kResponse) / 2 +
         amplitude * (at(kResponse, own) - amplitude * at(own, own) / 2 - away * at(own, kAway)) +
         away * (at(kResponse, kAway) - away * at(kAway, kAway) / 2);
}

Drift Marginal::complete(std::size_t law, double amplitude, double away,
                         random::Stream& random) const {
  std::array<double, kTerms> values{-1};
  values[kAmplitude + law] = amplitude;
  values[kAway] = away;
  for (std::size_t term = kCarried; term < kTerms; ++term) {
    if (precisions_[term] == 0) continue;
    double pull = 0;
    for (std::size_t i = 0; i < term; ++i) pull -= at(term, i) * values[i];
    values[term] = pull / precisions_[term] + random.normal() / std::sqrt(precisions_[term]);
  }
  Drift drift{amplitude, away, values[kCarried]};
  for (std::size_t axis = 0; axis < most_axes; ++axis) {
    drift.carried_flow[axis] = values[kCarriedFlow + axis];
    drift.flow[axis] = values[(tied_[axis] ? kCarriedFlow : kFlow) + axis];
  }
  return drift;
}

}  // namespace cytobayes::migration::tracks

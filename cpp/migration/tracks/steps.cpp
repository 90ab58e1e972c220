#include "migration/tracks/steps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cytobayes::migration::tracks {
namespace {

constexpr std::size_t frames_per_run = 2048;  // enough to repay waking a thread

void fill(Frame& frame, std::size_t lane, const StepTable& table, std::size_t step,
          const Steps& steps) {
  for (std::size_t axis = 0; axis < steps.axes; ++axis) {
    frame.velocity[axis].lane[lane] = table.velocity[step * steps.axes + axis];
    frame.bearing[axis].lane[lane] = table.bearing[step * steps.axes + axis];
  }
  const double frames = table.minutes[step] / steps.interval;
  const double fading = -std::expm1(frames * std::log(1 - mean_fading));
  frame.distance.lane[lane] = table.distance[step];
  frame.minutes.lane[lane] = table.minutes[step];
  frame.last_weight.lane[lane] = table.last_weight[step];
  frame.mean_weight.lane[lane] = static_cast<float>(fading / (frames * mean_fading));
  frame.fading.lane[lane] = std::max(static_cast<float>(fading), table.least_fading[step]);
  frame.precision.lane[lane] = table.precision[step];
  frame.clear.lane[lane] = table.clear[step];
}

}  // namespace

Steps::Steps(const StepTable& table, std::size_t in_axes, double usual_interval)
    : axes(in_axes),
      tracks(table.lengths.size()),
      count(table.minutes.size()),
      interval(usual_interval),
      horizon(0),
      run_starts{0} {
  for (const double length : table.lengths) horizon += length * (length + 1) / 2 / count;
  std::vector<std::size_t> starts(tracks), order(tracks);
  std::exclusive_scan(table.lengths.begin(), table.lengths.end(), starts.begin(), std::size_t{0});
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](auto track) { return table.lengths[track]; });

  std::size_t total = 0;
  for (std::size_t rank = 0; rank < tracks; rank += tile_width) {
    const auto length = static_cast<std::size_t>(table.lengths[order[rank]]);
    groups.push_back({total, length, std::min(tile_width, tracks - rank), {}, {}, {}});
    total += length;
    if (total - groups[run_starts.back()].first >= frames_per_run || rank + tile_width >= tracks) {
      run_starts.push_back(groups.size());
    }
  }
  frames.resize(total);
  for (std::size_t index = 0; index < groups.size(); ++index) {
    Group& group = groups[index];
    const std::size_t* own = &order[index * tile_width];
    for (std::size_t t = 0; t < group.length; ++t) {  // a user's law meets only real distances
      std::ranges::fill(frames[group.first + t].distance.lane, table.distance[starts[own[0]] + t]);
    }
    for (std::size_t lane = 0; lane < group.tracks; ++lane) {
      group.track[lane] = own[lane];
      group.first_step[lane] = starts[own[lane]];
      for (std::size_t t = 0; t < static_cast<std::size_t>(table.lengths[own[lane]]); ++t) {
        const std::size_t step = group.first_step[lane] + t;
        fill(frames[group.first + t], lane, table, step, *this);
        group.counted_minutes.lane[lane] += table.clear[step] * table.minutes[step];
      }
    }
  }
}

}  // namespace cytobayes::migration::tracks

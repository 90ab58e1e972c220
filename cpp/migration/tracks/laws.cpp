#include "migration/tracks/laws.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "migration/tracks/lanes.hpp"

namespace cytobayes::migration::tracks {

LawAlongPaths::LawAlongPaths(const Law& law, const Vector& parameters, double interval)
    : law_(law), values_(parameters), interval_(static_cast<float>(interval)) {
  if (law.function) {
    for (const double value : parameters) parameters_.insert(parameters_.end(), law_stride, value);
  }
  states_.resize(std::max<std::size_t>(law.initial_states.size(), 1) * law_stride);
  for (std::size_t state = 0; state < law.initial_states.size(); ++state) {
    std::fill_n(&states_[state * law_stride], tile_width, law.initial_states[state]);
  }
}

Tile LawAlongPaths::next(const Tile& distance, const Tile& minutes) {
  return law_.function ? custom(distance, minutes) : receptors(distance, minutes);
}

// Eq. 7 in continuous time, which no frame is too long for. R is taken halfway through the step.
Tile LawAlongPaths::receptors(const Tile& distance, const Tile& minutes) {
  const Floats rate = all(-values_[0] / 2), per_distance = all(-1 / values_[1]), one = all(1);
  Tile found;
  for (Lanes lanes{0}; lanes.first < tile_width; lanes.first += simd::lanes) {
    const Floats attractant = fma(simd::positive_part(lanes(distance)), per_distance, one);
    const Floats loss = rate * simd::positive_part(attractant) * lanes(minutes);
    const Floats kept = loss < 0 ? simd::exp(loss) : one;
    const Floats halfway = simd::load(&states_[lanes.first]) * kept;
    simd::store(&states_[lanes.first], halfway * kept);
    lanes.set(found, halfway);
  }
  return found;
}

// The law moves all its states by one time step, so each cell's change is scaled to its own.
Tile LawAlongPaths::custom(const Tile& distance, const Tile& minutes) {
  Tile found;
  std::ranges::fill(found.lane, std::numeric_limits<float>::quiet_NaN());
  moved_ = states_;
  law_.function(tile_width, distance.lane, moved_.data(), parameters_.data(), interval_,
                found.lane);
  for (std::size_t lane = 0; lane < tile_width; ++lane) {
    found.lane[lane] = minutes.lane[lane] > 0 ? -found.lane[lane] : 0;
    if (!std::isfinite(found.lane[lane])) {
      throw abc::Failure(law_.signature, values_.data(), "its law raised, or gave NaN or infinity");
    }
    for (std::size_t at = lane; at < states_.size() && minutes.lane[lane] > 0; at += law_stride) {
      states_[at] += (moved_[at] - states_[at]) * (minutes.lane[lane] / interval_);
    }
  }
  return found;
}

void LawValues::fill(const Steps& steps, const Law& law, const Vector& parameters, int threads) {
  by_frame.resize(steps.frames.size());
  const auto [total, time] = sum_over_groups<2>(steps, threads, [&](auto index, auto& sums) {
    const Group& group = steps.groups[index];
    LawAlongPaths along(law, parameters, steps.interval);
    for (std::size_t t = group.first; t < group.first + group.length; ++t) {
      by_frame[t] = along.next(steps.frames[t].distance, steps.frames[t].minutes);
    }
    each_vector(group, [&](Lanes lanes) {
      Floats sum{}, minutes{};
      for (std::size_t t = group.first; t < group.first + group.length; ++t) {
        const Frame& frame = steps.frames[t];
        // Inside an outline, there is no drift to average.
        const Ints counts = (lanes(frame.clear) > 0) & (lanes(frame.distance) >= 0);
        const Floats weight = counts ? lanes(frame.minutes) : Floats{};
        sum = fma(weight, lanes(by_frame[t]), sum);
        minutes += weight;
      }
      sums.add(0, lanes, sum);
      sums.add(1, lanes, minutes);
    });
  });
  mean = time > 0 ? total / time : by_frame[0].lane[0];
}

}  // namespace cytobayes::migration::tracks

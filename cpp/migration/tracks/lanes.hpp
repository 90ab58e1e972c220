// One step of the model, with a track in each lane. In gait k, with y the velocity less what
// carries all gaits, and z the rest of the mean velocity:
//
//   y = on_last[k] (last y) + on_mean[k] (running mean of y) + push[k] z + noise[k] N(0, 1)
//
// Each memory is weighted by how much of it there is, and follow[k] z makes up the rest.
#pragma once

#include <type_traits>

#include "migration/tracks/long_run.hpp"
#include "migration/tracks/steps.hpp"
#include "parallel/threads.hpp"
#include "simd/math.hpp"

namespace cytobayes::migration::tracks {

using simd::Floats;
using simd::fma;
using simd::Ints;

CYTOBAYES_INLINE Floats all(double value) { return simd::broadcast(static_cast<float>(value)); }

// One vector's part of each tile.
struct Lanes {
  std::size_t first;

  CYTOBAYES_INLINE Floats operator()(const Tile& tile) const {
    return simd::load(tile.lane + first);
  }
  CYTOBAYES_INLINE void set(Tile& tile, Floats x) const { simd::store(tile.lane + first, x); }
};

// Skips vectors that hold no track.
void each_vector(const Group& group, auto&& body) {
  for (std::size_t first = 0; first < group.tracks; first += simd::lanes) body(Lanes{first});
}

// Calls body with the number of axes as a constant.
decltype(auto) with_axes(std::size_t axes, auto&& body) {
  if (axes == 1) return body(std::integral_constant<std::size_t, 1>{});
  if (axes == 2) return body(std::integral_constant<std::size_t, 2>{});
  return body(std::integral_constant<std::size_t, 3>{});
}

// Sums over tracks. Each lane keeps its own until the end, so the vector width changes nothing.
template <std::size_t count>
struct LaneSums {
  double sums[count][tile_width]{};

  CYTOBAYES_INLINE void add(std::size_t index, Lanes lanes, Floats x) {
    for (std::size_t lane = 0; lane < simd::lanes; ++lane)
      sums[index][lanes.first + lane] += x[lane];
  }
};

// Calls body(index of a group, its run's LaneSums) for each group, and adds all the sums up.
template <std::size_t count>
std::array<double, count> sum_over_groups(const Steps& steps, int threads, auto&& body) {
  std::vector<std::array<double, count>> by_run(steps.runs());
  parallel::for_each(steps.runs(), threads, [&](std::size_t run) {
    const parallel::FastFloats fast;
    LaneSums<count> own;
    for (auto group = steps.run_starts[run]; group < steps.run_starts[run + 1]; ++group) {
      body(group, own);
    }
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
      for (std::size_t index = 0; index < count; ++index)
        by_run[run][index] += own.sums[index][lane];
    }
  });
  std::array<double, count> total{};
  for (const auto& run : by_run) {
    for (std::size_t index = 0; index < count; ++index) total[index] += run[index];
  }
  return total;
}

#define CYTOBAYES_UNROLL _Pragma("GCC unroll 32")

// A vector in space.
template <std::size_t axes>
struct Arrow {
  Floats part[axes]{};

  CYTOBAYES_INLINE static Arrow of(auto&& on_axis) {
    Arrow made;
    CYTOBAYES_UNROLL
    for (std::size_t axis = 0; axis < axes; ++axis) made.part[axis] = on_axis(axis);
    return made;
  }
  CYTOBAYES_INLINE static Arrow load(const Tile* tiles, Lanes lanes) {
    return of([&](auto axis) { return lanes(tiles[axis]); });
  }
  CYTOBAYES_INLINE Arrow times(Floats scale) const {
    return of([&](auto axis) { return part[axis] * scale; });
  }
  CYTOBAYES_INLINE Arrow plus(Floats scale, const Arrow& other) const {
    return of([&](auto axis) { return fma(scale, other.part[axis], part[axis]); });
  }
  CYTOBAYES_INLINE Floats dot(const Arrow& other, Floats sum = Floats{}) const {
    CYTOBAYES_UNROLL
    for (std::size_t axis = 0; axis < axes; ++axis) sum = fma(part[axis], other.part[axis], sum);
    return sum;
  }
};

// The last value of a series, and its running mean.
template <std::size_t axes>
struct Memory {
  Arrow<axes> last, mean;

  CYTOBAYES_INLINE void add(const Arrow<axes>& value, Floats fading) {
    last = value;
    mean = Arrow<axes>::of([&](auto axis) {
      return fma(fading, value.part[axis] - mean.part[axis], mean.part[axis]);
    });
  }
};

// The weights of the two memories in one step, and the shares of them that are lacking.
struct Recall {
  Floats last{}, mean{}, last_lacking{}, mean_lacking{}, fading{}, filled{};

  CYTOBAYES_INLINE void move_to(const Frame& frame, Lanes lanes) {
    filled = fma(fading, 1.0f - filled, filled);
    fading = lanes(frame.fading);
    last = lanes(frame.last_weight);
    mean = lanes(frame.mean_weight);
    last_lacking = 1.0f - last;
    mean_lacking = fma(-mean, filled, simd::broadcast(1));
  }
};

// One gait's coefficients, or each lane's own gait's.
struct Gait {
  Floats on_last, on_mean, push, push_for_last, push_for_mean, precision;

  // The coefficient of z.
  CYTOBAYES_INLINE Floats pushed(const Recall& recall) const {
    return fma(push_for_last, recall.last_lacking, fma(push_for_mean, recall.mean_lacking, push));
  }

  // `value`, less what is remembered of it. With `sign` +1, plus that.
  template <std::size_t axes>
  CYTOBAYES_INLINE Arrow<axes> recalled(const Arrow<axes>& value, const Memory<axes>& memory,
                                        const Recall& recall, float sign = -1) const {
    return value.plus(sign * on_last * recall.last, memory.last)
        .plus(sign * on_mean * recall.mean, memory.mean);
  }
};

// Each lane's entry of a table over the gaits.
CYTOBAYES_INLINE Floats pick(Ints gait, auto&& entry) {
  const Floats low = gait == 0 ? entry(0) : entry(1), high = gait == 2 ? entry(2) : entry(3);
  return gait < 2 ? low : high;
}

// The gait at which the running total of `weights` passes `level`.
CYTOBAYES_INLINE Ints gait_at(const Floats (&weights)[most_gaits], Floats level) {
  const Floats two = weights[0] + weights[1], three = two + weights[2];
  const Floats point = level * (three + weights[3]);
  return -((point > weights[0]) + (point > two) + (point > three));
}

struct Gaits {
  Gait each[most_gaits];

  Gaits(const Wander& wander, const LongRun& long_run) {
    for (std::size_t k = 0; k < most_gaits; ++k) {
      const double last = wander.on_last[k], mean = wander.on_mean[k], follow = long_run.follow[k];
      each[k] = {all(last),          all(mean),          all(long_run.push[k]),
                 all(last * follow), all(mean * follow), all(std::exp(-2 * wander.log_noise[k]))};
    }
  }

  CYTOBAYES_INLINE Gait in_lanes(Ints gait) const {
    const auto own = [&](auto field) { return pick(gait, [&](auto k) { return each[k].*field; }); };
    return {own(&Gait::on_last),       own(&Gait::on_mean),       own(&Gait::push),
            own(&Gait::push_for_last), own(&Gait::push_for_mean), own(&Gait::precision)};
  }
};

// The two parts of the mean velocity.
template <std::size_t axes>
class MeanVelocity {
 public:
  explicit MeanVelocity(const Drift& drift)
      : amplitude_(all(drift.amplitude)),
        offset_(all(-drift.away - drift.carried)),
        carried_(all(drift.carried)),
        own_flow_(
            Arrow<axes>::of([&](auto i) { return all(drift.flow[i] - drift.carried_flow[i]); })),
        carried_flow_(Arrow<axes>::of([&](auto i) { return all(drift.carried_flow[i]); })) {}

  CYTOBAYES_INLINE Arrow<axes> carried(const Arrow<axes>& bearing) const {
    return carried_flow_.plus(carried_, bearing);
  }
  CYTOBAYES_INLINE Arrow<axes> own(const Arrow<axes>& bearing, Floats law) const {
    return own_flow_.plus(fma(amplitude_, law, offset_), bearing);
  }

 private:
  Floats amplitude_, offset_, carried_;
  Arrow<axes> own_flow_, carried_flow_;
};

}  // namespace cytobayes::migration::tracks

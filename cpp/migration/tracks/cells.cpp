#include "migration/tracks/cells.hpp"

#include <stdexcept>

#include "migration/tracks/lanes.hpp"
#include "random/lanes.hpp"

namespace cytobayes::migration::tracks {
namespace {

constexpr std::size_t gait_sweeps = 6;  // for a track's shares to forget where they began

// One vector of simulated cells.
template <std::size_t axes>
struct Walkers {
  random::LaneStreams random;
  Ints gait;
  Memory<axes> memory;
  Recall recall;
};

}  // namespace

Cells::Cells(const Steps& steps, const Wander& wander, const Drift& drift, Law law,
             Vector parameters, double least_noise, random::Key key, int threads)
    : steps_(steps),
      wander_(wander),
      drift_(drift),
      law_(std::move(law)),
      parameters_(std::move(parameters)),
      threads_(threads) {
  const auto found = long_run(wander, steps);
  if (!found) throw std::invalid_argument("this wander's steps grow without limit");
  long_run_ = *found;
  LawValues values;
  values.fill(steps, law_, parameters_, threads);
  const Motion motion{steps, wander_, long_run_, drift_, values, least_noise};
  gaits_.shares = typical_shares(steps, wander);
  for (std::size_t sweep = 0; sweep < gait_sweeps; ++sweep) {
    draw_gaits(motion, Shares(gaits_.shares), random::split(key, sweep), threads, gaits_);
  }
}

void Cells::write_gaits(std::uint8_t* gaits) const {
  for (const Group& group : steps_.groups) {
    for (std::size_t t = 0; t < group.length; ++t) {
      const Tile &minutes = steps_.frames[group.first + t].minutes,
                 &own = gaits_.gaits[group.first + t];
      for (std::size_t lane = 0; lane < group.tracks && minutes.lane[lane] > 0; ++lane) {
        gaits[group.first_step[lane] + t] = static_cast<std::uint8_t>(own.lane[lane]);
      }
    }
  }
}

template <std::size_t axes>
void Cells::simulate_group(std::size_t index, const Geometry& geometry,
                           std::span<const float> starts, double spreading, random::Key key,
                           float* places) const {
  const Group& group = steps_.groups[index];
  const Gaits gaits(wander_, long_run_);
  const MeanVelocity<axes> mean(drift_);
  LawAlongPaths along(law_, parameters_, steps_.interval);
  Tile place[most_axes]{};
  for (std::size_t i = 0; i < group.tracks * axes; ++i) {
    place[i % axes].lane[i / axes] = starts[group.track[i / axes] * axes + i % axes];
  }
  Walkers<axes> all_walkers[tile_width / simd::lanes]{};
  each_vector(group, [&](Lanes lanes) {
    Walkers<axes>& walkers = all_walkers[lanes.first / simd::lanes];
    walkers.random = random::LaneStreams::numbered(key, index * tile_width + lanes.first);
    walkers.gait = simd::truncate(lanes(gaits_.gaits[group.first]));
  });
  for (std::size_t t = 0; t < group.length; ++t) {
    Frame frame = steps_.frames[group.first + t];
    geometry.locate(place, frame);
    const Tile law = along.next(frame.distance, frame.minutes);
    each_vector(group, [&](Lanes lanes) {
      auto& [random, gait, memory, recall] = all_walkers[lanes.first / simd::lanes];
      const Gait own = gaits.in_lanes(gait);
      const auto bearing = Arrow<axes>::load(frame.bearing, lanes);
      const Floats minutes = lanes(frame.minutes);
      const Floats sd =
          minutes > 0 ? 1.0f / simd::sqrt(own.precision * lanes(frame.precision)) : Floats{};
      recall.move_to(frame, lanes);
      Arrow<axes> y;
      for (Floats& part : y.part) part = sd * random.normals().first;
      y = own.recalled(y, memory, recall, +1)
              .plus(own.pushed(recall), mean.own(bearing, lanes(law)));
      memory.add(y, recall.fading);
      auto next =
          Arrow<axes>::load(place, lanes).plus(minutes, y.plus(all(1), mean.carried(bearing)));
      if (spreading > 0) next.part[0] = simd::sqrt(next.dot(next, minutes * all(spreading)));
      for (std::size_t axis = 0; axis < axes; ++axis) lanes.set(place[axis], next.part[axis]);

      const auto& shares = gaits_.shares[index];
      const Floats weights[] = {lanes(shares[0]), lanes(shares[1]), lanes(shares[2]),
                                lanes(shares[3])};
      const Ints drawn = gait_at(weights, random.uniform());
      gait = random.uniform() < all(wander_.refresh) ? drawn : gait;
    });
    for (std::size_t lane = 0; lane < group.tracks && frame.minutes.lane[lane] > 0; ++lane) {
      for (std::size_t axis = 0; axis < axes; ++axis) {
        places[(group.first_step[lane] + t) * axes + axis] = place[axis].lane[lane];
      }
    }
  }
}

void Cells::simulate(const Geometry& geometry, std::span<const float> starts, double spreading,
                     random::Key key, float* places) const {
  parallel::for_each(steps_.runs(), threads_, [&](std::size_t run) {
    const parallel::FastFloats fast;
    for (auto group = steps_.run_starts[run]; group < steps_.run_starts[run + 1]; ++group) {
      with_axes(steps_.axes, [&](auto axes) {
        simulate_group<axes>(group, geometry, starts, spreading, key, places);
      });
    }
  });
}

}  // namespace cytobayes::migration::tracks

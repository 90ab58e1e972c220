// Tracks' steps, laid out so that one vector load takes a step of several tracks.
#pragma once

#include <cstdint>
#include <span>

#include "migration/tracks/model.hpp"
#include "simd/tile.hpp"

namespace cytobayes::migration::tracks {

using simd::Tile;
using simd::tile_width;

// One step of each track of a group. Past a track's end, all but the distance is 0.
struct Frame {
  Tile velocity[most_axes], bearing[most_axes];  // the bearing points to the wound, from the start
  Tile distance, minutes;
  Tile last_weight, mean_weight;  // how much of each memory is left after so many minutes
  Tile fading;                    // this step's weight in the running mean
  Tile precision;                 // relative to a usual step's; 0 if the step is not used
  Tile clear;  // 1 if it starts clear of the field's edge. If not, it tells only of the gaits.
};

// Tracks of about one length, which share the lanes.
struct Group {
  std::size_t first, length;  // its frames
  std::size_t tracks;         // in its first lanes
  std::size_t track[tile_width], first_step[tile_width];
  Tile counted_minutes;
};

// A row for each step, track after track.
struct StepTable {
  std::span<const std::int64_t> lengths;     // (tracks)
  std::span<const float> velocity, bearing;  // (steps, axes)
  std::span<const float> distance, minutes, last_weight, precision, clear;
  // (steps): the least weight of each in the running mean, which learns fast while it knows little
  std::span<const float> least_fading;
};

struct Steps {
  Steps(const StepTable& table, std::size_t axes, double interval);

  std::size_t axes, tracks, count;
  double interval;  // of a usual frame, in minutes
  double horizon;   // how many steps a track has left, on average over its steps
  std::vector<Group> groups;
  std::vector<Frame> frames;

  // Groups are worked on in these runs, and their sums added in order, whatever the threads.
  std::vector<std::size_t> run_starts;
  std::size_t runs() const { return run_starts.size() - 1; }
};

}  // namespace cytobayes::migration::tracks

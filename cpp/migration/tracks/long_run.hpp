// What a wander amounts to in the long run, as cells switch between its gaits.
#pragma once

#include <optional>

#include "migration/tracks/steps.hpp"

namespace cytobayes::migration::tracks {

struct LongRun {
  double diffusivity;  // along one axis

  // A drift tilts each gait's noise as far as that noise moves the cell, which is Einstein's
  // relation, and then by the gait's own response. So a paused cell says little of the drift.
  // Both are for a mean velocity of 1 over the time that cells are watched.
  PerGait push;    // the mean of a step's new part
  PerGait follow;  // the mean velocity, which stands in for a memory that a track still lacks
  PerGait shares;  // of that mean velocity
};

// Nothing if the steps would grow without limit.
std::optional<LongRun> long_run(const Wander& wander, const Steps& steps);

}  // namespace cytobayes::migration::tracks

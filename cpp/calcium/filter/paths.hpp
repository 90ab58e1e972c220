// Forward filtering, backward sampling (FFBS) of calcium and baseline.
#pragma once

#include "calcium/filter/system.hpp"
#include "cytobayes/random.hpp"

namespace cytobayes::calcium {

// Adds one draw of the calcium, its square and the baseline to the tally.
void add_paths(const System& system, const Matrix& traits, random::Key key, Tally& tally);

}  // namespace cytobayes::calcium

// How a split shares out an ensemble's neurons: one at a time, each towards the half whose spikes
// and locations so far predict it better (sequential allocation, Dahl 2003).
#pragma once

#include "calcium/firing/ensembles/latents.hpp"

namespace cytobayes::calcium {

struct Halves {
  Members staying, leaving;
};

// Fills the halves from `whole`, which needs two neurons. Returns the log probability of doing so.
double draw_halves(Chain& chain, const Ensembles& ensembles, Members whole, Halves& halves);

// The log probability that draw_halves gives these, for a fresh choice of anchors and order.
double log_probability_of(Chain& chain, const Ensembles& ensembles, const Halves& halves);

}  // namespace cytobayes::calcium

// The linear Gaussian system that the filter runs over: the traces, given the spikes.
#pragma once

#include "calcium/filter/breaks.hpp"
#include "calcium/model.hpp"

namespace cytobayes::calcium {

struct System {
  const Model& model;
  int threads;
  std::vector<std::vector<Break>> breaks = breaks_by_tile(model);
  Sheet sizes{model.rows(), model.frames()};  // each spike's amplitude before the gain, or 0
};

}  // namespace cytobayes::calcium

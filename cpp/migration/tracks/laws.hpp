// A law of drift, followed along the paths that cells took.
#pragma once

#include "migration/tracks/steps.hpp"

namespace cytobayes::migration::tracks {

// Takes a group's tracks through their steps, in order.
class LawAlongPaths {
 public:
  LawAlongPaths(const Law& law, const Vector& parameters, double interval);

  // The law's value in a step that starts at these distances: R, or a drift towards the wound.
  Tile next(const Tile& distance, const Tile& minutes);

 private:
  Tile receptors(const Tile& distance, const Tile& minutes);
  Tile custom(const Tile& distance, const Tile& minutes);

  const Law& law_;
  const Vector& values_;
  float interval_;
  std::vector<float> parameters_, states_, moved_;  // (each of them, law_stride)
};

// A law's value in every step.
struct LawValues {
  std::vector<Tile> by_frame;
  double mean = 0;  // over the time that counts

  void fill(const Steps& steps, const Law& law, const Vector& parameters, int threads);
};

}  // namespace cytobayes::migration::tracks

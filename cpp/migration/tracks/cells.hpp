// The tracked cells under one draw of the posterior: their gaits, and new tracks like theirs.
#pragma once

#include "migration/tracks/gaits.hpp"
#include "migration/tracks/geometry.hpp"

namespace cytobayes::migration::tracks {

class Cells {
 public:
  // Draws each track's shares and gaits. Every step must count, and the steps must outlive this.
  Cells(const Steps& steps, const Wander& wander, const Drift& drift, Law law, Vector parameters,
        double least_noise, random::Key key, int threads);

  const Steps& steps() const { return steps_; }

  // Of each step, in the order of the StepTable.
  void write_gaits(std::uint8_t* gaits) const;

  // Where each step of a new track ends, (steps, axes), from `starts`, (tracks, axes). A cell keeps
  // its shares and its first gait. If the one axis is the distance from a point, unseen moves
  // across it add `spreading` to its square in each minute.
  void simulate(const Geometry& geometry, std::span<const float> starts, double spreading,
                random::Key key, float* places) const;

 private:
  template <std::size_t axes>
  void simulate_group(std::size_t index, const Geometry& geometry, std::span<const float> starts,
                      double spreading, random::Key key, float* places) const;

  const Steps& steps_;
  Wander wander_;
  LongRun long_run_;
  Drift drift_;
  Law law_;
  Vector parameters_;
  int threads_;
  GaitDraw gaits_;
};

}  // namespace cytobayes::migration::tracks

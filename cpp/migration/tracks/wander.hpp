// The steps of the sweep that move the wander, given the gaits. Each proposes from what would be
// its conditional if the drift's push stayed as it is, and the exact density judges it.
#pragma once

#include "migration/tracks/gaits.hpp"

namespace cytobayes::migration::tracks {

// A start whose gaits span the speeds in the data, within the prior of the diffusivity.
Wander first_wander(const Model& model, const Steps& steps, double speed, random::Stream& random);

enum class Moves {
  greedy,    // early in the warm-up, every stable proposal is taken
  informed,  // about the conditional's own centre
  local,     // a random walk, for where the push or a prior moves that centre
  level      // the same, keeping the diffusivity, for a prior that holds it tightly
};

class WanderSteps {
 public:
  WanderSteps(const Model& model, const Steps& steps, const GaitDraw& draw, const Wander& wander,
              random::Stream& random, Moves moves);

  bool accept_occupancy(const PerGait& occupancy);
  void update_refresh();
  void update_concentrations(const PerGait& log_shares);
  void update_memories();
  void update_noises();
  void update_responses();

  const Wander& wander() const { return now_.wander; }
  const LongRun& long_run() const { return now_.long_run; }

 private:
  struct Point {
    Wander wander;
    LongRun long_run;
    double log_density;
  };

  Point assess(Wander wander, bool keep_diffusivity) const;
  double squared_error(const Point& point, std::size_t gait) const;
  std::array<double, 2> refresh_counts() const;  // the parameters of its Beta conditional
  bool accept(const Point& proposed, double log_proposal_ratio = 0);

  // Moves the wander by apply(wander, distance), with the distance drawn from move_from(point).
  void step(auto&& move_from, auto&& apply);

  const Model& model_;
  const Steps& steps_;
  const GaitDraw& draw_;
  random::Stream& random_;
  Moves moves_;
  Point now_;
};

}  // namespace cytobayes::migration::tracks

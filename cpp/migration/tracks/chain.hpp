// One Markov chain over the hypotheses, the drift and the wander of tracked cells.
#pragma once

#include "migration/tracks/choice.hpp"
#include "migration/tracks/wander.hpp"

namespace cytobayes::migration::tracks {

// What a sweep leaves for the results.
struct Draw {
  Wander wander;
  double diffusivity;
  double variance;        // of the velocity about its mean, along one axis
  PerGait steps, speeds;  // the steps in each gait, and their root mean square
  std::vector<Candidate> candidates;
  std::vector<Vector> parameters;  // of each candidate's law
};

class Chain {
 public:
  // `speed` is the steps' root mean square. The steps must outlive the chain.
  Chain(const Steps& steps, Model model, double speed, random::Key key, int threads);
  Chain(const Chain&) = delete;

  // Its random numbers depend on its number alone. Up to `warmup`, proposals adapt.
  void sweep(std::size_t warmup);
  std::size_t sweeps() const { return sweeps_; }
  Draw draw() const;

  void set(const Wander& wander, Shares shares, std::size_t hypothesis, const Vector& scores,
           const Drift& drift);
  const Steps& steps() const { return steps_; }
  const Wander& wander() const { return now_.wander; }
  const Shares& shares() const { return now_.shares; }
  const Choice& choice() const { return choice_; }
  double log_likelihood() const { return score(now_); }

 private:
  // All of the state but the drift and the gaits.
  struct Walk {
    Wander wander;
    LongRun long_run;
    Shares shares;
    ShareSums share_sums;
  };

  Walk walk_from(const Wander& wander, Shares shares) const;
  Walk first_walk(random::Stream& random) const;
  Motion motion(const Walk& walk) const;
  double score(const Walk& walk) const;  // its log likelihood
  Moves moves(std::size_t age, std::size_t warmup) const;
  void advance(Walk& walk, std::size_t age, std::size_t warmup, random::Stream& random);
  void challenge(std::size_t warmup, random::Stream& random);

  const Steps& steps_;
  Model model_;
  double speed_;
  random::Key key_;
  int threads_;
  std::size_t sweeps_ = 0;
  Walk now_, rival_;
  double rival_lead_ = 0;  // in log likelihood, summed over the sweeps that judge it
  GaitDraw gaits_;
  Choice choice_;
};

}  // namespace cytobayes::migration::tracks

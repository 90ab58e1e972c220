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
  const Wander& wander() const { return wander_; }
  const Shares& shares() const { return shares_; }
  const Choice& choice() const { return choice_; }
  double log_likelihood() const { return tracks::log_likelihood(motion(), shares_); }

 private:
  Motion motion() const;
  Moves moves(std::size_t warmup) const;

  const Steps& steps_;
  Model model_;
  random::Key key_;
  int threads_;
  std::size_t sweeps_ = 0;
  Wander wander_;
  LongRun long_run_;
  Shares shares_;
  ShareSums share_sums_;
  GaitDraw gaits_;
  Choice choice_;
};

}  // namespace cytobayes::migration::tracks

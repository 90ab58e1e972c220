// The step that draws the hypothesis and all of its drift at once, given the gaits.
//
// Every hypothesis gets a few candidates, of which the chain's present state is one, and one is
// picked by importance weight. That is exact for any proposals (Andrieu, Doucet and Holenstein
// 2010), and the weights give each hypothesis a chance and a draw in every sweep.
#pragma once

#include "migration/tracks/law_search.hpp"
#include "migration/tracks/speeds.hpp"

namespace cytobayes::migration::tracks {

struct Candidate {
  double chance = 0;  // of its hypothesis, given the gaits
  Vector scores;      // of the law's free parameters
  Drift drift;
  double towards = 0;     // the mean drift towards the wound
  std::size_t place = 0;  // which of its family's two sets of scores it has
};

class Choice {
 public:
  Choice(const Model& model, const Steps& steps, int threads);

  // Takes up a state.
  void set(std::size_t hypothesis, const Vector& scores, const Drift& drift);

  void update(const Wander& wander, const LongRun& long_run, const std::vector<Tile>& gaits,
              random::Stream& random);

  // In the warm-up, `done` of the way through: every law's walk moves on, as if it were the true
  // one.
  void explore(const Wander& wander, const LongRun& long_run, const std::vector<Tile>& gaits,
               random::Stream& random, double done);
  void settle();

  std::size_t hypothesis() const { return hypothesis_; }
  const Candidate& present() const { return candidates_[hypothesis_]; }
  const std::vector<Candidate>& candidates() const { return candidates_; }
  const LawValues& law() const { return laws_[family()].values[present().place]; }
  Vector parameters(std::size_t hypothesis) const;

 private:
  struct LawPair {
    LawSearch search;
    std::array<Vector, 2> scores;
    std::array<LawValues, 2> values;
    std::array<double, 2> log_weights{};   // of prior over proposal
    std::array<double, 2> log_evidence{};  // summed over the hypotheses that use the law
    std::size_t walker = 0;
  };

  std::size_t family() const { return model_.hypotheses[hypothesis_].family; }
  void fill(std::size_t family, std::size_t place, Vector scores);
  void weigh(std::size_t family, const Regression& regression, bool holds_state,
             random::Stream& random);
  void pick(random::Stream& random);

  const Model& model_;
  const Steps& steps_;
  int threads_;
  std::vector<LawPair> laws_;
  std::vector<Candidate> candidates_;
  Vector log_evidence_;  // (hypotheses)
  std::size_t hypothesis_ = 0;
};

}  // namespace cytobayes::migration::tracks

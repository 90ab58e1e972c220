// One Markov chain, as the bindings see it.
#pragma once

#include <memory>
#include <string>

#include "calcium/firing/choice.hpp"
#include "calcium/model.hpp"

namespace cytobayes::calcium {

struct Chain;
struct Step;

struct Schedule {
  std::size_t warmup, thinning;  // in sweeps
};

class Sampler {
 public:
  Sampler(Model model, State state, FiringStates firing_states, std::uint64_t seed,
          const std::vector<std::uint64_t>& path, int threads);
  ~Sampler();

  // Sweeps until the state has made `until`, or for about `seconds`. A sweep's random numbers
  // depend on its number alone, so it does not matter where a run is cut.
  void run(Schedule schedule, std::size_t until, double seconds);

  // Makes the named steps once, with no tuning, and counts that as a sweep.
  void update(const std::vector<std::string>& steps);
  static std::vector<std::string> step_names(const Settings& settings);

  Vector log_likelihoods();
  Matrix label_log_weights() const;
  void add_paths();

  const State& state() const;
  const FiringStates& firing_states() const { return firing_states_; }
  const Tally& tally() const { return tally_; }
  void resume_tally(Tally tally);

 private:
  void begin_sweep();
  void draw_paths();
  void record_draw();

  std::unique_ptr<Chain> chain_;
  FiringStates firing_states_;
  std::unique_ptr<FiringPrior> firing_;
  std::vector<Step> sweep_;
  Tally tally_;
};

}  // namespace cytobayes::calcium

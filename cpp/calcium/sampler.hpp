// One Markov chain, as the bindings see it.
#pragma once

#include <memory>
#include <string>

#include "calcium/model.hpp"

namespace cytobayes::calcium {

struct Chain;

struct Schedule {
  std::size_t warmup, thinning;  // in sweeps
};

class Sampler {
 public:
  Sampler(Model model, State state, std::uint64_t seed, const std::vector<std::uint64_t>& path,
          int threads);
  ~Sampler();

  // Sweeps until the state has made `until`, or for about `seconds`. A sweep's random numbers
  // depend on its number alone, so it does not matter where a run is cut.
  void run(Schedule schedule, std::size_t until, double seconds);

  // Makes the named steps once, with no tuning, and counts that as a sweep.
  void update(const std::vector<std::string>& steps);
  static std::vector<std::string> step_names(bool with_ensembles);

  Vector log_likelihoods();
  Matrix label_log_weights() const;
  void add_paths();

  const State& state() const;
  const Tally& tally() const { return tally_; }
  void resume_tally(Tally tally);

 private:
  void begin_sweep();
  void record_draw();

  std::unique_ptr<Chain> chain_;
  Tally tally_;
};

}  // namespace cytobayes::calcium

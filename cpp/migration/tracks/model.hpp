// The model of tracked cells, as plain data. docs/track-model.md has the equations.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "abc/prior.hpp"
#include "migration/model.hpp"

namespace cytobayes::migration::tracks {

inline constexpr std::size_t most_gaits = 4, most_axes = 3;
inline constexpr double mean_fading = 0.125;  // the running mean's weight on one usual frame

using Vector = std::vector<double>;
using PerGait = std::array<double, most_gaits>;
using PerAxis = std::array<double, most_axes>;

// How cells move, apart from their drift.
struct Wander {
  PerGait on_last{}, on_mean{};  // the slopes on the last step, and on the running mean
  PerGait log_noise{};           // of a step's new part, in distance per unit time
  PerGait log_response{};        // to the drift, beyond what the gait's diffusivity would give
  PerGait concentration{};       // of the Dirichlet prior of a track's shares of the gaits
  PerGait occupancy{};           // those shares, averaged over the time that counts
  double refresh = 0;            // the chance, at each step, that the gait is drawn afresh
};

// The mean velocity is (amplitude * law - away) towards the wound, plus the flow. A part of it
// carries all gaits alike, and each gait follows the rest in proportion to its own diffusivity.
struct Drift {
  double amplitude = 0, away = 0, carried = 0;
  PerAxis flow{}, carried_flow{};
};

// A law of drift. With no function, it is R in eq. 7, of the depletion and the field's range.
struct Family {
  Law law;
  std::vector<abc::Prior> priors;  // of each of its parameters
};

// One of the models that are compared.
struct Hypothesis {
  std::size_t family;
  abc::Prior amplitude, away;
  PerAxis flow_sd;           // 0 where there is no flow
  bool flow_may_be_carried;  // with even odds, the flow carries all gaits alike and has no other
                             // part
  bool compared;             // if not, it is weighed and drawn in every sweep, but never taken up

  bool uses_law() const { return !amplitude.fixed() || amplitude.knots[0] != 0; }
};

struct Model {
  bool brownian = false;   // one gait, with no memory
  double carried_sd = 1;   // of the prior of what carries all gaits
  double least_noise = 0;  // added to every step's error, or exact repeats would have no bound
  double least_seen = 0;   // of the mean velocity; see log_seen. At 0, the model is generative.
  abc::Prior diffusivity;
  bool tight = false;  // whether that prior may be narrower than the likelihood
  std::vector<Family> families;
  std::vector<Hypothesis> hypotheses;

  std::size_t gaits() const { return brownian ? 1 : most_gaits; }
};

}  // namespace cytobayes::migration::tracks

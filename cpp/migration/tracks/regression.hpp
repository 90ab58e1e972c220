// Given the gaits and a law's parameters, the steps are a Gaussian regression on all of a Drift.
#pragma once

#include <span>

#include "migration/tracks/gaits.hpp"

namespace cytobayes::migration::tracks {

// The weighted products of the response and the regressors. One pass serves two sets of the law's
// parameters, so there are two amplitudes.
struct Regression {
  enum Term : std::size_t {
    kResponse,
    kAmplitude,
    kAway = kAmplitude + 2,
    kCarried,
    kFlow,
    kCarriedFlow = kFlow + most_axes,
    kTerms = kCarriedFlow + most_axes
  };
  double products[kTerms][kTerms]{};
};

Regression regress(const Steps& steps, const Wander& wander, const LongRun& long_run,
                   const std::vector<Tile>& gaits, std::span<const LawValues, 2> laws, int threads);

// A regression with all that has a normal prior integrated out: the flow, and what is carried.
class Marginal {
 public:
  Marginal(const Regression& regression, double carried_sd, const PerAxis& flow_sd,
           bool only_carried);

  double at(std::size_t first, std::size_t second) const {
    return reduced_.products[first][second];
  }
  double log_likelihood(std::size_t law, double amplitude, double away) const;

  // With the rest drawn from its conditional.
  Drift complete(std::size_t law, double amplitude, double away, random::Stream& random) const;

 private:
  Regression reduced_;  // a row that was integrated out is as it was at that time
  std::array<double, Regression::kTerms> precisions_{};  // 0 for a term that is fixed at 0
  std::array<bool, most_axes> tied_{};                   // whether the flow is just what is carried
  double log_occam_ = 0;
};

}  // namespace cytobayes::migration::tracks

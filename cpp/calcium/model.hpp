// The model and the state of a chain, as plain data. docs/calcium-model.md has the equations.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "calcium/sheet.hpp"
#include "linalg/vector.hpp"
#include "random/densities.hpp"

namespace cytobayes::calcium {

using linalg::Matrix, linalg::Vector;
using random::Normal;
using Labels = std::vector<std::int32_t>;

// A neuron's own parameters, held as logarithms. Times are in frames, and the gain, the state noise
// and the drift are in units of the neuron's noise.
enum Trait : std::size_t { kNoise, kGain, kDecay, kRise, kStateNoise, kDrift, kTraits };

// What the ensembles share. All but the level are held as logarithms.
enum Hyper : std::size_t { kLevel, kCommonSd, kOwnSd, kLength, kSpatialSd, kHypers };

// Without ensembles, a neuron's own chances in each frame of a pause: of a spike, and of a burst.
enum Rate : std::size_t { kInPause, kStart, kRates };

inline constexpr double least_rate = 1e-7;  // so that floats can hold its complement
inline constexpr std::size_t most_amplitudes = 32;

struct Model {
  Sheet traces;            // NaN where a frame is missing
  std::size_t pieces = 1;  // rows for each neuron, whose trace may be cut up to fill the lanes
  double start_sd = 0;     // of the calcium at a row's first frame, in units of the noise
  double baseline_sd = 0;  // likewise
  Matrix breaks;  // (count, 4): a row, a frame, and the s.d. of a jump in each of those two
  std::vector<Normal> centre_priors, spread_priors;  // (traits): of the mean and log s.d.
  double amplitude_shape = 0;                        // of the Gamma base, whose mean is 1
  double concentration = 0;                          // of the Dirichlet process

  std::size_t most_ensembles = 0;    // with none, each neuron has bursts of its own
  double in_burst = 0, stop = 0;     // the chances in a burst: of a spike, and of its end
  Matrix rate_priors;                // (rates, 2): the parameters of their Beta priors
  std::vector<Normal> hyper_priors;  // (hypers)
  std::size_t smoothness = 0;        // the order of the curves' autoregression
  Normal stick_prior;                // of a stick's mean over the field of view
  Matrix basis;                      // (neurons, rank): proximity = basis basis'

  std::size_t neurons() const { return traces.rows() / pieces; }
  std::size_t frames() const { return traces.frames(); }
  bool has_ensembles() const { return most_ensembles > 0; }

  void visit(auto&& field) {
    field("traces", traces), field("pieces", pieces), field("start_sd", start_sd);
    field("baseline_sd", baseline_sd), field("breaks", breaks);
    field("centre_priors", centre_priors);
    field("spread_priors", spread_priors), field("amplitude_shape", amplitude_shape);
    field("concentration", concentration), field("most_ensembles", most_ensembles);
    field("in_burst", in_burst), field("stop", stop), field("rate_priors", rate_priors);
    field("hyper_priors", hyper_priors), field("smoothness", smoothness);
    field("stick_prior", stick_prior), field("basis", basis);
  }
};

struct Spike {
  std::int32_t frame, atom;
};
using SpikeTrains = std::vector<std::vector<Spike>>;  // (rows), each in order of time

struct State {
  std::size_t sweep = 0;
  SpikeTrains spikes;
  Matrix traits;               // (traits, neurons)
  Vector centres, spreads;     // (traits): their mean and log s.d. over neurons
  Vector amplitudes, weights;  // (atoms) of the Dirichlet process
  Matrix rates;                // (rates, neurons), without ensembles
  Sheet bursts;                // 1 in a burst and 0 in a pause, likewise
  Labels labels;               // (neurons): each one's stick. The last stick is never empty.
  Matrix sticks;               // (sticks, 1 + rank): whitened mean, and weights on the basis
  Matrix curves;               // (sticks, frames). An empty stick's curve is never read.
  Vector common;               // (frames): the curves' mean
  Vector hypers;               // (hypers)
  Vector steps;                // of the random walks, tuned during warm-up

  void visit(auto&& field) {
    field("sweep", sweep), field("spikes", spikes), field("traits", traits);
    field("centres", centres), field("spreads", spreads), field("amplitudes", amplitudes);
    field("weights", weights), field("rates", rates), field("bursts", bursts);
    field("labels", labels);
    field("sticks", sticks), field("curves", curves), field("common", common);
    field("hypers", hypers), field("steps", steps);
  }
};

// What a chain has seen since its warm-up.
struct Tally {
  std::size_t scans = 0;
  Sheet spikes, activity;                              // sums over full scans
  Sheet calcium, calcium_square, baseline;             // sums over draws
  Matrix traits;                                       // (traits, neurons), summed over draws
  Matrix monitors;                                     // (draws, monitors)
  std::vector<std::vector<float>> neurons, stretches;  // (draws, more local monitors)
  std::vector<Labels> labels;                          // (draws, neurons)

  std::array<Sheet*, 5> sheets() {
    return {&spikes, &activity, &calcium, &calcium_square, &baseline};
  }

  void visit(auto&& field) {
    field("spikes", spikes), field("activity", activity), field("calcium", calcium);
    field("calcium_square", calcium_square), field("baseline", baseline), field("traits", traits);
    field("scans", scans), field("monitors", monitors), field("neurons", neurons);
    field("stretches", stretches), field("labels", labels);
  }
};

// Throws std::invalid_argument unless the state's shapes and indices suit the model.
void check(const Model& model, const State& state);

}  // namespace cytobayes::calcium

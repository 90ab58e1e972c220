// The model and the state of a chain, as plain data, but for the prior on firing, which has its
// own. docs/calcium-model.md has the equations.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "calcium/settings.hpp"
#include "calcium/sheet.hpp"

namespace cytobayes::calcium {

using Labels = std::vector<std::int32_t>;

// A neuron's own parameters, held as logarithms. Times are in frames, and the gain, the state noise
// and the drift are in units of the neuron's noise.
enum Trait : std::size_t { kNoise, kGain, kDecay, kRise, kStateNoise, kDrift, kTraits };

inline constexpr std::size_t most_amplitudes = 32;

struct Model {
  Sheet traces;  // NaN where a frame is missing
  Settings settings;

  std::size_t pieces = settings.count("pieces");
  double start_sd = settings.number("start_sd");
  double baseline_sd = settings.number("baseline_sd");
  Matrix breaks = settings.matrix("breaks");
  std::vector<Normal> centre_priors = settings.normals("centre_priors");
  std::vector<Normal> spread_priors = settings.normals("spread_priors");
  double amplitude_shape = settings.number("amplitude_shape");
  double concentration = settings.number("concentration");

  std::size_t rows() const { return traces.rows(); }  // `pieces` of them for each neuron
  std::size_t neurons() const { return rows() / pieces; }
  std::size_t frames() const { return traces.frames(); }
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
  Vector steps;                // of the random walks, tuned during warm-up

  void visit(auto&& field) {
    field("sweep", sweep);
    field("spikes", spikes);
    field("traits", traits);
    field("centres", centres);
    field("spreads", spreads);
    field("amplitudes", amplitudes);
    field("weights", weights);
    field("steps", steps);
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
    field("spikes", spikes);
    field("activity", activity);
    field("calcium", calcium);
    field("calcium_square", calcium_square);
    field("baseline", baseline);
    field("traits", traits);
    field("scans", scans);
    field("monitors", monitors);
    field("neurons", neurons);
    field("stretches", stretches);
    field("labels", labels);
  }
};

// Throws std::invalid_argument unless the state's shapes and indices suit the model.
void check(const Model& model, const State& state);

// For such checks.
void require(bool holds, const char* message);
bool has_shape(const Matrix& matrix, std::size_t rows, std::size_t columns);

}  // namespace cytobayes::calcium

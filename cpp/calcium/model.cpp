#include "calcium/model.hpp"

#include <algorithm>
#include <stdexcept>

namespace cytobayes::calcium {
namespace {

bool within(std::int32_t index, std::size_t size) {
  return index >= 0 && static_cast<std::size_t>(index) < size;
}

}  // namespace

void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

bool has_shape(const Matrix& matrix, std::size_t rows, std::size_t columns) {
  return matrix.size() == rows &&
         std::ranges::all_of(matrix, [&](const Vector& row) { return row.size() == columns; });
}

void check(const Model& model, const State& state) {
  const std::size_t rows = model.rows(), atoms = state.amplitudes.size();
  require(rows > 0 && model.frames() > 0, "traces must have a row and a frame");
  require(model.pieces > 0 && rows % model.pieces == 0, "pieces must divide the rows of traces");
  require(model.centre_priors.size() == kTraits && model.spread_priors.size() == kTraits &&
              state.centres.size() == kTraits && state.spreads.size() == kTraits,
          "centres, spreads and their priors must have 6 entries");
  require(model.amplitude_shape > 0 && model.concentration > 0,
          "amplitude_shape and concentration must be positive");
  for (const Vector& entry : model.breaks) {
    require(entry.size() == 4 && entry[0] >= 0 && entry[0] < static_cast<double>(rows) &&
                entry[1] >= 1 && entry[1] < static_cast<double>(model.frames()),
            "breaks must be (count, 4), each with a row of traces and a frame after the first");
  }
  require(has_shape(state.traits, kTraits, model.neurons()), "traits must be (6, neurons)");
  require(atoms > 0 && atoms <= most_amplitudes && state.weights.size() == atoms,
          "amplitudes and weights must have the same length, from 1 to 32");
  require(state.spikes.size() == rows, "spikes must have the shape of traces");
  for (const auto& train : state.spikes) {
    for (const Spike spike : train) {
      require(within(spike.frame, model.frames()) && within(spike.atom, atoms),
              "spikes must have the shape of traces, and index the amplitudes");
    }
  }
}

}  // namespace cytobayes::calcium

#include "calcium/chain.hpp"

#include <algorithm>
#include <utility>

namespace cytobayes::calcium {

namespace {

// A sweep has a dozen parallel regions, and each must be long enough to repay waking a thread.
int useful_threads(const Model& model, int offered) {
  constexpr std::size_t values_per_thread = 100'000;
  const std::size_t useful = model.rows() * model.frames() / values_per_thread;
  return static_cast<int>(std::clamp<std::size_t>(useful, 1, std::max(offered, 1)));
}

State checked(const Model& model, State state) {
  check(model, state);
  return state;
}

}  // namespace

Chain::Chain(Model from_model, State from_state, random::Key from_key, int on_threads)
    : model(std::move(from_model)),
      state(checked(model, std::move(from_state))),
      key(from_key),
      stream(key),
      system{model, useful_threads(model, on_threads)} {
  state.steps.resize((kOwn + model.neurons()) * kTraits, 0.1);
  write_sizes();
}

Vector Chain::atom_counts() const {
  Vector counts(state.amplitudes.size());
  for (const auto& train : state.spikes) {
    for (const Spike spike : train) ++counts[spike.atom];
  }
  return counts;
}

void Chain::write_sizes() {
  sums.clear();
  for (std::size_t row = 0; row < state.spikes.size(); ++row) {
    for (const Spike spike : state.spikes[row]) {
      system.sizes.at(row, spike.frame) = static_cast<float>(state.amplitudes[spike.atom]);
    }
  }
}

const std::vector<FilterSums>& Chain::current_sums() {
  if (sums.empty()) sums = filter_sums(system, state.traits);
  return sums;
}

}  // namespace cytobayes::calcium

#include "calcium/chain.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "random/lanes.hpp"

namespace cytobayes::calcium {

namespace {

// A sweep has a dozen parallel regions, and each must be long enough to repay waking a thread.
int useful_threads(const Model& model, int offered) {
  constexpr std::size_t values_per_thread = 100'000;
  const std::size_t useful = model.traces.rows() * model.frames() / values_per_thread;
  return static_cast<int>(std::clamp<std::size_t>(useful, 1, std::max(offered, 1)));
}

}  // namespace

Chain::Chain(Model from_model, State from_state, random::Key from_key, int on_threads)
    : model(std::move(from_model)),
      state(std::move(from_state)),
      key(from_key),
      threads(useful_threads(model, on_threads)),
      random(key),
      sizes(model.traces.rows(), model.frames()) {
  check(model, state);
  breaks = breaks_by_tile(model);
  state.steps.resize((kOwn + model.neurons()) * kTraits, 0.1);
  write_sizes();
}

std::size_t Chain::pick(const Vector& weights) {
  double left = random.uniform() * std::accumulate(weights.begin(), weights.end(), 0.0);
  std::size_t chosen = 0;
  for (std::size_t index = 0; index < weights.size() && left > 0; ++index) {
    if (weights[index] > 0) chosen = index, left -= weights[index];
  }
  return chosen;
}

Vector Chain::normals(std::size_t count) {
  const random::Key stream = random.bits();
  Vector drawn(padded(count) + tile_width);
  for (std::size_t first = 0; first < tile_width; first += simd::lanes) {
    auto source = random::LaneStreams::numbered(stream, first);
    for (std::size_t i = first; i < count; i += 2 * tile_width) {
      const simd::Pair pair = source.normals();
      for (std::size_t lane = 0; lane < simd::lanes; ++lane) {
        drawn[i + lane] = pair.first[lane], drawn[i + tile_width + lane] = pair.second[lane];
      }
    }
  }
  drawn.resize(count);
  return drawn;
}

// Marsaglia and Tsang (2000).
double Chain::gamma(double shape) {
  if (shape < 1) {
    const double boost = std::pow(random.uniform(), 1 / shape);
    return std::max(gamma(shape + 1) * boost, 1e-300);
  }
  const double centre = shape - 1.0 / 3;
  while (true) {
    const double z = random.normal(), root = 1 + z / std::sqrt(9 * centre);
    if (root <= 0) continue;
    const double cube = root * root * root;
    const bool refused =
        std::log(random.uniform()) > z * z / 2 + centre * (1 - cube + std::log(cube));
    if (!refused) return centre * cube;
  }
}

double Chain::beta(double first, double second) {
  const double part = gamma(first);
  return part / (part + gamma(second));
}

Vector Chain::atom_counts() const {
  Vector counts(state.amplitudes.size());
  for (const auto& train : state.spikes) {
    for (const Spike spike : train) ++counts[spike.atom];
  }
  return counts;
}

void Chain::write_sizes() {
  fits.clear();
  for (std::size_t row = 0; row < state.spikes.size(); ++row) {
    for (const Spike spike : state.spikes[row]) {
      sizes.at(row, spike.frame) = static_cast<float>(state.amplitudes[spike.atom]);
    }
  }
}

const std::vector<Fit>& Chain::current_fits() {
  if (fits.empty()) fits = filter(*this, state.traits);
  return fits;
}

}  // namespace cytobayes::calcium

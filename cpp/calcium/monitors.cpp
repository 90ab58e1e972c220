#include "calcium/monitors.hpp"

#include <algorithm>
#include <numeric>

namespace cytobayes::calcium {

namespace {

constexpr std::size_t most_monitored = 128, stretch_frames = 300;

double mean_of(const Vector& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace

Vector monitors(Chain& chain, const FiringPrior& firing) {
  const State& state = chain.state;
  double spikes = 0;
  for (const auto& train : state.spikes) spikes += static_cast<double>(train.size());
  Vector values{total(chain.current_sums()).log_likelihood(), spikes};
  for (const Trait trait : {kNoise, kDecay, kRise, kStateNoise, kDrift})
    values.push_back(mean_of(state.traits[trait]));
  for (const double value : firing.monitors()) values.push_back(value);
  return values;
}

std::vector<float> neuron_monitors(const State& state) {
  const std::size_t neurons = state.traits[kNoise].size();
  std::vector<float> values;
  for (std::size_t i = 0; i < neurons; i += (neurons + most_monitored - 1) / most_monitored) {
    for (const Trait trait : {kNoise, kDecay})
      values.push_back(static_cast<float>(state.traits[trait][i]));
  }
  return values;
}

std::vector<float> stretch_monitors(const State& state, std::size_t frames) {
  const std::size_t rows = state.spikes.size(),
                    parts = std::max<std::size_t>(frames / stretch_frames, 1);
  std::vector<float> counts(std::min(rows * parts, most_monitored));
  for (std::size_t index = 0; index < counts.size(); ++index) {
    const auto& train = state.spikes[index * rows / counts.size()];
    const auto start_of = [&](std::size_t part) {
      return std::ranges::lower_bound(train, static_cast<int>(part * frames / parts), {},
                                      &Spike::frame);
    };
    counts[index] = static_cast<float>(start_of(index % parts + 1) - start_of(index % parts));
  }
  return counts;
}

}  // namespace cytobayes::calcium

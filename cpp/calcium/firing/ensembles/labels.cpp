// Each neuron's stick, given the curves and the sticks. Empty sticks get a curve from the prior,
// and a few more are drawn from the prior to follow the last, so that there is no truncation.
#include <algorithm>
#include <numeric>

#include "calcium/firing/ensembles/latents.hpp"

namespace cytobayes::calcium {
namespace {

// The number of sticks on offer is an auxiliary variable, uniform on the last occupied one's number
// plus 0 to this many. Given it, the last occupied one must stay within that reach.
constexpr std::size_t most_spare = 3;

// The sum of a table's entries at a neuron's spikes.
double sum_at(const Padded& table, const std::vector<Spike>& train) {
  float even = 0, odd = 0;
  std::size_t next = 0;
  for (; next + 1 < train.size(); next += 2) {
    even += table[train[next].frame];
    odd += table[train[next + 1].frame];
  }
  return static_cast<double>(even) + odd + (next < train.size() ? table[train[next].frame] : 0);
}

}  // namespace

Matrix label_log_weights(const Chain& chain, const Ensembles& ensembles) {
  const EnsembleState& state = ensembles.state;
  const Sticks sticks(ensembles);
  Matrix logs(state.sticks.size(), Vector(state.labels.size()));
  Vector passed(state.labels.size());
  for (std::size_t k = 0; k < logs.size(); ++k) {
    const LogProbits stopping(sticks.probits(state.sticks[k])), firing(state.curves[k]);
    const Padded odds = firing.log_odds();
    const double silent =
        std::accumulate(firing.no.data(), firing.no.data() + chain.model.frames(), 0.0);
    for (std::size_t i = 0; i < passed.size(); ++i) {
      logs[k][i] = passed[i] + stopping.yes[i] + silent + sum_at(odds, chain.state.spikes[i]);
      passed[i] += stopping.no[i];
    }
  }
  return logs;
}

void update_labels(Chain& chain, Ensembles& ensembles) {
  EnsembleState& state = ensembles.state;
  const std::size_t offered =
      state.sticks.size() + random::index_below(chain.stream, most_spare + 1);
  const std::size_t sticks = std::min(offered, ensembles.most_ensembles);
  const std::size_t anchored = offered > most_spare ? offered - most_spare - 1 : 0;
  std::vector<std::size_t> sizes(sticks);
  for (const auto label : state.labels) ++sizes[label];
  while (state.sticks.size() < sticks)
    state.sticks.push_back(random::normals(chain.stream, state.sticks[0].size()));
  state.curves.resize(sticks);
  const Autoregression process = own_process(ensembles, state.hypers);
  for (std::size_t k = 0; k < sticks; ++k) {
    if (sizes[k] == 0)
      state.curves[k] =
          process.colour(random::normals(chain.stream, state.common.size()), state.common);
  }

  const Matrix logs = label_log_weights(chain, ensembles);
  Vector weights(sticks);
  for (std::size_t i = 0; i < state.labels.size(); ++i) {
    --sizes[state.labels[i]];
    const bool others_anchor =
        std::any_of(&sizes[anchored], sizes.data() + sticks, std::identity{});
    const std::size_t first = others_anchor ? 0 : anchored;
    double peak = logs[first][i];
    for (std::size_t k = first; k < sticks; ++k) peak = std::max(peak, logs[k][i]);
    for (std::size_t k = 0; k < sticks; ++k) {
      weights[k] = k < first || logs[k][i] < peak - 30 ? 0 : std::exp(logs[k][i] - peak);
    }
    state.labels[i] = static_cast<std::int32_t>(random::categorical(chain.stream, weights));
    ++sizes[state.labels[i]];
  }
  const std::size_t used = std::ranges::max(state.labels) + 1;
  state.sticks.resize(used);
  state.curves.resize(used);
}

}  // namespace cytobayes::calcium

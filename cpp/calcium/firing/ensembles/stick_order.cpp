// The order of the sticks, which the prior cares about and the spikes do not.
#include <algorithm>
#include <utility>

#include "calcium/firing/ensembles/latents.hpp"

namespace cytobayes::calcium {
namespace {

void swap_neighbours(Chain& chain, Ensembles& ensembles, const Sticks& sticks) {
  EnsembleState& state = ensembles.state;
  if (state.sticks.size() < 2) return;
  const auto first = static_cast<int>(random::index_below(chain.stream, state.sticks.size() - 1)),
             second = first + 1;
  Labels labels = state.labels;
  for (auto& label : labels) label = label == first ? second : label == second ? first : label;
  if (std::ranges::max(labels) != std::ranges::max(state.labels)) return;

  double log_ratio = 0;
  const auto carry = [&](int from, int to) {
    const WeightedDraw before =
        WeightedDraw::at({sticks, stick_counts(state.labels, from)}, state.sticks[from]);
    const WeightedDraw after =
        WeightedDraw::from_white({sticks, stick_counts(labels, to)}, before.white);
    log_ratio += after.log_weight - before.log_weight;
    return after.value;
  };
  const Vector later = carry(first, second), earlier = carry(second, first);
  if (!chain.accept(log_ratio)) return;
  state.sticks[first] = earlier;
  state.sticks[second] = later;
  state.labels = labels;
  state.curves[first].swap(state.curves[second]);
}

// An empty stick is one that all later neurons passed. Either move has as many places to choose
// from as its reverse.
void add_empty(Chain& chain, Ensembles& ensembles, const Sticks& sticks) {
  EnsembleState& state = ensembles.state;
  if (state.sticks.size() >= ensembles.most_ensembles) return;
  const std::size_t place = random::index_below(chain.stream, state.sticks.size());
  Counts counts = stick_counts(state.labels, place);
  for (std::size_t i = 0; i < counts.no.size(); ++i)
    counts.no[i] += std::exchange(counts.yes[i], 0);
  const WeightedDraw stick = WeightedDraw::drawn({sticks, counts}, chain.stream);
  if (chain.accept(stick.log_weight)) insert_stick(state, place, stick.value, state.common);
}

void remove_empty(Chain& chain, Ensembles& ensembles, const Sticks& sticks) {
  EnsembleState& state = ensembles.state;
  if (state.sticks.size() < 2) return;
  const std::size_t place = random::index_below(chain.stream, state.sticks.size() - 1);
  if (std::ranges::count(state.labels, static_cast<int>(place)) > 0) return;
  const WeightedDraw stick =
      WeightedDraw::at({sticks, stick_counts(state.labels, place)}, state.sticks[place]);
  if (chain.accept(-stick.log_weight)) erase_stick(state, place);
}

}  // namespace

void reorder_sticks(Chain& chain, Ensembles& ensembles) {
  const Sticks sticks(ensembles);
  swap_neighbours(chain, ensembles, sticks);
  (random::index_below(chain.stream, 2) == 0 ? add_empty : remove_empty)(chain, ensembles, sticks);
}

}  // namespace cytobayes::calcium

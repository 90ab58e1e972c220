#include "calcium/firing/ensembles/state.hpp"

#include <utility>

namespace cytobayes::calcium {

std::vector<Members> members_of(const EnsembleState& state) {
  std::vector<Members> members(state.sticks.size());
  for (std::size_t i = 0; i < state.labels.size(); ++i) members[state.labels[i]].push_back(i);
  return members;
}

void insert_stick(EnsembleState& state, std::size_t place, Vector stick, Vector curve) {
  const auto at = static_cast<int>(place);
  state.sticks.insert(state.sticks.begin() + at, std::move(stick));
  state.curves.insert(state.curves.begin() + at, std::move(curve));
  for (auto& label : state.labels) label += label >= at;
}

void erase_stick(EnsembleState& state, std::size_t place) {
  const auto at = static_cast<int>(place);
  state.sticks.erase(state.sticks.begin() + at);
  state.curves.erase(state.curves.begin() + at);
  for (auto& label : state.labels) label -= label > at;
}

}  // namespace cytobayes::calcium

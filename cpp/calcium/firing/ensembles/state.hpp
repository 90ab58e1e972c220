#pragma once

#include "calcium/model.hpp"

namespace cytobayes::calcium {

// What the ensembles share. All but the level are held as logarithms.
enum Hyper : std::size_t { kLevel, kCommonSd, kOwnSd, kLength, kSpatialSd, kHypers };

struct EnsembleState {
  Labels labels;  // (neurons): each one's stick. The last stick is never empty.
  Matrix sticks;  // (sticks, 1 + rank): whitened mean, and weights on the basis
  Matrix curves;  // (sticks, frames). An empty stick's curve is never read.
  Vector common;  // (frames): the curves' mean
  Vector hypers;  // (hypers)

  void visit(auto&& field) {
    field("labels", labels);
    field("sticks", sticks);
    field("curves", curves);
    field("common", common);
    field("hypers", hypers);
  }
};

// The neurons on each stick.
using Members = std::vector<std::size_t>;
std::vector<Members> members_of(const EnsembleState& state);

// These keep the other neurons on their own sticks. An erased stick must be empty.
void insert_stick(EnsembleState& state, std::size_t place, Vector stick, Vector curve);
void erase_stick(EnsembleState& state, std::size_t place);

}  // namespace cytobayes::calcium

// The priors on firing that there are, and which of them a model asks for.
#pragma once

#include <memory>

#include "calcium/firing/bursts/state.hpp"
#include "calcium/firing/ensembles/state.hpp"

namespace cytobayes::calcium {

class FiringPrior;

// Python's CalciumState has the fields of all, and leaves empty those that are not in use.
struct FiringStates {
  BurstState bursts;
  EnsembleState ensembles;

  void visit(auto&& field) {
    bursts.visit(field);
    ensembles.visit(field);
  }
};

// It refers to both arguments, and changes its own state in place.
std::unique_ptr<FiringPrior> choose_firing_prior(const Settings& settings, FiringStates& states);

}  // namespace cytobayes::calcium

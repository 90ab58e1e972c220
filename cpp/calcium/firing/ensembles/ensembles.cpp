#include "calcium/firing/ensembles/ensembles.hpp"

#include <algorithm>

#include "calcium/steps/spikes.hpp"
#include "linalg/probit.hpp"

namespace cytobayes::calcium {

namespace {

// The prior log odds of a spike in a block's rows, from their ensembles' curves.
class CurveOdds {
 public:
  CurveOdds(const EnsembleState& state, const std::vector<linalg::Padded>& by_stick,
            const Block& block) {
    std::int32_t which[simd::lanes]{};
    for (std::size_t lane = 0; lane < simd::lanes; ++lane) {
      const float* curve = by_stick[state.labels[block.neurons[lane]]].data();
      which[lane] = static_cast<int>(std::find(curves_, curves_ + count_, curve) - curves_);
      if (which[lane] == count_) curves_[count_++] = curve;
    }
    which_ = std::bit_cast<Ints>(which);
  }

  // A block holds few distinct curves, and choosing among them is quicker than a gather.
  CYTOBAYES_INLINE Floats operator[](std::size_t t) const {
    Floats odds = broadcast(curves_[0][t]);
    for (int k = 1; k < count_; ++k) odds = which_ == k ? broadcast(curves_[k][t]) : odds;
    return odds;
  }

 private:
  Ints which_;
  const float* curves_[simd::lanes];
  int count_ = 0;
};

auto log_odds(const EnsembleState& state) {
  std::vector<linalg::Padded> by_stick;
  for (const Vector& curve : state.curves) by_stick.push_back(linalg::LogProbits(curve).log_odds());
  return [&state, by_stick = std::move(by_stick)](const Block& block) {
    return CurveOdds(state, by_stick, block);
  };
}

}  // namespace

void Ensembles::check(const Model& model) const {
  const std::size_t neurons = model.neurons(), sticks = state.sticks.size();
  require(model.pieces == 1, "pieces must be 1 where there are ensembles");
  require(smoothness >= 1 && smoothness <= 3, "smoothness must be 1, 2 or 3");
  require(basis.size() == neurons && has_shape(basis, neurons, basis[0].size()),
          "basis must be (neurons, rank)");
  require(hyper_priors.size() == kHypers && state.hypers.size() == kHypers,
          "hypers and their priors must have 5 entries");
  require(has_shape(state.sticks, sticks, 1 + basis[0].size()),
          "sticks must be (sticks, 1 + rank)");
  require(has_shape(state.curves, sticks, model.frames()), "curves must be (sticks, frames)");
  require(state.common.size() == model.frames(), "common must be (frames)");
  require(state.labels.size() == neurons, "labels must be (neurons)");
  require(std::ranges::min(state.labels) >= 0 &&
              static_cast<std::size_t>(std::ranges::max(state.labels)) + 1 == sticks &&
              sticks <= most_ensembles,
          "labels must index the sticks, use the last one, and stay below most_ensembles");
}

Steps Ensembles::spike_steps() const {
  return {
      {"flips", [this](Chain& chain) { flip_spikes(chain, log_odds(state)); }, 1},
      {"spikes", [this](Chain& chain) { draw_spikes(chain, log_odds(state)); }, 5},
  };
}

Steps Ensembles::own_steps() {
  const auto own = [this](auto update) {
    return [this, update](Chain& chain) { update(chain, *this); };
  };
  return {
      {"curves", own(update_curves), 2},
      {"curve_prior", own(update_curve_prior), 1, 0.1},
      {"labels", own(update_labels), 1, 0.15},
      {"sticks", own(update_sticks), 4},
      {"stick_order", own(reorder_sticks), 3},
      {"split_merge", own(split_or_merge), 1, 0.3},  // before the curves fit, it would merge all
  };
}

// The number of ensembles, and the hypers.
Vector Ensembles::monitors() const {
  const auto occupied = [](const Members& members) { return !members.empty(); };
  Vector values{static_cast<double>(std::ranges::count_if(members_of(state), occupied))};
  for (const double hyper : state.hypers) values.push_back(hyper);
  return values;
}

}  // namespace cytobayes::calcium

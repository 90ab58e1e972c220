#include "calcium/firing/bursts/bursts.hpp"

#include "calcium/steps/spikes.hpp"

namespace cytobayes::calcium {

namespace {

// The prior log odds of a spike in a block's rows, from their own bursts.
class BurstOdds {
 public:
  BurstOdds(const Bursts& prior, const Block& block)
      : bursts_(prior.state.bursts, block),
        in_pause_(logit(in_lanes(prior.state.rates[kInPause], block))),
        in_burst_(logit(broadcast(static_cast<float>(prior.in_burst)))) {}

  CYTOBAYES_INLINE Floats operator[](std::size_t t) const {
    return bursts_[t] > 0 ? in_burst_ : in_pause_;
  }

 private:
  static Floats logit(Floats chance) { return simd::log(chance / (1.0f - chance)); }

  BlockView<const Sheet> bursts_;
  Floats in_pause_, in_burst_;
};

auto log_odds(const Bursts& prior) {
  return [&prior](const Block& block) { return BurstOdds(prior, block); };
}

}  // namespace

void Bursts::check(const Model& model) const {
  require(has_shape(rate_priors, kRates, 2), "rate_priors must be (2, 2)");
  require(has_shape(state.rates, kRates, model.neurons()), "rates must be (2, neurons)");
  require(state.bursts.rows() == model.rows() && state.bursts.frames() == model.frames(),
          "bursts must have the shape of traces");
}

// Here the spikes mix slowest, and the full scan repays its cost in every sweep.
Steps Bursts::spike_steps() const {
  return {{"spikes", [this](Chain& chain) { draw_spikes(chain, log_odds(*this)); }, 1}};
}

Steps Bursts::own_steps() {
  return {{"bursts", [this](Chain& chain) { update_bursts(chain, *this); }, 1, 0.1}};
}

}  // namespace cytobayes::calcium

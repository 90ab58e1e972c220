// Spikes and their amplitudes, frame by frame, with calcium and baseline integrated out. The full
// scan draws each frame from its conditional. The quick scan makes Metropolis moves, at a fraction
// of the cost.
#include "calcium/ensembles.hpp"
#include "calcium/evidence.hpp"

namespace cytobayes::calcium {
namespace {

constexpr float bits_per_nat = std::numbers::log2e_v<float>;

struct Atoms {
  std::size_t count;
  float size[most_amplitudes], log2_weight[most_amplitudes], weight_below[most_amplitudes];

  explicit Atoms(const State& state) : count(state.amplitudes.size()) {
    double below = 0;
    for (std::size_t j = 0; j < count; below += state.weights[j++]) {
      size[j] = static_cast<float>(state.amplitudes[j]);
      log2_weight[j] = static_cast<float>(std::log2(std::max(state.weights[j], 1e-300)));
      weight_below[j] = static_cast<float>(below);
    }
  }

  CYTOBAYES_INLINE Floats draw_from_prior(Floats uniform) const {
    Floats drawn = broadcast(size[0]);
    for (std::size_t j = 1; j < count; ++j) {
      drawn = uniform > weight_below[j] ? broadcast(size[j]) : drawn;
    }
    return drawn;
  }
};

// A frame's conditional distribution over no spike and each atom, scaled by 2^-peak.
struct Choices {
  Floats below[most_amplitudes];  // the mass of no spike and of the earlier atoms
  Floats peak, total, total_size;

  CYTOBAYES_INLINE Choices(const Atoms& atoms, Evidence evidence, Floats log_odds) {
    const Floats slope = evidence.slope * bits_per_nat;
    const Floats bend = evidence.curvature * (-0.5f * bits_per_nat);
    const Floats silence = -bits_per_nat * log_odds;
    peak = silence;
    for (std::size_t j = 0; j < atoms.count; ++j) {
      const Floats size = broadcast(atoms.size[j]);
      below[j] = fma(fma(bend, size, slope), size, broadcast(atoms.log2_weight[j]));
      peak = simd::max(peak, below[j]);
    }
    total = simd::exp2(silence - peak), total_size = Floats{};
    for (std::size_t j = 0; j < atoms.count; ++j) {
      const Floats mass = simd::exp2(below[j] - peak);
      below[j] = total, total += mass;
      total_size = fma(mass, broadcast(atoms.size[j]), total_size);
    }
  }

  CYTOBAYES_INLINE void replace(Ints where, const Choices& other, const Atoms& atoms) {
    for (std::size_t j = 0; j < atoms.count; ++j) below[j] = where ? other.below[j] : below[j];
    peak = where ? other.peak : peak, total = where ? other.total : total;
    total_size = where ? other.total_size : total_size;
  }
};

// Of a size against no spike, leaving out its atom's weight.
CYTOBAYES_INLINE Floats log_odds_of(Floats size, Evidence evidence, Floats prior_log_odds) {
  return evidence.at(size) + (size > 0 ? prior_log_odds : Floats{});
}

CYTOBAYES_INLINE Ints accepts(Floats log_ratio, random::LaneStreams& source) {
  return simd::log(source.uniform()) < log_ratio;
}

// The sizes of two neighbouring frames, and their prior log odds of a spike.
struct Pair {
  Floats now, next, prior_now, prior_next;
};

// Proposes to exchange the two frames, which shifts a lone spike by one.
CYTOBAYES_INLINE void shift(Pair& pair, const Neighbours& seen, random::LaneStreams& source) {
  const auto log_odds = [&](Floats now, Floats next) {
    return log_odds_of(now, seen.now, pair.prior_now) +
           log_odds_of(next, seen.next, pair.prior_next);
  };
  const Floats now = pair.now, next = pair.next;
  const Ints accepted = accepts(log_odds(next, now) - log_odds(now, next), source);
  pair.now = accepted ? next : now, pair.next = accepted ? now : next;
}

// Proposes to switch the next frame's spike on or off with this frame summed out, so that one
// large spike can become two small ones, and back. This frame must then be drawn from `choices`,
// which come in as those for a silent next frame.
CYTOBAYES_INLINE void share(Pair& pair, Choices& choices, const Neighbours& seen,
                            const Atoms& atoms, random::LaneStreams& source) {
  const Floats drawn = atoms.draw_from_prior(source.uniform());
  const Floats size = pair.next > 0 ? pair.next : drawn;
  const Choices beside(atoms, seen.now_given(size), pair.prior_now);
  const Floats bits = fma(log_odds_of(size, seen.next, pair.prior_next), broadcast(bits_per_nat),
                          beside.peak - choices.peak);
  const Floats on = simd::exp2(simd::min(bits, broadcast(100))) * beside.total, off = choices.total;
  const Floats uniform = source.uniform();
  const Ints switched = pair.next > 0 ? uniform * on < off : uniform * off < on;
  pair.next = switched ? size - pair.next : pair.next;
  choices.replace(pair.next > 0, beside, atoms);
}

// Proposes another amplitude for a spike, and then to switch the frame's spike on or off. Silent
// frames use one draw from the prior for the second move, and the others for the first.
CYTOBAYES_INLINE Floats flip(Floats size, Evidence evidence, Floats prior, const Atoms& atoms,
                             random::LaneStreams& source) {
  const Ints firing = size > 0;
  const Floats drawn = atoms.draw_from_prior(source.uniform());
  const Floats for_drawn = evidence.at(drawn), for_own = evidence.at(size);
  const Ints taken = accepts(for_drawn - for_own, source) | ~firing;
  const Floats candidate = taken ? drawn : size, log_odds = (taken ? for_drawn : for_own) + prior;
  return (accepts(firing ? -log_odds : log_odds, source) ^ firing) ? candidate : Floats{};
}

CYTOBAYES_INLINE Floats draw(const Choices& choices, const Atoms& atoms,
                             random::LaneStreams& source) {
  const Floats point = source.uniform() * choices.total;
  Floats size{};
  for (std::size_t j = 0; j < atoms.count; ++j) {
    size = point > choices.below[j] ? broadcast(atoms.size[j]) : size;
  }
  return size;
}

// The prior log odds of a spike in a block's rows, from their ensembles' curves.
class CurveOdds {
 public:
  CurveOdds(const State& state, const std::vector<Padded>& by_stick, const Block& block) {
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

// The same from their own bursts.
class BurstOdds {
 public:
  BurstOdds(const Chain& chain, const Block& block)
      : bursts_(chain.state.bursts, block),
        in_pause_(logit(in_lanes(chain.state.rates[kInPause], block))),
        in_burst_(logit(broadcast(static_cast<float>(chain.model.in_burst)))) {}

  CYTOBAYES_INLINE Floats operator[](std::size_t t) const {
    return bursts_[t] > 0 ? in_burst_ : in_pause_;
  }

 private:
  static Floats logit(Floats chance) { return simd::log(chance / (1.0f - chance)); }

  Strip<const Sheet> bursts_;
  Floats in_pause_, in_burst_;
};

void list_spikes(Chain& chain, const Block& block, const Atoms& atoms) {
  const Strip sizes(chain.sizes, block);
  auto* trains = &chain.state.spikes[block.first];
  for (std::size_t lane = 0; lane < block.used; ++lane) trains[lane].clear();
  for (std::size_t t = 0; t < chain.model.frames(); ++t) {
    const Floats size = sizes[t];
    unsigned firing = simd::lane_bits(size > 0) & ((1u << block.used) - 1);
    if (firing == 0) continue;
    Ints atom{};
    for (std::size_t j = 1; j < atoms.count; ++j)
      atom = size == atoms.size[j] ? Ints{} + static_cast<int>(j) : atom;
    for (; firing != 0; firing &= firing - 1) {
      const int lane = std::countr_zero(firing);
      trains[lane].push_back({static_cast<std::int32_t>(t), atom[lane]});
    }
  }
}

template <bool full>
void scan_block(Chain& chain, const Block& block, const Atoms atoms, const auto prior,
                random::Key key) {
  const Dynamics dynamics(chain.state.traits, block);
  const auto outlooks = look_ahead(chain, block, dynamics);
  Scan scan(outlooks.get(), dynamics);
  const Strip sizes(chain.sizes, block);
  auto source = random::LaneStreams::numbered(key, block.first);
  Pair pair{{}, sizes[0], {}, prior[0]};
  for (std::size_t t = 0, frames = chain.model.frames(); t < frames; ++t) {
    const bool has_next = t + 1 < frames;
    pair = {pair.next, has_next ? sizes[t + 1] : Floats{}, pair.prior_next, prior[t + has_next]};
    const Neighbours seen = scan.look(sizes[t], pair.next);
    if (has_next) shift(pair, seen, source);
    if constexpr (full) {
      Choices choices(atoms, seen.now, pair.prior_now);
      if (has_next) share(pair, choices, seen, atoms, source);
      pair.now = draw(choices, atoms, source);
      if (chain.tally) {  // the conditional means are less noisy than the draws
        const Floats scale = 1.0f / choices.total, unit = dynamics.gain * dynamics.noise;
        Strip(chain.tally->spikes, block).add(t, (choices.total - choices.below[0]) * scale);
        Strip(chain.tally->activity, block).add(t, choices.total_size * scale * unit);
      }
    } else {
      pair.now = flip(pair.now, seen.now_given(pair.next), pair.prior_now, atoms, source);
    }
    scan.settle(pair.now - sizes[t]);
    sizes.set(t, pair.now);
  }
  list_spikes(chain, block, atoms);
}

template <bool full>
void scan_all(Chain& chain) {
  const Atoms atoms(chain.state);
  std::vector<Padded> by_stick;
  if (chain.model.has_ensembles()) {
    for (const Vector& curve : chain.state.curves) by_stick.push_back(LogProbits(curve).log_odds());
  }
  const random::Key key = chain.stream.bits();
  for_each_block(chain, [&](const Block& block) {
    if (chain.model.has_ensembles()) {
      scan_block<full>(chain, block, atoms, CurveOdds(chain.state, by_stick, block), key);
    } else {
      scan_block<full>(chain, block, atoms, BurstOdds(chain, block), key);
    }
  });
  chain.fits.clear();
}

}  // namespace

void draw_spikes(Chain& chain) {
  scan_all<true>(chain);
  if (chain.tally) ++chain.tally->scans;
}

void flip_spikes(Chain& chain) { scan_all<false>(chain); }

}  // namespace cytobayes::calcium

// The moves that the spike steps make in one frame, or in two neighbours.
#pragma once

#include <numbers>

#include "calcium/filter/evidence.hpp"
#include "random/lanes.hpp"

namespace cytobayes::calcium {

inline constexpr float bits_per_nat = std::numbers::log2e_v<float>;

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
    total = simd::exp2(silence - peak);
    total_size = Floats{};
    for (std::size_t j = 0; j < atoms.count; ++j) {
      const Floats mass = simd::exp2(below[j] - peak);
      below[j] = total;
      total += mass;
      total_size = fma(mass, broadcast(atoms.size[j]), total_size);
    }
  }

  CYTOBAYES_INLINE void replace(Ints where, const Choices& other, const Atoms& atoms) {
    for (std::size_t j = 0; j < atoms.count; ++j) below[j] = where ? other.below[j] : below[j];
    peak = where ? other.peak : peak;
    total = where ? other.total : total;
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
struct FramePair {
  Floats now, next, prior_now, prior_next;
};

// Proposes to exchange the two frames, which shifts a lone spike by one.
CYTOBAYES_INLINE void shift(FramePair& pair, const Neighbours& seen, random::LaneStreams& source) {
  const auto log_odds = [&](Floats now, Floats next) {
    return log_odds_of(now, seen.now, pair.prior_now) +
           log_odds_of(next, seen.next, pair.prior_next);
  };
  const Floats now = pair.now, next = pair.next;
  const Ints accepted = accepts(log_odds(next, now) - log_odds(now, next), source);
  pair.now = accepted ? next : now;
  pair.next = accepted ? now : next;
}

// Proposes to switch the next frame's spike on or off with this frame summed out, so that one
// large spike can become two small ones, and back. This frame must then be drawn from `choices`,
// which come in as those for a silent next frame.
CYTOBAYES_INLINE void share(FramePair& pair, Choices& choices, const Neighbours& seen,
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

}  // namespace cytobayes::calcium

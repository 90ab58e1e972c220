// Spikes and their amplitudes, frame by frame, with calcium and baseline integrated out. The full
// scan draws each frame from its conditional. The quick scan makes Metropolis moves, at a fraction
// of the cost.
//
// All that they need from the prior on firing is log_odds(block)[t], the prior log odds of a spike
// in frame t of the block's rows. They are templates so that this is inlined.
#pragma once

#include "calcium/chain.hpp"
#include "calcium/steps/spike_moves.hpp"

namespace cytobayes::calcium {

// Rewrites the block's spike trains from its sizes.
void list_spikes(Chain& chain, const Block& block, const Atoms& atoms);

// Atoms and prior come by value, so that the compiler knows that no store changes them.
template <bool full>
void scan_block(Chain& chain, const Block& block, const Atoms atoms, const auto prior,
                random::Key key) {
  const BlockFilter filter(chain.system, chain.state.traits, block);
  const auto smoothed = smooth_backward(filter);
  Scan scan(smoothed.get(), filter.dynamics);
  const BlockView sizes(chain.system.sizes, block);
  auto source = random::LaneStreams::numbered(key, block.first);
  FramePair pair{{}, sizes[0], {}, prior[0]};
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
        const Floats scale = 1.0f / choices.total, unit = filter.dynamics.gain * filter.noise.sd();
        BlockView(chain.tally->spikes, block).add(t, (choices.total - choices.below[0]) * scale);
        BlockView(chain.tally->activity, block).add(t, choices.total_size * scale * unit);
      }
    } else {
      pair.now = flip(pair.now, seen.now_given(pair.next), pair.prior_now, atoms, source);
    }
    scan.settle(pair.now - sizes[t]);
    sizes.set(t, pair.now);
  }
}

template <bool full>
void scan_all(Chain& chain, const auto& log_odds) {
  const Atoms atoms(chain.state);
  const random::Key key = chain.stream.bits();
  for_each_block(chain.system, [&](const Block& block) {
    scan_block<full>(chain, block, atoms, log_odds(block), key);
    list_spikes(chain, block, atoms);
  });
  chain.sums.clear();
}

void draw_spikes(Chain& chain, const auto& log_odds) {
  scan_all<true>(chain, log_odds);
  if (chain.tally) ++chain.tally->scans;
}

void flip_spikes(Chain& chain, const auto& log_odds) { scan_all<false>(chain, log_odds); }

}  // namespace cytobayes::calcium

// The calcium dynamics as a Kalman filter, with one row in each lane, in units of the row's noise:
//
//   influx    u[t] = rise u[t-1] + (1 - rise) gain size[t]
//   calcium   c[t] = decay c[t-1] + u[t] + N(0, state noise^2)
//   baseline  b[t] = b[t-1] + N(0, drift^2)
//   trace     y[t] = b[t] + c[t] + N(0, 1)
//
// At a break, calcium and baseline each take a further normal step.
#pragma once

#include <algorithm>
#include <memory>

#include "calcium/chain.hpp"
#include "parallel/threads.hpp"
#include "random/lanes.hpp"

namespace cytobayes::calcium {

using simd::broadcast;
using simd::Floats;
using simd::fma;
using simd::Ints;

// The rows that one vector holds.
struct Block {
  std::size_t first, used;
  std::uint32_t neurons[simd::lanes];  // unused lanes repeat the last, to compute nothing odd

  Block(const Model& model, std::size_t index)
      : first(index * simd::lanes), used(std::min(simd::lanes, model.traces.rows() - first)) {
    for (std::size_t lane = 0; lane < simd::lanes; ++lane) {
      neurons[lane] = static_cast<std::uint32_t>((first + std::min(lane, used - 1)) / model.pieces);
    }
  }
};

// Each lane's entry of a table over neurons.
CYTOBAYES_INLINE Floats in_lanes(const Vector& table, const Block& block) {
  float values[simd::lanes];
  for (std::size_t lane = 0; lane < simd::lanes; ++lane) {
    values[lane] = static_cast<float>(table[block.neurons[lane]]);
  }
  return simd::load(values);
}

void for_each_block(const Chain& chain, const auto& body) {
  const std::size_t rows = chain.model.traces.rows();
  parallel::for_each(simd::vectors_for(rows), chain.threads, [&](std::size_t index) {
    const parallel::FastFloats fast;
    body(Block(chain.model, index));
  });
}

// One block's part of a sheet, as a vector for each frame.
template <class MaybeConstSheet>
class Strip {
 public:
  Strip(MaybeConstSheet& sheet, const Block& block)
      : tiles_(sheet.tiles(block.first)), lane_(block.first % tile_width) {}

  Floats operator[](std::size_t t) const { return simd::load(tiles_[t].lane + lane_); }
  void set(std::size_t t, Floats value) const { simd::store(tiles_[t].lane + lane_, value); }
  void add(std::size_t t, Floats value) const { set(t, (*this)[t] + value); }

 private:
  decltype(std::declval<MaybeConstSheet&>().tiles(0)) tiles_;
  std::size_t lane_;
};

// The variances of the steps from one frame to the next.
struct Kicks {
  Floats calcium{}, baseline{};
};

struct Dynamics {
  Floats noise{}, inverse_noise{}, gain{}, decay{}, rise{};
  Kicks kicks;
  Floats influx{};  // in a spike's own frame, for each unit of its size

  Dynamics(const Matrix& traits, const Block& block) {
    const auto value = [&](Trait trait) { return simd::exp(in_lanes(traits[trait], block)); };
    const auto square = [](Floats x) { return x * x; };
    noise = value(kNoise), inverse_noise = 1.0f / noise, gain = value(kGain);
    decay = simd::exp(-1.0f / value(kDecay)), rise = simd::exp(-1.0f / value(kRise));
    // The floors keep the backward sampler from dividing by zero.
    kicks.calcium = simd::max(square(value(kStateNoise)), broadcast(1e-6f));
    kicks.baseline = simd::max(square(value(kDrift)), broadcast(1e-12f));
    influx = gain * (1.0f - rise);
  }
};

// What one frame teaches. All three are zero where it is missing.
struct Gains {
  Floats calcium, baseline, precision;
};

// Of calcium and baseline. It does not depend on the spikes.
struct Covariance {
  Floats cc, cb, bb;
};

// The covariance and its determinant, as numerators over one denominator. Their recursion is then
// linear, so that no frame waits for the division of the frame before.
class Uncertainty {
 public:
  explicit Uncertainty(const Model& model)
      : cc_(broadcast(static_cast<float>(model.start_sd * model.start_sd))),
        bb_(broadcast(static_cast<float>(model.baseline_sd * model.baseline_sd))),
        determinant_(cc_ * bb_) {}

  CYTOBAYES_INLINE Gains observe(Ints seen) {
    const Floats with_calcium = cc_ + cb_, with_baseline = cb_ + bb_, before = over_;
    over_ = seen ? (before + with_baseline) + with_calcium : before;
    cc_ = seen ? cc_ + determinant_ : cc_, bb_ = seen ? bb_ + determinant_ : bb_;
    cb_ = seen ? cb_ - determinant_ : cb_;
    const Floats share = (seen ? broadcast(1) : Floats{}) / over_;
    return {with_calcium * share, with_baseline * share, before * share};
  }

  CYTOBAYES_INLINE void advance(Floats decay, const Kicks& kicks) {
    const Floats kept = decay * decay;
    cc_ = fma(kicks.calcium, over_, kept * cc_), cb_ *= decay;
    determinant_ = fma(kicks.baseline, cc_, fma(kicks.calcium, bb_, kept * determinant_));
    bb_ = fma(kicks.baseline, over_, bb_);
  }

  // By a power of two, which rounds nothing.
  CYTOBAYES_INLINE void rescale() {
    const Floats factor = Floats(0x7f000000 - (Ints(over_) & 0x7f800000));
    cc_ *= factor, cb_ *= factor, bb_ *= factor, determinant_ *= factor, over_ *= factor;
  }

  CYTOBAYES_INLINE Covariance covariance() const {
    const Floats share = 1.0f / over_;
    return {cc_ * share, cb_ * share, bb_ * share};
  }

 private:
  Floats cc_, cb_{}, bb_, determinant_, over_ = broadcast(1);
};

// The filter's mean. It is linear in trace and spikes together, so it also carries changes in them.
struct Mean {
  Floats influx{}, calcium{}, baseline{};

  CYTOBAYES_INLINE void add_influx(Floats amount) { influx += amount, calcium += amount; }

  // Returns the innovation.
  CYTOBAYES_INLINE Floats observe(Floats trace, const Gains& gains) {
    const Floats innovation = trace - baseline - calcium;
    calcium = fma(gains.calcium, innovation, calcium);
    baseline = fma(gains.baseline, innovation, baseline);
    return innovation;
  }

  CYTOBAYES_INLINE void advance(const Dynamics& dynamics) {
    influx *= dynamics.rise;
    calcium = fma(dynamics.decay, calcium, influx);
  }

  CYTOBAYES_INLINE Floats dot(const Mean& other) const {
    return fma(calcium, other.calcium, fma(baseline, other.baseline, influx * other.influx));
  }
};

// Runs the filter over a block, calling visit(t, gains, innovation, mean, covariance, kicks) once
// each frame has been observed.
CYTOBAYES_INLINE void filter_forward(const Chain& chain, const Block& block,
                                     const Dynamics& dynamics, auto&& visit) {
  const Strip traces(chain.model.traces, block), sizes(chain.sizes, block);
  const Break* next = chain.breaks[block.first / tile_width].data();
  Uncertainty uncertainty(chain.model);
  Mean mean;
  for (std::size_t t = 0, frames = chain.model.frames(); t < frames; ++t) {
    const Floats trace = traces[t] * dynamics.inverse_noise;
    const Ints seen = trace == trace;
    const Gains gains = uncertainty.observe(seen);
    mean.add_influx(dynamics.influx * sizes[t]);
    const Floats innovation = mean.observe(seen ? trace : Floats{}, gains);
    Kicks kicks = dynamics.kicks;
    if (t + 1 == next->frame) [[unlikely]] {
      kicks.calcium += simd::load(next->calcium.lane + block.first % tile_width);
      kicks.baseline += simd::load(next->baseline.lane + block.first % tile_width);
      ++next;
    }
    visit(t, gains, innovation, mean, uncertainty.covariance(), kicks);
    mean.advance(dynamics), uncertainty.advance(dynamics.decay, kicks);
    if (t % 2 == 0) uncertainty.rescale();
  }
}

}  // namespace cytobayes::calcium

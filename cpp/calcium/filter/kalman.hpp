// The calcium dynamics as a Kalman filter, with one row in each lane, in units of the row's noise:
//
//   influx    u[t] = rise u[t-1] + (1 - rise) gain size[t]
//   calcium   c[t] = decay c[t-1] + u[t] + N(0, state noise^2)
//   baseline  b[t] = b[t-1] + N(0, drift^2)
//
// At a break, calcium and baseline each take a further normal step. noise.hpp says how their sum
// is observed.
#pragma once

#include "calcium/filter/noise.hpp"

namespace cytobayes::calcium {

// The variances of the steps from one frame to the next.
struct StepVariances {
  Floats calcium{}, baseline{};
};

struct Dynamics {
  Floats gain{}, decay{}, rise{};
  StepVariances variances;
  Floats influx{};  // in a spike's own frame, for each unit of its size

  Dynamics(const Matrix& traits, const Block& block) {
    const auto value = [&](Trait trait) { return simd::exp(in_lanes(traits[trait], block)); };
    const auto square = [](Floats x) { return x * x; };
    gain = value(kGain);
    decay = simd::exp(-1.0f / value(kDecay));
    rise = simd::exp(-1.0f / value(kRise));
    // The floors keep the backward sampler from dividing by zero.
    variances.calcium = simd::max(square(value(kStateNoise)), broadcast(1e-6f));
    variances.baseline = simd::max(square(value(kDrift)), broadcast(1e-12f));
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
class ScaledCovariance {
 public:
  explicit ScaledCovariance(const Model& model)
      : cc_(broadcast(static_cast<float>(model.start_sd * model.start_sd))),
        bb_(broadcast(static_cast<float>(model.baseline_sd * model.baseline_sd))),
        determinant_(cc_ * bb_) {}

  CYTOBAYES_INLINE Gains observe(const Observation& frame) {
    const Floats with_calcium = cc_ + cb_, with_baseline = cb_ + bb_, before = over_;
    const Ints seen = frame.seen;
    over_ = seen ? (frame.variance * before + with_baseline) + with_calcium : before;
    cc_ = seen ? frame.variance * cc_ + determinant_ : cc_;
    bb_ = seen ? frame.variance * bb_ + determinant_ : bb_;
    cb_ = seen ? frame.variance * cb_ - determinant_ : cb_;
    determinant_ = seen ? frame.variance * determinant_ : determinant_;
    const Floats share = (seen ? broadcast(1) : Floats{}) / over_;
    return {with_calcium * share, with_baseline * share, before * share};
  }

  CYTOBAYES_INLINE void advance(Floats decay, const StepVariances& variances) {
    const Floats kept = decay * decay;
    cc_ = fma(variances.calcium, over_, kept * cc_);
    cb_ *= decay;
    determinant_ = fma(variances.baseline, cc_, fma(variances.calcium, bb_, kept * determinant_));
    bb_ = fma(variances.baseline, over_, bb_);
  }

  // By a power of two, which rounds nothing.
  CYTOBAYES_INLINE void rescale() {
    const Floats factor = Floats(0x7f000000 - (Ints(over_) & 0x7f800000));
    cc_ *= factor;
    cb_ *= factor;
    bb_ *= factor;
    determinant_ *= factor;
    over_ *= factor;
  }

  CYTOBAYES_INLINE Covariance value() const {
    const Floats share = 1.0f / over_;
    return {cc_ * share, cb_ * share, bb_ * share};
  }

 private:
  Floats cc_, cb_{}, bb_, determinant_, over_ = broadcast(1);
};

// The filter's mean. It is linear in trace and spikes together, so it also carries changes in them.
struct Mean {
  Floats influx{}, calcium{}, baseline{};

  CYTOBAYES_INLINE void add_influx(Floats amount) {
    influx += amount;
    calcium += amount;
  }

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

// The filter over one block, under the given traits.
struct BlockFilter {
  const System& system;
  const Block& block;
  Dynamics dynamics;
  Noise noise;

  BlockFilter(const System& system, const Matrix& traits, const Block& block)
      : system(system), block(block), dynamics(traits, block), noise(system.model, traits, block) {}

  // Calls visit(t, gains, innovation, mean, covariance, variances) once each frame is observed.
  CYTOBAYES_INLINE void forward(auto&& visit) const {
    const Noise observations = noise;  // a copy stays in registers
    const BlockView sizes(system.sizes, block);
    const Break* next = system.breaks[block.first / tile_width].data();
    ScaledCovariance covariance(system.model);
    Mean mean;
    for (std::size_t t = 0, frames = system.model.frames(); t < frames; ++t) {
      const Observation frame = observations[t];
      const Gains gains = covariance.observe(frame);
      mean.add_influx(dynamics.influx * sizes[t]);
      const Floats innovation = mean.observe(frame.value, gains);
      StepVariances variances = dynamics.variances;
      if (t + 1 == next->frame) [[unlikely]] {
        variances.calcium += simd::load(next->calcium.lane + block.first % tile_width);
        variances.baseline += simd::load(next->baseline.lane + block.first % tile_width);
        ++next;
      }
      visit(t, gains, innovation, mean, covariance.value(), variances);
      mean.advance(dynamics);
      covariance.advance(dynamics.decay, variances);
      if (t % 2 == 0) covariance.rescale();
    }
  }
};

}  // namespace cytobayes::calcium

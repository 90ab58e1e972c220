// What a trace says about each frame's spike, with calcium and baseline integrated out (Gerlach,
// Carter and Kohn 2000). The log-likelihood is quadratic in the spikes' sizes: a backward pass
// finds its slopes and curvatures, and a forward scan corrects them as it changes the sizes.
#pragma once

#include <memory>

#include "calcium/filter/kalman.hpp"

namespace cytobayes::calcium {

// The log-likelihood of a size x, relative to no spike: slope x - curvature x^2 / 2.
struct Evidence {
  Floats slope, curvature;

  CYTOBAYES_INLINE Floats at(Floats size) const {
    return size * fma(-0.5f * curvature, size, slope);
  }
};

// Two neighbouring frames. The evidence on each is for the other being silent.
struct Neighbours {
  Evidence now, next;
  Floats overlap;

  CYTOBAYES_INLINE Evidence now_given(Floats next_size) const {
    return {fma(-overlap, next_size, now.slope), now.curvature};
  }
};

struct SmoothedFrame {
  Gains gains;
  Floats slope;        // of the log-likelihood in this frame's size
  Floats coupling[3];  // how fast the slope falls with the predicted influx, calcium and baseline

  CYTOBAYES_INLINE Mean sensitivity() const { return {coupling[0], coupling[1], coupling[2]}; }
};

// One for each frame, and a blank one after the last.
std::unique_ptr<SmoothedFrame[]> smooth_backward(const BlockFilter& filter);

// Walks forward through the frames. Each one's size is settled before the next is looked at.
class Scan {
 public:
  Scan(const SmoothedFrame* smoothed, const Dynamics& dynamics)
      : at_(smoothed), dynamics_(dynamics) {}

  // Takes the two frames' sizes as they were before the scan.
  CYTOBAYES_INLINE Neighbours look(Floats old_now, Floats old_next) {
    carried_ = onward(change_);
    unit_ = onward({dynamics_.influx, dynamics_.influx, Floats{}});
    const Floats overlap = at_[1].sensitivity().dot(unit_);
    return {evidence(at_[0], change_, old_now, overlap * old_next),
            evidence(at_[1], carried_, old_next, overlap * old_now), overlap};
  }

  CYTOBAYES_INLINE void settle(Floats difference) {
    change_ = {fma(unit_.influx, difference, carried_.influx),
               fma(unit_.calcium, difference, carried_.calcium),
               fma(unit_.baseline, difference, carried_.baseline)};
    ++at_;
  }

 private:
  CYTOBAYES_INLINE Mean onward(Mean mean) const {
    mean.observe(Floats{}, at_->gains);
    mean.advance(dynamics_);
    return mean;
  }

  CYTOBAYES_INLINE Evidence evidence(const SmoothedFrame& frame, const Mean& change,
                                     Floats old_size, Floats from_neighbour) const {
    const Mean sensitivity = frame.sensitivity();
    const Floats curvature = dynamics_.influx * (sensitivity.influx + sensitivity.calcium);
    const Floats alone = fma(curvature, old_size, frame.slope + from_neighbour);
    return {alone - sensitivity.dot(change), curvature};
  }

  const SmoothedFrame* at_;
  Dynamics dynamics_;
  Mean change_;          // in this frame's predicted state, from the sizes already settled
  Mean carried_, unit_;  // in the next frame's: from that change, and from a unit size in this one
};

}  // namespace cytobayes::calcium

#include "calcium/filter/evidence.hpp"

namespace cytobayes::calcium {

// The disturbance smoother (de Jong 1989): r is the log-likelihood's gradient in the predicted
// state, and n its negative Hessian.
std::unique_ptr<SmoothedFrame[]> smooth_backward(const BlockFilter& filter) {
  const Dynamics& dynamics = filter.dynamics;
  const std::size_t count = filter.system.model.frames();
  auto smoothed = std::make_unique_for_overwrite<SmoothedFrame[]>(count + 1);
  SmoothedFrame* const frames = smoothed.get();
  frames[count] = SmoothedFrame{};
  filter.forward([&](std::size_t t, const Gains& gains, Floats innovation, auto&&...) {
    frames[t].gains = gains;
    frames[t].slope = innovation;  // for now
  });
  const Floats rise = dynamics.rise, decay = dynamics.decay, influx = dynamics.influx;
  Floats ru{}, rc{}, rb{}, nuu{}, nuc{}, nub{}, ncc{}, ncb{}, nbb{};
  for (std::size_t t = count; t-- > 0;) {
    // Back through the transition,
    ru = rise * (ru + rc);
    rc *= decay;
    nuu = rise * rise * ((nuu + nuc) + (nuc + ncc));
    nuc = rise * decay * (nuc + ncc);
    nub = rise * (nub + ncb);
    ncc *= decay * decay;
    ncb *= decay;

    // and through the observation.
    const auto [kc, kb, precision] = frames[t].gains;
    const Floats surprise = fma(-kc, rc, fma(-kb, rb, frames[t].slope * precision));
    const Floats mu = fma(nuc, kc, nub * kb), mc = fma(ncc, kc, ncb * kb);
    const Floats mb = fma(ncb, kc, nbb * kb), weight = fma(mc, kc, fma(mb, kb, precision));
    rc += surprise;
    rb += surprise;
    nuc -= mu;
    nub -= mu;
    ncc = (ncc - 2.0f * mc) + weight;
    nbb = (nbb - 2.0f * mb) + weight;
    ncb = (ncb - (mc + mb)) + weight;

    frames[t].slope = influx * (ru + rc);
    frames[t].coupling[0] = influx * (nuu + nuc);
    frames[t].coupling[1] = influx * (nuc + ncc);
    frames[t].coupling[2] = influx * (nub + ncb);
  }
  return smoothed;
}

}  // namespace cytobayes::calcium

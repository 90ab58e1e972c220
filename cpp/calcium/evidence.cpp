#include "calcium/evidence.hpp"

namespace cytobayes::calcium {

// The disturbance smoother (de Jong 1989): r is the log-likelihood's gradient in the predicted
// state, and n its negative Hessian.
std::unique_ptr<Outlook[]> look_ahead(const Chain& chain, const Block& block,
                                      const Dynamics& dynamics) {
  auto outlooks = std::make_unique_for_overwrite<Outlook[]>(chain.model.frames() + 1);
  Outlook* const frames = outlooks.get();
  frames[chain.model.frames()] = Outlook{};
  filter_forward(chain, block, dynamics,
                 [&](std::size_t t, const Gains& gains, Floats innovation, auto&&...) {
                   frames[t].gains = gains, frames[t].slope = innovation;  // for now
                 });
  const Floats rise = dynamics.rise, decay = dynamics.decay, influx = dynamics.influx;
  Floats ru{}, rc{}, rb{}, nuu{}, nuc{}, nub{}, ncc{}, ncb{}, nbb{};
  for (std::size_t t = chain.model.frames(); t-- > 0;) {
    ru = rise * (ru + rc), rc *= decay;  // back through the transition
    nuu = rise * rise * ((nuu + nuc) + (nuc + ncc));
    nuc = rise * decay * (nuc + ncc), nub = rise * (nub + ncb);
    ncc *= decay * decay, ncb *= decay;

    const auto [kc, kb, precision] = frames[t].gains;  // and through the observation
    const Floats surprise = fma(-kc, rc, fma(-kb, rb, frames[t].slope * precision));
    const Floats mu = fma(nuc, kc, nub * kb), mc = fma(ncc, kc, ncb * kb);
    const Floats mb = fma(ncb, kc, nbb * kb), weight = fma(mc, kc, fma(mb, kb, precision));
    rc += surprise, rb += surprise;
    nuc -= mu, nub -= mu;
    ncc = (ncc - 2.0f * mc) + weight, nbb = (nbb - 2.0f * mb) + weight;
    ncb = (ncb - (mc + mb)) + weight;

    frames[t].slope = influx * (ru + rc);
    frames[t].coupling[0] = influx * (nuu + nuc);
    frames[t].coupling[1] = influx * (nuc + ncc);
    frames[t].coupling[2] = influx * (nub + ncb);
  }
  return outlooks;
}

}  // namespace cytobayes::calcium

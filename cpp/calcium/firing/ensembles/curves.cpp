// Each ensemble's firing curve, given its members' spikes.
#include "calcium/firing/ensembles/latents.hpp"

namespace cytobayes::calcium {

void update_curves(Chain& chain, Ensembles& ensembles) {
  const Curves curves(ensembles);
  const std::vector<Members> members = members_of(ensembles.state);
  for (std::size_t k = 0; k < members.size(); ++k) {
    if (members[k].empty()) continue;
    const Approximation approximation(curves, spike_counts(chain, members[k]));
    Vector& curve = ensembles.state.curves[k];
    // From far away, slice sampling would take long to reach the bulk of a long curve's posterior.
    if (chain.settling) curve = approximation.colour(approximation.draw_white(chain.stream));
    for (int step = 0; step < 2; ++step) approximation.update(chain.stream, curve);
  }
}

}  // namespace cytobayes::calcium

#include "calcium/firing/choice.hpp"

#include "calcium/firing/bursts/bursts.hpp"
#include "calcium/firing/ensembles/ensembles.hpp"

namespace cytobayes::calcium {

std::unique_ptr<FiringPrior> choose_firing_prior(const Settings& settings, FiringStates& states) {
  if (settings.count("most_ensembles") == 0)
    return std::make_unique<Bursts>(settings, states.bursts);
  return std::make_unique<Ensembles>(settings, states.ensembles);
}

}  // namespace cytobayes::calcium

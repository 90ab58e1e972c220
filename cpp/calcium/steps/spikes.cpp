#include "calcium/steps/spikes.hpp"

namespace cytobayes::calcium {

void list_spikes(Chain& chain, const Block& block, const Atoms& atoms) {
  const BlockView sizes(chain.system.sizes, block);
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

}  // namespace cytobayes::calcium

// Many draws of an index in proportion to its weight, by inversion with a guide table.
#pragma once

#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "cytobayes/random.hpp"

namespace cytobayes::random {

class CategoricalTable {
 public:
  explicit CategoricalTable(std::span<const double> weights)
      : cumulative_(weights.size()), guide_(std::bit_ceil(2 * weights.size())) {
    if (weights.empty()) return;
    std::partial_sum(weights.begin(), weights.end(), cumulative_.begin());
    std::size_t index = 0;
    for (std::size_t slot = 0; slot < guide_.size(); ++slot) {
      index = search(index, static_cast<double>(slot) / static_cast<double>(guide_.size()));
      guide_[slot] = static_cast<std::uint32_t>(index);
    }
  }

  std::size_t draw(Stream& stream) const {
    const double level = stream.uniform();
    return search(guide_[static_cast<std::size_t>(level * static_cast<double>(guide_.size()))],
                  level);
  }

 private:
  // The first index, from this one on, whose cumulative share reaches `level`.
  std::size_t search(std::size_t index, double level) const {
    const double goal = level * cumulative_.back();
    index += cumulative_[index] < goal;  // which is mostly enough, and has no branch to mispredict
    while (cumulative_[index] < goal) ++index;
    return index;
  }

  std::vector<double> cumulative_;
  std::vector<std::uint32_t> guide_;  // where to start, for each of equal ranges of levels
};

}  // namespace cytobayes::random

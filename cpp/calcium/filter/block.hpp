// Work on the traces goes block by block, with one row in each SIMD lane.
#pragma once

#include <algorithm>
#include <utility>

#include "calcium/filter/system.hpp"
#include "parallel/threads.hpp"
#include "simd/math.hpp"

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
      : first(index * simd::lanes), used(std::min(simd::lanes, model.rows() - first)) {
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

void for_each_block(const System& system, const auto& body) {
  const std::size_t rows = system.model.rows();
  parallel::for_each(simd::vectors_for(rows), system.threads, [&](std::size_t index) {
    const parallel::FastFloats fast;
    body(Block(system.model, index));
  });
}

// One block's part of a sheet, as a vector for each frame.
template <class MaybeConstSheet>
class BlockView {
 public:
  BlockView(MaybeConstSheet& sheet, const Block& block)
      : tiles_(sheet.tiles(block.first)), lane_(block.first % tile_width) {}

  Floats operator[](std::size_t t) const { return simd::load(tiles_[t].lane + lane_); }
  void set(std::size_t t, Floats value) const { simd::store(tiles_[t].lane + lane_, value); }
  void add(std::size_t t, Floats value) const { set(t, (*this)[t] + value); }

 private:
  decltype(std::declval<MaybeConstSheet&>().tiles(0)) tiles_;
  std::size_t lane_;
};

}  // namespace cytobayes::calcium

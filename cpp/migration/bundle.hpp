// Simulations that run abreast, one in each SIMD lane, each with its own parameters and stream.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "migration/model.hpp"
#include "migration/noise.hpp"

namespace cytobayes::migration {

// Cells move four at a time, which hides the latency of their normal draws.
inline constexpr std::size_t quartet = 4;

class Bundle {
 public:
  Bundle(const Law& law, std::size_t cells)
      : law_(&law),
        fields_(2 + law.initial_states.size()),
        parameters_(law.signature.parameters.size()),
        cells_(cells * fields_),
        law_table_(law.function ? parameters_.size() * law_stride / simd::lanes : 0) {}

  // Both have an entry for every lane.
  void assign(const random::Key* keys, const double* const* parameters);

  // x is the distance from the wound, and y is unused, except around an outline.
  void place(std::size_t cell, simd::Floats x, simd::Floats y);

  // In each lane, places a cell on one of the `choices` cells before it, picked at random.
  void place_on_another(std::size_t cell, std::size_t choices);

  // In each lane, turns all but `shown` of the values, picked at random, into NaN.
  void hide(std::span<simd::Floats> values, std::size_t shown);

  void advance(const Wound& wound, std::span<const std::int32_t> cells, Gap gap);

  // Each of these cells' distance from the wound, less its entry in `origins`.
  void distances(const Wound& wound, std::span<const std::int32_t> cells, const float* origins,
                 simd::Floats* out) const;

  // Moves a simulation here from another lane.
  void adopt(std::size_t lane, const Bundle& other, std::size_t other_lane);

 private:
  // Not inlined, so that each loop has the registers to itself.
  template <class Space, class Drift>
  [[gnu::noinline]] void advance(Space space, const Drift& drift,
                                 std::span<const std::int32_t> cells, Gap gap);

  const Law* law_;
  std::size_t fields_;  // x, y and the states
  Noise noise_;
  std::vector<simd::Floats> parameters_, cells_;
  std::vector<simd::Floats> law_table_;  // the parameters again, as a user's law reads them
};

}  // namespace cytobayes::migration

// What moves a cell, and what it moves around.
#pragma once

#include <cstdint>
#include <vector>

#include "abc/simulator.hpp"

namespace cytobayes::migration {

inline constexpr std::size_t most_states = 4;
inline constexpr std::size_t law_stride = 64;  // the most cells that a law is given at once

// A user's law, applied to `count` cells: it writes their drifts, in distance per unit time, and
// takes their states one step on. states and parameters are (each of them, law_stride).
using LawFunction = int(std::int64_t count, const float* distances, float* states,
                        const float* parameters, float dt, float* drifts);

struct Law {
  // Without a function, the paper's: b_in, b_out, diffusivity, depletion and field_range.
  // With one, its own and then diffusivity.
  abc::Signature signature;
  std::vector<float> initial_states;
  LawFunction* function = nullptr;
};

struct Wound {
  enum class Shape { line, mirror, point_2d, point_3d, outline };
  Shape shape = Shape::line;

  // Around an outline, (x, y) / (halfway + max(|x|, |y|)) shrinks the whole plane into a square,
  // which a grid covers. Near a node, the signed distance is a x + b y + c, and (a, b) points away
  // from the wound. planes is (side, side, 3), and one float more for simd::gather_triples.
  std::vector<float> planes;
  std::int32_t side = 0;
  float halfway = 1;
};

// The way from one snapshot to the next.
struct Gap {
  std::int64_t steps;
  float dt;
};

}  // namespace cytobayes::migration

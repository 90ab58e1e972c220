// A symmetric band matrix, of any width up to a full one.
#pragma once

#include <type_traits>

#include "linalg/vector.hpp"

namespace cytobayes::linalg {

// Calls body(row, reach, width + 1) down a band, where `reach` entries lie left of the diagonal.
// Narrow widths are passed as constants, so that loops over them unroll.
void each_row(std::size_t size, std::size_t width, auto&& body) {
  const auto run = [&](auto full) {
    std::size_t row = 0;
    for (; row < size && row < full; ++row) body(row, row, full + 1);
    for (; row < size; ++row) body(row, full, full + 1);
  };
  if (width == 1) return run(std::integral_constant<std::size_t, 1>{});
  if (width == 2) return run(std::integral_constant<std::size_t, 2>{});
  if (width == 3) return run(std::integral_constant<std::size_t, 3>{});
  run(width);
}

class Band {
 public:
  Band() = default;
  Band(std::size_t size, std::size_t width)
      : size_(size), width_(width), entries_(size * (width + 1)) {}

  // The entry `back` places to the left of the diagonal.
  double& at(std::size_t row, std::size_t back) { return entries_[row * (width_ + 1) + back]; }

  // Replaces the matrix by L and 1 / D, where it equals L D L'. What follows needs this first.
  void factor();

  Vector solve(Vector x) const;
  Vector colour(Vector white) const;     // standard normals to N(0, inverse of the matrix)
  Vector whiten(const Vector& x) const;  // and back
  double log_determinant() const;
  Vector inverse_diagonal() const;

 private:
  void substitute_back(Vector& x) const;

  std::size_t size_ = 0, width_ = 0;
  Vector entries_;
};

}  // namespace cytobayes::linalg

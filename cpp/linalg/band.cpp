#include "linalg/band.hpp"

#include <algorithm>
#include <cmath>

#include "simd/vector.hpp"

namespace cytobayes::linalg {

void Band::factor() {
  double* const entries = entries_.data();
  each_row(size_, width_, [&](std::size_t i, auto reach, std::size_t stride) {
    double* row = entries + i * stride;
    for (std::size_t back = reach; back > 0; --back) {  // first L D, from the left
      const double* above = row - back * stride;
      double entry = row[back];
      for (std::size_t k = reach; k > back; --k) entry = simd::fma(-row[k], above[k - back], entry);
      row[back] = entry;
    }
    double pivot = row[0];
    for (std::size_t back = reach; back > 0; --back) {
      const double inverse = *(row - back * stride);
      pivot = simd::fma(-row[back] * row[back], inverse, pivot);
      row[back] *= inverse;
    }
    row[0] = 1 / pivot;
  });
}

void Band::substitute_back(Vector& x) const {
  each_row(size_, width_, [&](std::size_t from_end, auto reach, std::size_t stride) {
    const std::size_t i = size_ - 1 - from_end;
    double value = x[i];
    for (std::size_t k = reach; k > 0; --k)
      value = simd::fma(-entries_[(i + k) * stride + k], x[i + k], value);
    x[i] = value;
  });
}

Vector Band::solve(Vector x) const {
  each_row(size_, width_, [&](std::size_t i, auto reach, std::size_t stride) {
    double value = x[i];
    for (std::size_t k = reach; k > 0; --k)
      value = simd::fma(-entries_[i * stride + k], x[i - k], value);
    x[i] = value;
  });
  for (std::size_t i = 0; i < size_; ++i) x[i] *= entries_[i * (width_ + 1)];
  substitute_back(x);
  return x;
}

Vector Band::colour(Vector white) const {
  for (std::size_t i = 0; i < size_; ++i) white[i] *= std::sqrt(entries_[i * (width_ + 1)]);
  substitute_back(white);
  return white;
}

Vector Band::whiten(const Vector& x) const {
  Vector white = x;
  each_row(size_, width_, [&](std::size_t i, auto reach, std::size_t stride) {
    for (std::size_t k = reach; k > 0; --k) white[i - k] += entries_[i * stride + k] * x[i];
  });
  for (std::size_t i = 0; i < size_; ++i) white[i] /= std::sqrt(entries_[i * (width_ + 1)]);
  return white;
}

// By Takahashi's recursion, which needs the inverse only within the band.
Vector Band::inverse_diagonal() const {
  Vector inverse(entries_.size()), diagonal(size_);  // entry k of row i is the one at (i, i + k)
  each_row(size_, width_, [&](std::size_t from_end, auto reach, std::size_t stride) {
    const std::size_t i = size_ - 1 - from_end;
    double* row = &inverse[i * stride];
    double own = entries_[i * stride];
    for (std::size_t j = reach; j > 0; --j) {
      double entry = 0;
      for (std::size_t k = reach; k > 0; --k) {
        const double known = row[std::min(j, k) * stride + (j > k ? j - k : k - j)];
        entry = simd::fma(-entries_[(i + k) * stride + k], known, entry);
      }
      row[j] = entry;
      own = simd::fma(-entries_[(i + j) * stride + j], entry, own);
    }
    diagonal[i] = row[0] = own;
  });
  return diagonal;
}

double Band::log_determinant() const {
  double total = 0, product = 1;
  for (std::size_t i = 0; i < size_; ++i) {
    product *= entries_[i * (width_ + 1)];
    if (i % 8 == 7) {
      total += std::log(product);
      product = 1;
    }
  }
  return -(total + std::log(product));
}

}  // namespace cytobayes::linalg

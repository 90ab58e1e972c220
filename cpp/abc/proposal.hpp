// Where a generation's proposals come from, and how likely each one was.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "random/categorical.hpp"

namespace cytobayes::abc {

inline constexpr std::size_t most_dimensions = 64;

// q(theta | m): the perturbation kernel K, mixed over one model's particles. With no particles it
// is the prior, which is uniform on the unit cube.
class Mixture {
 public:
  // centres is (particles, dimensions), weights sum to 1, and cholesky is K's lower factor. A
  // `wide_share` of draws is `widening` times as wide, which bounds the weights in the tails.
  Mixture(std::size_t dimensions, std::vector<double> centres, std::vector<double> weights,
          std::vector<double> cholesky, double wide_share);

  static constexpr double widening = 3;

  // False if the point falls outside the prior.
  bool draw(random::Stream& stream, double* point) const;

  // points is (count, dimensions).
  void log_density(const double* points, std::size_t count, double* out, int threads) const;

  const std::size_t dimensions;

 private:
  void whiten(const double* point, float* white) const;

  std::vector<double> centres_, cholesky_;
  double wide_share_;
  random::CategoricalTable particles_;
  std::vector<float> white_centres_, weights_;
};

struct Proposal {
  Proposal(std::vector<double> chances, std::vector<Mixture> mixtures)
      : chances(std::move(chances)), mixtures(std::move(mixtures)), models_(this->chances) {}

  // The model, with its point written to `point`. A point outside the prior redraws both, which
  // scales every proposal's density alike. So does giving up, after a thousand tries.
  std::optional<std::size_t> draw(random::Key key, double* point) const;

  std::size_t widest() const;

  const std::vector<double> chances;  // of each model: the sum over m' of P(m') M(m | m')
  const std::vector<Mixture> mixtures;

 private:
  random::CategoricalTable models_;
};

}  // namespace cytobayes::abc

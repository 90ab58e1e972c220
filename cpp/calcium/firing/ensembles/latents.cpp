#include "calcium/firing/ensembles/latents.hpp"

#include "simd/vector.hpp"

namespace cytobayes::calcium {

Autoregression own_process(const Ensembles& ensembles, const Vector& hypers) {
  return {ensembles.smoothness, std::exp(hypers[kLength]), std::exp(hypers[kOwnSd])};
}

Curves::Curves(const Ensembles& ensembles)
    : common_(ensembles.state.common),
      process_(own_process(ensembles, ensembles.state.hypers)),
      precision_(process_.precision(common_.size())) {}

LatentGaussian::Newton Curves::linearise(const Vector& x, const Derivatives& derivatives) const {
  Newton newton{precision_, Vector(x.size())};
  for (std::size_t t = 0; t < x.size(); ++t) {
    newton.precision.at(t, 0) += derivatives.curvature[t];
    newton.pull[t] = derivatives.slope[t] + derivatives.curvature[t] * (x[t] - common_[t]);
  }
  return newton;
}

Sticks::Sticks(const Ensembles& ensembles, double log_spatial_sd)
    : neurons_(ensembles.basis.size()),
      offset_(static_cast<float>(ensembles.stick_prior.mean)),
      zeros_(1 + ensembles.basis[0].size()),
      by_neuron_(neurons_ * padded(zeros_.size())),
      by_weight_(zeros_.size() * padded(neurons_)) {
  const double spatial_sd = std::exp(log_spatial_sd);
  for (std::size_t i = 0; i < neurons_; ++i) {
    for (std::size_t j = 0; j < zeros_.size(); ++j) {
      const double entry =
          j == 0 ? ensembles.stick_prior.sd : spatial_sd * ensembles.basis[i][j - 1];
      by_neuron_[i * padded(zeros_.size()) + j] = by_weight_[j * padded(neurons_) + i] =
          static_cast<float>(entry);
    }
  }
}

Padded Sticks::probits(const Vector& x) const {
  Padded probits(padded(neurons_));
  const Padded weights = pad(x);
  for (std::size_t i = 0; i < probits.size(); i += simd::lanes) {
    simd::Floats sum = simd::broadcast(offset_);
    for (std::size_t j = 0; j < x.size(); ++j) {
      sum = simd::fma(simd::broadcast(weights[j]), simd::load(&by_weight_[j * probits.size() + i]),
                      sum);
    }
    simd::store(&probits[i], sum);
  }
  return probits;
}

LatentGaussian::Newton Sticks::linearise(const Vector& x, const Derivatives& derivatives) const {
  const std::size_t size = x.size(), stride = padded(size);
  const Padded at = probits(x);
  Newton newton{Band(size, size - 1), Vector(size)};
  std::vector<std::size_t> informative;
  for (std::size_t i = 0; i < neurons_; ++i) {
    if (derivatives.curvature[i] == 0) continue;
    informative.push_back(i);
    const double pull = derivatives.slope[i] + derivatives.curvature[i] * (at[i] - offset_);
    for (std::size_t j = 0; j < size; ++j) newton.pull[j] += pull * by_neuron_[i * stride + j];
  }
  // design' curvature design, a few rows at a time so that their sums stay in registers
  constexpr std::size_t together = 8;
  for (std::size_t top = 0; top < size; top += together) {
    for (std::size_t left = 0; left < top + together; left += simd::lanes) {
      simd::Floats sums[together]{};
      for (const std::size_t i : informative) {
        const float* design = &by_neuron_[i * stride];
        const simd::Floats weighted = derivatives.curvature[i] * simd::load(design + left);
        for (std::size_t k = 0; k < together; ++k) {
          sums[k] = simd::fma(simd::broadcast(design[top + k]), weighted, sums[k]);
        }
      }
      float entries[together][simd::lanes];
      for (std::size_t k = 0; k < together; ++k) simd::store(entries[k], sums[k]);
      for (std::size_t row = top; row < std::min(top + together, size); ++row) {
        for (std::size_t column = left; column < left + simd::lanes && column <= row; ++column) {
          newton.precision.at(row, row - column) =
              entries[row - top][column - left] + (row == column);
        }
      }
    }
  }
  return newton;
}

Counts spike_counts(const Chain& chain, const Members& members) {
  Counts counts(chain.model.frames());
  for (const std::size_t i : members) {
    for (const Spike spike : chain.state.spikes[i]) ++counts.yes[spike.frame];
  }
  const auto size = static_cast<float>(members.size());
  for (std::size_t t = 0; t < chain.model.frames(); ++t) counts.no[t] = size - counts.yes[t];
  return counts;
}

Counts stick_counts(const Labels& labels, std::size_t stick) {
  Counts counts(labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    counts.yes[i] = labels[i] == static_cast<int>(stick);
    counts.no[i] = labels[i] > static_cast<int>(stick);
  }
  return counts;
}

}  // namespace cytobayes::calcium

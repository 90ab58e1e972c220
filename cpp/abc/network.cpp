#include "abc/network.hpp"

#include <algorithm>

#include "parallel/threads.hpp"
#include "simd/vector.hpp"

namespace cytobayes::abc {

Network::Network(std::vector<double> centre, std::vector<double> scale, double reach)
    : centre_(std::move(centre)), gain_(std::move(scale)), reach_(reach), widest_(inputs()) {
  for (double& gain : gain_) gain = 1 / gain;
}

void Network::add_layer(std::span<const float> weights, std::span<const float> biases) {
  Layer layer{outputs(), biases.size(), (biases.size() + strip - 1) / strip * strip, {}};
  layer.rows.resize((1 + layer.inputs) * layer.padded);
  std::ranges::copy(biases, layer.rows.data());
  for (std::size_t input = 0; input < layer.inputs; ++input) {
    std::ranges::copy(weights.subspan(input * layer.outputs, layer.outputs),
                      layer.rows.data() + (1 + input) * layer.padded);
  }
  widest_ = std::max(widest_, layer.padded);
  layers_.push_back(std::move(layer));
}

void Network::apply(const double* in, std::size_t count, double* out) const {
  const parallel::FastFloats fast;
  std::vector<float> values(abreast * widest_), next(abreast * widest_);
  for (std::size_t first = 0; first < count; first += abreast) {
    const std::size_t used = std::min(abreast, count - first);
    for (std::size_t i = 0; i < used; ++i, in += inputs())
      standardise(in, values.data() + i * widest_);
    for (const Layer& layer : layers_) {
      forward(layer, values.data(), next.data());
      values.swap(next);
    }
    for (std::size_t i = 0; i < used; ++i)
      out = std::copy_n(values.data() + i * widest_, outputs(), out);
  }
}

void Network::standardise(const double* in, float* out) const {
  const double reach = reach_;
  for (std::size_t j = 0; j < inputs(); ++j) {
    const double standard = (in[j] - centre_[j]) * gain_[j];
    const double held = standard < reach ? standard : reach;
    out[j] = static_cast<float>(held > -reach ? held : -reach);
  }
}

// Each weight is loaded once for all the examples, and the sums stay in registers.
void Network::forward(const Layer& layer, const float* in, float* out) const {
  using simd::Floats, simd::lanes;
  constexpr std::size_t vectors = 2;
  const bool last = &layer == &layers_.back();
  for (std::size_t first = 0; first < layer.outputs; first += vectors * lanes) {
    const float* row = &layer.rows[first];
    Floats sums[abreast * vectors];
#pragma GCC unroll 12
    for (std::size_t k = 0; k < abreast * vectors; ++k) {
      sums[k] = simd::load(row + k % vectors * lanes);
    }
    for (std::size_t j = 0; j < layer.inputs; ++j) {
      row += layer.padded;
#pragma GCC unroll 12
      for (std::size_t k = 0; k < abreast * vectors; ++k) {
        const Floats value = simd::broadcast(in[k / vectors * widest_ + j]);
        sums[k] = simd::fma(value, simd::load(row + k % vectors * lanes), sums[k]);
      }
    }
#pragma GCC unroll 12
    for (std::size_t k = 0; k < abreast * vectors; ++k) {
      simd::store(out + k / vectors * widest_ + first + k % vectors * lanes,
                  last ? sums[k] : simd::max(sums[k], Floats{}));
    }
  }
}

}  // namespace cytobayes::abc

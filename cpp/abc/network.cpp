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
  using simd::Floats, simd::lanes;
  constexpr std::size_t vectors = strip / lanes;
  const parallel::FastFloats fast;
  std::vector<float> values(widest_), next(widest_);
  for (std::size_t i = 0; i < count; ++i, in += inputs(), out += outputs()) {
    for (std::size_t j = 0; j < inputs(); ++j) {
      const double standard = (in[j] - centre_[j]) * gain_[j];
      const double held = standard < reach_ ? standard : reach_;
      values[j] = static_cast<float>(held > -reach_ ? held : -reach_);
    }
    for (const Layer& layer : layers_) {
      for (std::size_t first = 0; first < layer.padded; first += strip) {
        const float* row = &layer.rows[first];
        Floats sum[vectors];
        for (std::size_t v = 0; v < vectors; ++v) sum[v] = simd::load(row + v * lanes);
        for (std::size_t j = 0; j < layer.inputs; ++j) {
          row += layer.padded;
          for (std::size_t v = 0; v < vectors; ++v) {
            sum[v] = simd::fma(simd::broadcast(values[j]), simd::load(row + v * lanes), sum[v]);
          }
        }
        const bool last = &layer == &layers_.back();
        for (std::size_t v = 0; v < vectors; ++v) {
          simd::store(&next[first + v * lanes], last ? sum[v] : simd::max(sum[v], Floats{}));
        }
      }
      values.swap(next);
    }
    std::copy_n(values.begin(), outputs(), out);
  }
}

}  // namespace cytobayes::abc

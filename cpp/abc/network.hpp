// Learned summaries: a small dense network, trained elsewhere.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace cytobayes::abc {

class Network {
 public:
  // An input enters as (x - centre) / scale, held within +-reach.
  Network(std::vector<double> centre, std::vector<double> scale, double reach);

  // weights is (outputs so far, biases.size()). A ReLU follows every layer but the last.
  void add_layer(std::span<const float> weights, std::span<const float> biases);

  std::size_t inputs() const { return centre_.size(); }
  std::size_t outputs() const { return layers_.empty() ? inputs() : layers_.back().outputs; }

  // in is (count, inputs) and out is (count, outputs).
  void apply(const double* in, std::size_t count, double* out) const;

 private:
  static constexpr std::size_t strip = 32;   // a layer is padded to this: two of the widest vectors
  static constexpr std::size_t abreast = 6;  // examples that pass through a layer together

  struct Layer {
    std::size_t inputs, outputs, padded;
    std::vector<float> rows;  // (1 + inputs, padded), the biases first
  };

  void standardise(const double* in, float* out) const;

  // in and out are (abreast, widest_).
  void forward(const Layer& layer, const float* in, float* out) const;

  std::vector<double> centre_, gain_;
  double reach_;
  std::vector<Layer> layers_;
  std::size_t widest_;
};

}  // namespace cytobayes::abc

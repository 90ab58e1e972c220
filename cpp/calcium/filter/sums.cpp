#include "calcium/filter/sums.hpp"

#include "calcium/filter/kalman.hpp"

namespace cytobayes::calcium {
namespace {

constexpr std::size_t frames_per_sum = 64;  // after which float sums are moved to doubles

// A product of many precisions, with its exponent kept apart so that it cannot underflow.
struct Product {
  Floats mantissa = broadcast(1);
  Ints exponent{};

  CYTOBAYES_INLINE void times(Floats factor) {
    constexpr std::int32_t one = 0x3f800000;
    const Ints bits = Ints(mantissa * factor) - one;
    exponent += bits >> 23;
    mantissa = Floats((bits & 0x007fffff) + one);
  }

  Floats log() const {
    return fma(simd::to_floats(exponent), broadcast(std::numbers::ln2_v<float>),
               simd::log(mantissa));
  }
};

void filter_block(const System& system, const Matrix& traits, const Block& block,
                  FilterSums* rows) {
  const BlockFilter filter(system, traits, block);
  const Dynamics& dynamics = filter.dynamics;
  const BlockView sizes(system.sizes, block);
  const std::size_t frames = system.model.frames();
  Mean response;  // to the spikes alone
  Product precisions;
  Floats observed{}, residual{}, cross{}, signal{};
  const auto add_frame = [&](std::size_t t, const Gains& gains, Floats innovation, auto&&...) {
    response.add_influx(dynamics.influx * sizes[t]);
    const Floats explained = -response.observe(Floats{}, gains);
    response.advance(dynamics);
    const Floats weighted = innovation * gains.precision;
    residual = fma(weighted, innovation, residual);
    cross = fma(weighted, explained, cross);
    signal = fma(explained * gains.precision, explained, signal);
    const Ints seen = gains.precision != 0;
    observed = seen ? observed + 1.0f : observed;
    precisions.times(seen ? gains.precision : broadcast(1));

    if ((t + 1) % frames_per_sum != 0 && t + 1 < frames) [[likely]]
      return;
    const Floats sums[] = {observed, -precisions.log(), residual, cross, signal};
    observed = residual = cross = signal = Floats{};
    precisions = {};
    for (std::size_t lane = 0; lane < block.used; ++lane) {
      rows[lane] = rows[lane] + FilterSums{sums[0][lane], sums[1][lane], sums[2][lane],
                                           sums[3][lane], sums[4][lane]};
    }
  };
  filter.forward(add_frame);
}

}  // namespace

std::vector<FilterSums> filter_sums(const System& system, const Matrix& traits) {
  std::vector<FilterSums> rows(system.model.rows()), neurons(system.model.neurons());
  for_each_block(
      system, [&](const Block& block) { filter_block(system, traits, block, &rows[block.first]); });
  for (std::size_t i = 0; i < neurons.size(); ++i) {
    const FilterSums* first = &rows[i * system.model.pieces];
    neurons[i] = std::accumulate(first, first + system.model.pieces, FilterSums{});
    neurons[i].log_determinant += Noise::log_determinant(traits, i, neurons[i].observed);
  }
  return neurons;
}

}  // namespace cytobayes::calcium

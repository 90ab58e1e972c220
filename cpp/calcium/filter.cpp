// The likelihood of the traces given the spikes.
#include "calcium/kalman.hpp"

namespace cytobayes::calcium {
namespace {

// Float sums are moved to doubles this often. Precisions are multiplied, four to one logarithm.
constexpr std::size_t frames_per_sum = 64, frames_per_log = 4;

void filter_block(const Chain& chain, const Matrix& traits, const Block& block, Fit* rows) {
  const Dynamics dynamics(traits, block);
  const Strip sizes(chain.sizes, block);
  const std::size_t frames = chain.model.frames();
  Mean response;  // to the spikes alone
  Floats observed{}, logs{}, residual{}, cross{}, signal{}, product = broadcast(1);
  filter_forward(chain, block, dynamics,
                 [&](std::size_t t, const Gains& gains, Floats innovation, auto&&...) {
                   response.add_influx(dynamics.influx * sizes[t]);
                   const Floats explained = -response.observe(Floats{}, gains);
                   response.advance(dynamics);
                   const Floats weighted = innovation * gains.precision;
                   residual = fma(weighted, innovation, residual);
                   cross = fma(weighted, explained, cross);
                   signal = fma(explained * gains.precision, explained, signal);
                   const Ints seen = gains.precision != 0;
                   observed = seen ? observed + 1.0f : observed;
                   product = seen ? product * gains.precision : product;

                   const bool last = t + 1 == frames;
                   if ((t + 1) % frames_per_log != 0 && !last) return;
                   logs += simd::log(product), product = broadcast(1);
                   if ((t + 1) % frames_per_sum != 0 && !last) return;
                   const Floats sums[] = {observed, logs, residual, cross, signal};
                   observed = logs = residual = cross = signal = Floats{};
                   for (std::size_t lane = 0; lane < block.used; ++lane) {
                     Fit& fit = rows[lane];
                     fit.observed += sums[0][lane], fit.log_determinant -= sums[1][lane];
                     fit.residual += sums[2][lane], fit.cross += sums[3][lane];
                     fit.signal += sums[4][lane];
                   }
                 });
}

}  // namespace

std::vector<Fit> filter(const Chain& chain, const Matrix& traits) {
  std::vector<Fit> rows(chain.model.traces.rows()), neurons(chain.model.neurons());
  for_each_block(
      chain, [&](const Block& block) { filter_block(chain, traits, block, &rows[block.first]); });
  for (std::size_t i = 0; i < neurons.size(); ++i) {
    const Fit* first = &rows[i * chain.model.pieces];
    neurons[i] = std::accumulate(first, first + chain.model.pieces, Fit{});
    neurons[i].log_determinant += 2 * neurons[i].observed * traits[kNoise][i];
  }
  return neurons;
}

}  // namespace cytobayes::calcium

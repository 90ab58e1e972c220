// The amplitudes' atoms, given which spike has which. With the calcium integrated out, the
// log-likelihood is exactly quadratic in them, and one pass of the filter finds it.
#include "calcium/filter/kalman.hpp"
#include "calcium/steps/steps.hpp"

namespace cytobayes::calcium {
namespace {

// In the atoms that are in use: the gradient, and then the negative Hessian's lower triangle.
using Quadratic = Vector;

constexpr std::size_t entry(std::size_t count, std::size_t j, std::size_t k) {
  return count + std::max(j, k) * (std::max(j, k) + 1) / 2 + std::min(j, k);
}

void regress_block(const Chain& chain, const Block& block, const std::vector<float>& atoms,
                   Quadratic* rows) {
  const BlockFilter filter(chain.system, chain.state.traits, block);
  const Dynamics& dynamics = filter.dynamics;
  const BlockView sizes(chain.system.sizes, block);
  const std::size_t count = atoms.size(), entries = entry(count, count, 0);
  Mean responses[most_amplitudes];
  std::vector<Floats> sums(entries);
  filter.forward([&](std::size_t t, const Gains& gains, Floats innovation, auto&&...) {
    const Floats size = sizes[t];
    Floats explained[most_amplitudes], *products = &sums[count];
    for (std::size_t j = 0; j < count; ++j) {
      responses[j].add_influx(size == atoms[j] ? dynamics.influx : Floats{});
      explained[j] = -responses[j].observe(Floats{}, gains);
      responses[j].advance(dynamics);
      const Floats weighted = explained[j] * gains.precision;
      sums[j] = fma(weighted, innovation, sums[j]);
      for (std::size_t k = 0; k <= j; ++k, ++products)
        *products = fma(weighted, explained[k], *products);
    }
  });
  for (std::size_t lane = 0; lane < block.used; ++lane) {
    for (const Floats& sum : sums) rows[lane].push_back(sum[lane]);
  }
}

Quadratic regress(const Chain& chain, const std::vector<float>& atoms) {
  std::vector<Quadratic> rows(chain.model.rows());
  for_each_block(chain.system, [&](const Block& block) {
    regress_block(chain, block, atoms, &rows[block.first]);
  });
  Quadratic total(rows[0].size());
  for (const Quadratic& row : rows) std::ranges::transform(total, row, total.begin(), std::plus{});
  return total;
}

// Of an atom's logarithm, under a Gamma base with mean 1.
double log_base_density(const Model& model, double amplitude) {
  return model.amplitude_shape * (std::log(amplitude) - amplitude);
}

// With a normal in place of the Gamma base, each atom's conditional is normal.
void overrelax(Chain& chain, const std::vector<std::size_t>& used, Quadratic quadratic) {
  const std::size_t count = used.size();
  for (std::size_t j = 0; j < count; ++j) {
    double& atom = chain.state.amplitudes[used[j]];
    const double curvature = quadratic[entry(count, j, j)], shape = chain.model.amplitude_shape;
    const Normal close{(curvature * atom + quadratic[j] + shape) / (curvature + shape),
                       1 / std::sqrt(curvature + shape)};
    const double move = close.overrelaxed(atom, chain.stream.normal());
    if (!(atom + move > 1e-30)) continue;
    const double log_prior_ratio = (shape - 1) * std::log1p(move / atom) - shape * move;
    const double log_ratio = move * (quadratic[j] - 0.5 * curvature * move) + log_prior_ratio;
    if (!chain.accept(log_ratio - close.log_ratio(atom, move))) continue;
    atom += move;
    for (std::size_t k = 0; k < count; ++k) quadratic[k] -= quadratic[entry(count, j, k)] * move;
  }
}

// Larger atoms and smaller gains give the same traces, so only the priors judge this move.
void trade_with_gain(Chain& chain) {
  State& state = chain.state;
  const Normal prior = chain.model.centre_priors[kGain];
  if (!prior.is_free()) return;
  const double precision =
      chain.model.amplitude_shape * static_cast<double>(state.amplitudes.size());
  const double move = 2 * chain.stream.normal() / std::sqrt(precision), factor = std::exp(move);
  double log_ratio = prior.log_ratio(state.centres[kGain], -move);
  for (const double amplitude : state.amplitudes) {
    log_ratio += log_base_density(chain.model, amplitude * factor) -
                 log_base_density(chain.model, amplitude);
  }
  if (!chain.accept(log_ratio)) return;
  for (double& amplitude : state.amplitudes) amplitude *= factor;
  for (double& gain : state.traits[kGain]) gain -= move;
  state.centres[kGain] -= move;
}

}  // namespace

void update_atoms(Chain& chain) {
  const Vector counts = chain.atom_counts();
  const double shape = chain.model.amplitude_shape;
  std::vector<std::size_t> used;
  std::vector<float> sizes;
  for (std::size_t j = 0; j < counts.size(); ++j) {
    double& atom = chain.state.amplitudes[j];
    if (counts[j] > 0) {
      used.push_back(j);
      sizes.push_back(static_cast<float>(atom));
    } else {
      atom = std::max(random::gamma(chain.stream, shape) / shape, 1e-30);
    }
  }
  if (!used.empty()) overrelax(chain, used, regress(chain, sizes));
  trade_with_gain(chain);
  chain.write_sizes();
}

}  // namespace cytobayes::calcium

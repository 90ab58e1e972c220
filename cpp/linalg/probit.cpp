#include "linalg/probit.hpp"

#include <algorithm>

#include "simd/math.hpp"

namespace cytobayes::linalg {
namespace {

using simd::Floats;
using simd::load;

// Phi(-|x|) = scaled * exp(exponent), to about one part in a million however far out x lies.
struct Tail {
  Floats scaled, exponent, density, mass;

  CYTOBAYES_INLINE explicit Tail(Floats x) {
    const Floats t = 1.0f / simd::fma(simd::abs(x), simd::broadcast(0.3f), simd::broadcast(1));
    scaled = t * simd::polynomial(t, 0.119682646f, 0.119689092f, 0.108743527f, 0.0889274275f,
                                  0.0516928721f, 0.0359859429f, 0.00696567547f, -0.0508836885f,
                                  0.0191967508f);
    exponent = -0.5f * x * x;
    density = simd::exp(exponent);
    mass = scaled * density;
  }
};

CYTOBAYES_INLINE simd::Pair log_probits(Floats x) {
  const Tail tail(x);
  const Floats rare = tail.exponent + simd::log(tail.scaled), usual = simd::log(1.0f - tail.mass);
  return {x < 0 ? rare : usual, x < 0 ? usual : rare};
}

CYTOBAYES_INLINE simd::Pair derivatives(Floats yes, Floats no, Floats x) {
  constexpr float normal_peak = 0.39894228f;
  const Tail tail(x);
  const Floats rare = normal_peak / tail.scaled;
  const Floats usual = normal_peak * tail.density / (1.0f - tail.mass);
  const Floats up = x < 0 ? rare : usual, down = x < 0 ? usual : rare;  // density over probability
  yes *= up;
  no *= down;
  return {yes - no, simd::max(yes * (up + x) + no * (down - x), Floats{})};
}

// Adds up counts times log probabilities, in an order that no vector width changes.
double weigh(const Counts& counts, auto logs_at) {
  simd::Tile sums{};
  for (std::size_t i = 0; i < counts.yes.size(); i += simd::lanes) {
    const auto [yes, no] = logs_at(i);
    float* sum = sums.lane + i % simd::tile_width;
    simd::store(sum, load(sum) + simd::fma(load(&counts.yes[i]), yes, load(&counts.no[i]) * no));
  }
  double total = 0;
  for (const float sum : sums.lane) total += sum;
  return total;
}

}  // namespace

LogProbits::LogProbits(const Padded& x) : yes(x.size()), no(x.size()) {
  for (std::size_t i = 0; i < x.size(); i += simd::lanes) {
    const auto [first, second] = log_probits(load(&x[i]));
    simd::store(&yes[i], first);
    simd::store(&no[i], second);
  }
}

Padded LogProbits::log_odds() const {
  Padded odds(yes.size());
  std::ranges::transform(yes, no, odds.begin(), std::minus{});
  return odds;
}

double LogProbits::log_likelihood(const Counts& counts) const {
  return weigh(counts, [&](std::size_t i) { return simd::Pair{load(&yes[i]), load(&no[i])}; });
}

double log_likelihood(const Counts& counts, const Padded& x) {
  return weigh(counts, [&](std::size_t i) { return log_probits(load(&x[i])); });
}

Derivatives::Derivatives(const Counts& counts, const Padded& x, const Padded& variances)
    : slope(x.size()), curvature(x.size()) {
  for (std::size_t i = 0; i < x.size(); i += simd::lanes) {
    const Floats yes = load(&counts.yes[i]), no = load(&counts.no[i]), centre = load(&x[i]);
    simd::Pair found = derivatives(yes, no, centre);
    if (!variances.empty()) {  // the three-point Gauss-Hermite rule
      const Floats reach = simd::sqrt(3.0f * simd::max(load(&variances[i]), Floats{}));
      const simd::Pair low = derivatives(yes, no, centre - reach),
                       high = derivatives(yes, no, centre + reach);
      found = {(4.0f * found.first + low.first + high.first) * (1.0f / 6),
               (4.0f * found.second + low.second + high.second) * (1.0f / 6)};
    }
    simd::store(&slope[i], found.first);
    simd::store(&curvature[i], found.second);
  }
}

}  // namespace cytobayes::linalg

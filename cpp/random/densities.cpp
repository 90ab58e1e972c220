#include "random/densities.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

namespace cytobayes::random {
namespace {

// Of the standard normal's mass above x.
double log_tail(double x) {
  if (x < 30) return std::log(std::erfc(x / std::numbers::sqrt2) / 2);
  return -x * x / 2 - std::log(x * std::sqrt(2 * std::numbers::pi)) + std::log1p(-1 / (x * x));
}

// The bounds in standard units, mirrored if need be so that most of the range lies above 0.
struct StandardRange {
  double low, high, sign = 1;

  explicit StandardRange(const CutNormal& cut)
      : low((cut.low - cut.whole.mean) / cut.whole.sd),
        high((cut.high - cut.whole.mean) / cut.whole.sd) {
    if (low + high >= 0) return;
    low = -std::exchange(high, -low);
    sign = -1;
  }
};

// By rejection from a uniform, a normal or an exponential, whichever is close (Robert 1995).
double standard_draw(Stream& stream, double low, double high) {
  const double nearest = std::max(low, 0.0),
               rate = (nearest + std::sqrt(nearest * nearest + 4)) / 2;
  while (true) {
    if ((high - low) * rate < 2) {
      const double x = low + (high - low) * stream.uniform();
      if (2 * std::log(stream.uniform()) < (nearest - x) * (nearest + x)) return x;
    } else if (low < 0) {
      if (const double x = stream.normal(); x > low && x < high) return x;
    } else {
      const double x = low - std::log(stream.uniform()) / rate;
      if (x < high && 2 * std::log(stream.uniform()) < -(x - rate) * (x - rate)) return x;
    }
  }
}

}  // namespace

double CutNormal::log_mass() const {
  const StandardRange range(*this);
  const double above = log_tail(range.low);
  return above + std::log(-std::expm1(std::min(log_tail(range.high) - above, -1e-300)));
}

double CutNormal::log_density(double x) const {
  return whole.log_density(x) - std::log(whole.sd * std::sqrt(2 * std::numbers::pi)) - log_mass();
}

double CutNormal::draw(Stream& stream) const {
  const StandardRange range(*this);
  // Rejection would never end where the range is lost in rounding, or is not a number.
  if (!(range.low < range.high && range.low < 1e6)) return range.sign > 0 ? low : high;
  const double x = range.sign * standard_draw(stream, range.low, range.high);
  return std::clamp(whole.mean + whole.sd * x, low, high);
}

}  // namespace cytobayes::random

// Elementary functions on vectors, as minimax polynomials good to about one part in a million.
#pragma once

#include <numbers>

#include "simd/vector.hpp"

namespace cytobayes::simd {

// c0 + c1 x + c2 x^2 + ...
template <class... Higher>
CYTOBAYES_INLINE Floats polynomial(Floats x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return broadcast(constant);
  } else {
    return fma(polynomial(x, higher...), x, broadcast(constant));
  }
}

// scale * log(x / 2^shift), for positive, normal x. Both constants come free.
template <int scale = 1, int shift = 0>
CYTOBAYES_INLINE Floats log(Floats x) {
  constexpr std::int32_t root_half = 0x3f3504f3;  // the mantissa is taken in [0.707, 1.414)
  const Ints bits = Ints(x) - (root_half + (shift << 23));
  const Floats f = Floats((bits & 0x007fffff) + root_half) - 1.0f;
  const Floats ratio = polynomial(f, scale * 1.00000083f, scale * -0.500014007f,
                                  scale * 0.333160281f, scale * -0.248967931f, scale * 0.204547584f,
                                  scale * -0.187827319f, scale * 0.122109734f);
  return fma(f, ratio, to_floats(bits >> 23) * (scale * std::numbers::ln2_v<float>));
}

// 2^x, held between 2^-125 and 2^127.
CYTOBAYES_INLINE Floats exp2(Floats x) {
  constexpr float rounder = 0x1.8p23f;  // adding it leaves the nearest integer in the low bits
  x = min(max(x, broadcast(-125.0f)), broadcast(127.0f));
  const Floats whole = x + rounder;
  const Floats fraction = polynomial(x - (whole - rounder), 1.00000012f, 0.693146944f, 0.240221202f,
                                     0.0555071309f, 0.00967554189f, 0.00132764713f);
  return Floats(Words(fraction) + (Words(whole) << 23));
}

CYTOBAYES_INLINE Floats exp(Floats x) { return exp2(x * std::numbers::log2e_v<float>); }

struct Pair {
  Floats first, second;
};

// Cosine and sine of x right angles, for x in [-1, 1].
CYTOBAYES_INLINE Pair cos_sin(Floats x) {
  const Floats s = x * x;
  return {polynomial(s, 0.99999994f, -1.23369825f, 0.253650755f, -0.0208106283f, 0.000858190644f),
          x * polynomial(s, 1.57079101f, -0.645892859f, 0.0794343427f, -0.00433309516f)};
}

}  // namespace cytobayes::simd

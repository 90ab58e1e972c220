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

// For positive, normal x.
CYTOBAYES_INLINE Floats log(Floats x) {
  constexpr std::int32_t root_half = 0x3f3504f3;  // the mantissa is taken in [0.707, 1.414)
  const Ints bits = Ints(x) - root_half;
  const Floats f = Floats((bits & 0x007fffff) + root_half) - 1.0f;
  const Floats ratio = polynomial(f, 1.00000083f, -0.500014007f, 0.333160281f, -0.248967931f,
                                  0.204547584f, -0.187827319f, 0.122109734f);
  return fma(f, ratio, to_floats(bits >> 23) * std::numbers::ln2_v<float>);
}

// log2(2^31 / x), for x from 1 to 2^31, and never negative. It is quicker than log(), which must
// be precise on both sides of its zero.
CYTOBAYES_INLINE Floats bits_below_2_31(Floats x) {
#if defined(__AVX512F__)
  const Floats mantissa = _mm512_maskz_getmant_ps(0xffff, x, _MM_MANT_NORM_p5_1, _MM_MANT_SIGN_src);
  const Floats whole = 30.0f - Floats(_mm512_maskz_getexp_ps(0xffff, x));
#else
  const Floats mantissa = Floats((Words(x) & 0x007fffffu) | 0x3f000000u);  // in [0.5, 1)
  const Floats whole = to_floats(127 + 30 - (Ints(x) >> 23));
#endif
  const Floats f = mantissa - 1.0f;
  const Floats square = f * f;  // terms are taken in pairs, which halves the chain of steps
  Floats ratio = fma(broadcast(-1.49070084f), square, polynomial(f, -0.798113048f, -1.0056504f));
  ratio = fma(ratio, square, polynomial(f, -0.490028411f, 0.260223925f));
  ratio = fma(ratio, square, polynomial(f, -1.44269669f, 0.721042275f));
  return fma(f, ratio, whole);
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

// Cosine and sine of x right angles, for x in [-1, 1], times a constant that comes free.
CYTOBAYES_INLINE Pair cos_sin(Floats x, float length = 1) {
  const Floats square = x * x;
  const auto series = [&](auto... terms) { return polynomial(square, length * terms...); };
  return {series(0.99999994f, -1.23369825f, 0.253650755f, -0.0208106283f, 0.000858190644f),
          x * series(1.57079101f, -0.645892859f, 0.0794343427f, -0.00433309516f)};
}

}  // namespace cytobayes::simd

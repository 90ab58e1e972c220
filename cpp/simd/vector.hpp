// Vectors as wide as the CPU target's registers. A kernel keeps its lanes independent of one
// another, so that its results do not depend on the width.
#pragma once

#ifndef CYTOBAYES_CORE
#error "The bindings are compiled once for all CPU targets, so they must not see vectors."
#endif

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__AVX512F__)
#include <immintrin.h>
#define CYTOBAYES_VECTOR_BYTES 64
#elif defined(__AVX2__)
#include <immintrin.h>
#define CYTOBAYES_VECTOR_BYTES 32
#else
#define CYTOBAYES_VECTOR_BYTES 16
#endif

#define CYTOBAYES_INLINE [[gnu::always_inline]] inline

namespace cytobayes::simd {

using Floats = float __attribute__((vector_size(CYTOBAYES_VECTOR_BYTES)));
using Doubles = double __attribute__((vector_size(CYTOBAYES_VECTOR_BYTES)));  // half as many lanes
using Ints = std::int32_t __attribute__((vector_size(CYTOBAYES_VECTOR_BYTES)));  // also masks
using Words = std::uint32_t __attribute__((vector_size(CYTOBAYES_VECTOR_BYTES)));

inline constexpr std::size_t lanes = sizeof(Floats) / sizeof(float);

constexpr std::size_t vectors_for(std::size_t count) { return (count + lanes - 1) / lanes; }

CYTOBAYES_INLINE Floats broadcast(float value) { return value - Floats{}; }
CYTOBAYES_INLINE Floats to_floats(Ints x) { return __builtin_convertvector(x, Floats); }
CYTOBAYES_INLINE Ints truncate(Floats x) { return __builtin_convertvector(x, Ints); }

CYTOBAYES_INLINE Floats load(const float* from) {
  Floats x;
  std::memcpy(&x, from, sizeof x);
  return x;
}
CYTOBAYES_INLINE void store(float* to, Floats x) { std::memcpy(to, &x, sizeof x); }

// Both return b where either is NaN.
CYTOBAYES_INLINE Floats max(Floats a, Floats b) {
#if defined(__AVX512F__)
  return _mm512_maskz_max_ps(0xffff, a, b);  // the unmasked forms trip a warning in GCC 12
#elif defined(__AVX2__)
  return _mm256_max_ps(a, b);
#else
  return a > b ? a : b;
#endif
}
CYTOBAYES_INLINE Floats min(Floats a, Floats b) {
#if defined(__AVX512F__)
  return _mm512_maskz_min_ps(0xffff, a, b);
#elif defined(__AVX2__)
  return _mm256_min_ps(a, b);
#else
  return a < b ? a : b;
#endif
}

// max(x, 0), taken on the bits as integers, which leaves the multipliers free.
CYTOBAYES_INLINE Floats positive_part(Floats x) { return Floats(Ints(x) > 0 ? Ints(x) : Ints{}); }

CYTOBAYES_INLINE Words xor_of_three(Words a, Words b, Words c) {
#if defined(__AVX512F__)
  return Words(_mm512_ternarylogic_epi32(__m512i(a), __m512i(b), __m512i(c), 0x96));
#else
  return a ^ b ^ c;
#endif
}

CYTOBAYES_INLINE Floats abs(Floats x) { return Floats(Words(x) & 0x7fffffffu); }

// a * b + c, rounded once on the targets that can.
CYTOBAYES_INLINE Floats fma(Floats a, Floats b, Floats c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
  return _mm256_fmadd_ps(a, b, c);
#else
  return a * b + c;
#endif
}

CYTOBAYES_INLINE double fma(double a, double b, double c) {
#if defined(__FMA__)
  return __builtin_fma(a, b, c);
#else
  return a * b + c;
#endif
}

CYTOBAYES_INLINE Floats sqrt(Floats x) {
#if defined(__AVX512F__)
  return _mm512_maskz_sqrt_ps(0xffff, x);
#elif defined(__AVX2__)
  return _mm256_sqrt_ps(x);
#else
  for (std::size_t lane = 0; lane < lanes; ++lane) x[lane] = __builtin_sqrtf(x[lane]);
  return x;
#endif
}

// Over the lanes. Whole numbers add up alike at any width.
CYTOBAYES_INLINE std::int32_t sum(Ints x) {
  using Four = std::int32_t __attribute__((vector_size(16)));
  Four parts[lanes / 4], total{};
  std::memcpy(parts, &x, sizeof x);
  for (const Four part : parts) total += part;
  total += Four{total[2], total[3], total[0], total[1]};
  return total[0] + total[1];
}

// Bit i is set where lane i of the mask is.
CYTOBAYES_INLINE unsigned lane_bits(Ints mask) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask(__m512i(mask));
#elif defined(__AVX2__)
  return static_cast<unsigned>(_mm256_movemask_ps(__m256(mask)));
#else
  unsigned bits = 0;
  for (std::size_t lane = 0; lane < lanes; ++lane) bits |= (mask[lane] & 1u) << lane;
  return bits;
#endif
}

}  // namespace cytobayes::simd

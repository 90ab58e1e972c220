// Moving numbers between lanes, and between lanes and tables.
#pragma once

#include "simd/vector.hpp"

namespace cytobayes::simd {

// In each group of four lanes: a[i], a[j], b[i], b[j].
template <int i, int j>
CYTOBAYES_INLINE Floats shuffle(Floats a, Floats b) {
  [[maybe_unused]] constexpr int order = (i | j << 2) * 0x11;
#if defined(__AVX512F__)
  return _mm512_maskz_shuffle_ps(0xffff, a, b, order);
#elif defined(__AVX2__)
  return _mm256_shuffle_ps(a, b, order);
#else
  return Floats{a[i], a[j], b[i], b[j]};
#endif
}

// Within each group of four lanes, lane j of rows[k] trades places with lane k of rows[j].
CYTOBAYES_INLINE void transpose_fours(Floats (&rows)[4]) {
  const Floats low[] = {shuffle<0, 1>(rows[0], rows[1]), shuffle<0, 1>(rows[2], rows[3])};
  const Floats high[] = {shuffle<2, 3>(rows[0], rows[1]), shuffle<2, 3>(rows[2], rows[3])};
  rows[0] = shuffle<0, 2>(low[0], low[1]);
  rows[1] = shuffle<1, 3>(low[0], low[1]);
  rows[2] = shuffle<0, 2>(high[0], high[1]);
  rows[3] = shuffle<1, 3>(high[0], high[1]);
}

// An index for each lane, held in memory, from where it is quickest to address a load.
struct Offsets {
  alignas(Ints) std::uint32_t at[lanes];

  CYTOBAYES_INLINE void set(Ints indices) {
    std::memcpy(at, &indices, sizeof at);
    asm volatile("" : "+m"(at));  // or the compiler extracts each from the register
  }
};

struct Triple {
  Floats first, second, third;
};

// In each lane, the three floats from its offset on. A fourth must be there to be read: one load
// a lane and a transpose are quicker than three gathers.
CYTOBAYES_INLINE Triple gather_triples(const float* table, const Offsets& offsets) {
  const std::uint32_t* at = offsets.at;
  Floats rows[4];
#pragma GCC unroll 4
  for (std::size_t k = 0; k < 4; ++k) {
#if defined(__AVX512F__)
    rows[k] = _mm512_maskz_broadcast_f32x4(0xffff, _mm_loadu_ps(table + at[k]));
    rows[k] = _mm512_mask_broadcast_f32x4(rows[k], 0x00f0, _mm_loadu_ps(table + at[k + 4]));
    rows[k] = _mm512_mask_broadcast_f32x4(rows[k], 0x0f00, _mm_loadu_ps(table + at[k + 8]));
    rows[k] = _mm512_mask_broadcast_f32x4(rows[k], 0xf000, _mm_loadu_ps(table + at[k + 12]));
#elif defined(__AVX2__)
    rows[k] = _mm256_loadu2_m128(table + at[k + 4], table + at[k]);
#else
    rows[k] = load(table + at[k]);
#endif
  }
  transpose_fours(rows);
  return {rows[0], rows[1], rows[2]};
}

}  // namespace cytobayes::simd

// What moves values across the lanes of an AVX register.

using Four = __m128;
constexpr int kTransposedSide = 8;

TENTERHOOK_INLINE float sum_eight(__m256 x) {
  const __m128 four = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
  const __m128 two = four + _mm_movehl_ps(four, four);
  return two[0] + two[1];
}

TENTERHOOK_INLINE float max_eight(__m256 x) {
  const __m128 four = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
  const __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
  return two[0] > two[1] ? two[0] : two[1];
}

/// Each lane is the sum of the lanes of one argument.
TENTERHOOK_INLINE Four sum_each_of_four(Four a, Four b, Four c, Four d) {
  const Four low = _mm_unpacklo_ps(a, b) + _mm_unpackhi_ps(a, b);
  const Four high = _mm_unpacklo_ps(c, d) + _mm_unpackhi_ps(c, d);
  return _mm_movelh_ps(low, high) + _mm_movehl_ps(high, low);
}

/// Transposes 8 elements of each of the first `rows` rows into 8 rows of 8; the rest are zeros.
TENTERHOOK_INLINE void transpose_block(const float* from, int64_t from_stride, int64_t rows,
                                       float* to, int64_t to_stride) {
  __m256 x[8];
  __m256 y[8];
  TENTERHOOK_UNROLL
  for (int i = 0; i < 8; ++i) {
    x[i] = i < rows ? _mm256_loadu_ps(from + i * from_stride) : _mm256_setzero_ps();
  }
  TENTERHOOK_UNROLL
  for (int i = 0; i < 8; i += 2) {
    y[i] = _mm256_unpacklo_ps(x[i], x[i + 1]);
    y[i + 1] = _mm256_unpackhi_ps(x[i], x[i + 1]);
  }
  TENTERHOOK_UNROLL
  for (int i = 0; i < 8; i += 4) {
    x[i] = _mm256_shuffle_ps(y[i], y[i + 2], 0x44);
    x[i + 1] = _mm256_shuffle_ps(y[i], y[i + 2], 0xee);
    x[i + 2] = _mm256_shuffle_ps(y[i + 1], y[i + 3], 0x44);
    x[i + 3] = _mm256_shuffle_ps(y[i + 1], y[i + 3], 0xee);
  }
  TENTERHOOK_UNROLL
  for (int i = 0; i < 4; ++i) {
    _mm256_storeu_ps(to + i * to_stride, _mm256_permute2f128_ps(x[i], x[i + 4], 0x20));
    _mm256_storeu_ps(to + (i + 4) * to_stride, _mm256_permute2f128_ps(x[i], x[i + 4], 0x31));
  }
}

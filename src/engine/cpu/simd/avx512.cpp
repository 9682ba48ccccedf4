#include "cpu/simd/kernel_table.h"

#if defined(__x86_64__)

#include <immintrin.h>

#include "cpu/simd/target.h"

namespace tenterhook {

TENTERHOOK_BEGIN_TARGET("avx512f,avx512dq,avx512vl,avx512bw,avx2,fma")
namespace {

constexpr int kLanes = 16;
constexpr int kRegisters = 32;

#include "cpu/simd/avx_lanes.inc"
#include "cpu/simd/vector.inc"

// The zero-masked forms compile to the plain instructions, and unlike the plain intrinsics they
// don't trip g++ 12's warning about uninitialised values.
constexpr __mmask16 kAllLanes = 0xffff;

TENTERHOOK_INLINE __m256 low_half(Real x) { return _mm512_maskz_extractf32x8_ps(0xff, x, 0); }
TENTERHOOK_INLINE __m256 high_half(Real x) { return _mm512_maskz_extractf32x8_ps(0xff, x, 1); }

TENTERHOOK_INLINE Real multiply_add(Real a, Real b, Real c) { return _mm512_fmadd_ps(a, b, c); }
TENTERHOOK_INLINE Real sqrt(Real x) { return _mm512_maskz_sqrt_ps(kAllLanes, x); }
TENTERHOOK_INLINE Real at_least(Real x, Real low) { return _mm512_maskz_max_ps(kAllLanes, low, x); }
TENTERHOOK_INLINE Real at_most(Real x, Real high) {
  return _mm512_maskz_min_ps(kAllLanes, high, x);
}
TENTERHOOK_INLINE float sum_lanes(Real x) { return sum_eight(low_half(x) + high_half(x)); }
TENTERHOOK_INLINE float max_lanes(Real x) {
  return max_eight(_mm256_max_ps(low_half(x), high_half(x)));
}
TENTERHOOK_INLINE void store_first(float* to, Real x, int64_t count) {
  _mm512_mask_storeu_ps(to, static_cast<__mmask16>((1U << count) - 1), x);
}

#include "cpu/simd/vector_maths.inc"
#include "cpu/simd/loops.inc"
#include "cpu/simd/gemm.inc"

constexpr KernelTable kTable = make_table("avx512", &gemm, &pack);

}  // namespace
TENTERHOOK_END_TARGET

const KernelTable& avx512_kernels() { return kTable; }

#if defined(TENTERHOOK_AVX512_BFLOAT16)

TENTERHOOK_BEGIN_TARGET("avx512bf16,avx512f,avx512dq,avx512vl,avx512bw,avx2,fma")
namespace {
namespace bfloat16 {

constexpr auto kFloat32Gemm = &gemm;

// The conversion gives the sixteen halves of `x` and then those of `y`, which are then interleaved.
TENTERHOOK_INLINE Real pair_up(Real x, Real y) {
  constexpr Bits kLaneNumbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const auto sources = reinterpret_cast<__m512i>(kLaneNumbers | (kLaneNumbers + kLanes) << 16);
  const auto halves = reinterpret_cast<__m512i>(_mm512_cvtne2ps_pbh(y, x));
  return reinterpret_cast<Real>(_mm512_permutexvar_epi16(sources, halves));
}

TENTERHOOK_INLINE Real multiply_add(Real a, Real b, Real c) {
  return _mm512_dpbf16_ps(c, reinterpret_cast<__m512bh>(a), reinterpret_cast<__m512bh>(b));
}

#include "cpu/simd/bfloat16.inc"

constexpr KernelTable kTable = make_bfloat16_table("avx512, with bfloat16");

}  // namespace bfloat16
}  // namespace
TENTERHOOK_END_TARGET

const KernelTable& avx512_bfloat16_kernels() { return bfloat16::kTable; }

#endif

}  // namespace tenterhook

#endif

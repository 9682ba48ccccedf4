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

}  // namespace tenterhook

#endif

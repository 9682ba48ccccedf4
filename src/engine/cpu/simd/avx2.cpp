#include "cpu/simd/kernel_table.h"

#if defined(__x86_64__)

#include <immintrin.h>

#include "cpu/simd/target.h"

namespace tenterhook {

TENTERHOOK_BEGIN_TARGET("avx2,fma")
namespace {

constexpr int kLanes = 8;
constexpr int kRegisters = 16;

#include "cpu/simd/avx_lanes.inc"
#include "cpu/simd/vector.inc"

TENTERHOOK_INLINE Real multiply_add(Real a, Real b, Real c) { return _mm256_fmadd_ps(a, b, c); }
TENTERHOOK_INLINE Real sqrt(Real x) { return _mm256_sqrt_ps(x); }
TENTERHOOK_INLINE Real at_least(Real x, Real low) { return _mm256_max_ps(low, x); }
TENTERHOOK_INLINE Real at_most(Real x, Real high) { return _mm256_min_ps(high, x); }
TENTERHOOK_INLINE float sum_lanes(Real x) { return sum_eight(x); }
TENTERHOOK_INLINE float max_lanes(Real x) { return max_eight(x); }

// In pieces of four, two and one, because a masked store takes dozens of cycles on AMD.
TENTERHOOK_INLINE void store_first(float* to, Real x, int64_t count) {
  if (count == kLanes) return store(to, x);
  __m128 rest = _mm256_castps256_ps128(x);
  if ((count & 4) != 0) {
    _mm_storeu_ps(to, rest);
    rest = _mm256_extractf128_ps(x, 1);
    to += 4;
  }
  if ((count & 2) != 0) {
    __builtin_memcpy(to, &rest, 2 * sizeof(float));
    rest = _mm_movehl_ps(rest, rest);
    to += 2;
  }
  if ((count & 1) != 0) *to = rest[0];
}

#include "cpu/simd/vector_maths.inc"
#include "cpu/simd/loops.inc"
#include "cpu/simd/gemm.inc"

constexpr KernelTable kTable = make_table("avx2", &gemm, &pack);

}  // namespace
TENTERHOOK_END_TARGET

const KernelTable& avx2_kernels() { return kTable; }

}  // namespace tenterhook

#endif

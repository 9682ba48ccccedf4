#include "cpu/simd/kernel_table.h"

#if defined(__aarch64__)

#include <arm_neon.h>

#include "cpu/simd/target.h"

// g++ would otherwise load a tile's factors so early that its sums spill out of the registers.
#if !defined(__clang__)
#pragma GCC optimize("no-schedule-insns")
#endif

namespace tenterhook {
namespace {

constexpr int kLanes = 4;
constexpr int kRegisters = 32;
constexpr int kTransposedSide = 4;

#include "cpu/simd/vector.inc"

using Four = Real;

TENTERHOOK_INLINE Real multiply_add(Real a, Real b, Real c) { return vfmaq_f32(c, a, b); }
TENTERHOOK_INLINE Real sqrt(Real x) { return vsqrtq_f32(x); }
TENTERHOOK_INLINE Real at_least(Real x, Real low) { return vmaxq_f32(x, low); }
TENTERHOOK_INLINE Real at_most(Real x, Real high) { return vminq_f32(x, high); }
TENTERHOOK_INLINE float sum_lanes(Real x) { return vaddvq_f32(x); }
TENTERHOOK_INLINE float max_lanes(Real x) { return vmaxvq_f32(x); }

TENTERHOOK_INLINE void store_first(float* to, Real x, int64_t count) {
  if (count == kLanes) return store(to, x);
  if (count > 1) vst1_f32(to, vget_low_f32(x));
  if (count != 2) to[count - 1] = count == 1 ? x[0] : x[2];
}

/// Each lane is the sum of the lanes of one argument.
TENTERHOOK_INLINE Four sum_each_of_four(Four a, Four b, Four c, Four d) {
  return vpaddq_f32(vpaddq_f32(a, b), vpaddq_f32(c, d));
}

/// Transposes 4 elements of each of the first `rows` rows into 4 rows of 4; the rest are zeros.
TENTERHOOK_INLINE void transpose_block(const float* from, int64_t from_stride, int64_t rows,
                                       float* to, int64_t to_stride) {
  Real x[4];
  TENTERHOOK_UNROLL
  for (int i = 0; i < 4; ++i) x[i] = i < rows ? load(from + i * from_stride) : Real{};
  const float32x4x2_t even = vzipq_f32(x[0], x[2]);
  const float32x4x2_t odd = vzipq_f32(x[1], x[3]);
  TENTERHOOK_UNROLL
  for (int64_t i = 0; i < 2; ++i) {
    store(to + 2 * i * to_stride, vzip1q_f32(even.val[i], odd.val[i]));
    store(to + (2 * i + 1) * to_stride, vzip2q_f32(even.val[i], odd.val[i]));
  }
}

#include "cpu/simd/vector_maths.inc"
#include "cpu/simd/loops.inc"
#include "cpu/simd/gemm.inc"

constexpr KernelTable kTable = make_table("neon", &gemm, &pack);

}  // namespace

const KernelTable& neon_kernels() { return kTable; }

}  // namespace tenterhook

#endif

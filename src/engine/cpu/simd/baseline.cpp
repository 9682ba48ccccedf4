#include "cpu/simd/eigen_gemm.h"
#include "cpu/simd/kernel_table.h"
#include "cpu/simd/target.h"

namespace tenterhook {
namespace {

constexpr int kLanes = 4;

#include "cpu/simd/vector.inc"
#include "cpu/simd/vector_portable.inc"
#include "cpu/simd/vector_maths.inc"
#include "cpu/simd/loops.inc"

constexpr KernelTable kTable = make_table("baseline", &eigen_gemm_float32);

namespace bfloat16 {

constexpr int kRegisters = 16;
constexpr int kTransposedSide = 1;
constexpr auto kFloat32Gemm = &eigen_gemm_float32;

TENTERHOOK_INLINE void transpose_block(const float* from, int64_t /*from_stride*/, int64_t rows,
                                       float* to, int64_t /*to_stride*/) {
  *to = rows > 0 ? *from : 0;
}

#include "cpu/simd/bfloat16_emulated.inc"
#include "cpu/simd/bfloat16.inc"

constexpr KernelTable kTable = make_bfloat16_table("baseline, emulating bfloat16");

}  // namespace bfloat16

}  // namespace

const KernelTable& baseline_kernels() { return kTable; }
const KernelTable& emulated_bfloat16_kernels() { return bfloat16::kTable; }

}  // namespace tenterhook

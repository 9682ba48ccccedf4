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

}  // namespace

const KernelTable& baseline_kernels() { return kTable; }

}  // namespace tenterhook

#include "cpu/isa.h"
#include "support/support.h"

// The AVX-512 table's code, with its 16 lanes and its tile sizes, compiled for AVX2. It lets a
// machine without AVX-512 test everything in that table but its few primitives.

#if defined(__x86_64__)

#include <immintrin.h>

#include "cpu/simd/target.h"

namespace tenterhook {

TENTERHOOK_BEGIN_TARGET("avx2,fma")
namespace {

constexpr int kLanes = 16;
constexpr int kRegisters = 32;

#include "cpu/simd/avx_lanes.inc"
#include "cpu/simd/vector.inc"
#include "cpu/simd/vector_portable.inc"
#include "cpu/simd/vector_maths.inc"
#include "cpu/simd/loops.inc"
#include "cpu/simd/gemm.inc"

constexpr KernelTable kTable = make_table("sixteen lanes on avx2", &gemm, &pack);

namespace bfloat16 {

constexpr auto kFloat32Gemm = &gemm;

#include "cpu/simd/bfloat16_emulated.inc"
#include "cpu/simd/bfloat16.inc"

constexpr KernelTable kTable = make_bfloat16_table("sixteen lanes, emulating bfloat16");

}  // namespace bfloat16

}  // namespace
TENTERHOOK_END_TARGET

}  // namespace tenterhook

#endif

namespace tenterhook {

std::vector<const KernelTable*> testable_kernels() {
  std::vector<const KernelTable*> tables = supported_kernels();
#if defined(__x86_64__)
  if (tables.size() > 1) tables.push_back(&kTable);
#endif
  return tables;
}

std::vector<const KernelTable*> testable_bfloat16_kernels() {
  std::vector<const KernelTable*> tables;
  if (const KernelTable* real = bfloat16_kernels(best_kernels(""))) tables.push_back(real);
  tables.push_back(&emulated_bfloat16_kernels());
#if defined(__x86_64__)
  if (supported_kernels().size() > 1) tables.push_back(&bfloat16::kTable);
#endif
  return tables;
}

}  // namespace tenterhook

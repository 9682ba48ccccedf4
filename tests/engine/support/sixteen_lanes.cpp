#include "cpu/isa.h"
#include "support/support.h"

// The AVX-512 table's code, with its 16 lanes and its tile sizes, compiled for AVX2. It lets a
// machine without AVX-512 test everything in that table but five primitives.

#if defined(__x86_64__)

#include <immintrin.h>

#include "cpu/simd/target.h"

namespace tenterhook {

TENTERHOOK_BEGIN_TARGET("avx2,fma")
namespace {

constexpr int kLanes = 16;
constexpr int kRegisters = 32;

#include "cpu/simd/vector.inc"
#include "cpu/simd/vector_portable.inc"
#include "cpu/simd/vector_maths.inc"
#include "cpu/simd/loops.inc"
#include "cpu/simd/gemm.inc"

constexpr KernelTable kTable = make_table("sixteen lanes on avx2", &gemm, &pack);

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

}  // namespace tenterhook

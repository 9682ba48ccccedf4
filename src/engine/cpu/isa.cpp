#include "cpu/isa.h"

#include <algorithm>
#include <array>

#include "core/error.h"

namespace tenterhook {

std::vector<const KernelTable*> supported_kernels() {
  std::vector<const KernelTable*> tables;
  // Makevars.win says why Windows needs more.
#if defined(__x86_64__) && (!defined(_WIN32) || defined(TENTERHOOK_UNALIGNED_MOVES))
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
      tables.push_back(&avx512_kernels());
    }
    tables.push_back(&avx2_kernels());
  }
#elif defined(__aarch64__)
  tables.push_back(&neon_kernels());
#endif
  tables.push_back(&baseline_kernels());
  return tables;
}

const KernelTable& best_kernels(std::string_view cap) {
  constexpr std::array<std::string_view, 5> kFastestFirst = {"", "avx512", "avx2", "neon",
                                                             "baseline"};
  const auto rank = [&](std::string_view name) {
    return std::find(kFastestFirst.begin(), kFastestFirst.end(), name);
  };
  require(rank(cap) != kFastestFirst.end(),
          R"(`TENTERHOOK_ISA` must be "avx512", "avx2", "neon" or "baseline", not ")", cap, "\".");
  for (const KernelTable* table : supported_kernels()) {
    if (rank(table->name) >= rank(cap)) return *table;
  }
  return baseline_kernels();
}

const KernelTable* bfloat16_kernels([[maybe_unused]] const KernelTable& float32) {
#if defined(TENTERHOOK_AVX512_BFLOAT16)
  // Intel's processors since Cooper Lake have the instruction too, at half the rate of float32.
  const bool is_faster = __builtin_cpu_is("amd") || __builtin_cpu_is("cooperlake");
  if (&float32 == &avx512_kernels() && __builtin_cpu_supports("avx512bf16") && is_faster) {
    return &avx512_bfloat16_kernels();
  }
#endif
  return nullptr;
}

}  // namespace tenterhook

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
#endif
  tables.push_back(&baseline_kernels());
  return tables;
}

const KernelTable& best_kernels(std::string_view cap) {
  constexpr std::array<std::string_view, 4> kFastestFirst = {"", "avx512", "avx2", "baseline"};
  const auto rank = [&](std::string_view name) {
    return std::find(kFastestFirst.begin(), kFastestFirst.end(), name);
  };
  require(rank(cap) != kFastestFirst.end(),
          R"(`TENTERHOOK_ISA` must be "avx512", "avx2" or "baseline", not ")", cap, "\".");
  for (const KernelTable* table : supported_kernels()) {
    if (rank(table->name) >= rank(cap)) return *table;
  }
  return baseline_kernels();
}

}  // namespace tenterhook

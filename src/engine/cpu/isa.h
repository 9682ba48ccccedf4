#pragma once

#include <string_view>
#include <vector>

#include "cpu/simd/kernel_table.h"

namespace tenterhook {

/// The float32 tables that this processor and operating system can run, fastest first.
std::vector<const KernelTable*> supported_kernels();

/// The fastest supported table that does not exceed `cap`: "avx512", "avx2", "neon", "baseline", or
/// empty for no limit.
const KernelTable& best_kernels(std::string_view cap);

/// The same table with products in bfloat16, or null unless this processor makes those faster.
const KernelTable* bfloat16_kernels(const KernelTable& float32);

}  // namespace tenterhook

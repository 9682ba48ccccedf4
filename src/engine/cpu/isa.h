#pragma once

#include <string_view>
#include <vector>

#include "cpu/simd/kernel_table.h"

namespace tenterhook {

/// The float32 tables that this processor and operating system can run, fastest first.
std::vector<const KernelTable*> supported_kernels();

/// The fastest supported table that does not exceed `cap`: "avx512", "avx2", "baseline", or empty
/// for no limit.
const KernelTable& best_kernels(std::string_view cap);

}  // namespace tenterhook

#pragma once

#include <cuda_runtime_api.h>

#include "cuda/driver.h"

// Driver::sort() and Driver::sum_earlier(), on CUB.

namespace tenterhook::gpu {

int64_t radix_sort(const SortedPairs& pairs, void* workspace, int64_t workspace_bytes,
                   cudaStream_t stream);
int64_t exclusive_sum(const int32_t* values, int32_t* sums, int64_t count, void* workspace,
                      int64_t workspace_bytes, cudaStream_t stream);

}  // namespace tenterhook::gpu

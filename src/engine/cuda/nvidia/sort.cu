#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/nvidia/sort.h"
#include "cuda/nvidia/status.h"

namespace tenterhook::gpu {

int64_t radix_sort(const SortedPairs& pairs, void* workspace, int64_t workspace_bytes,
                   cudaStream_t stream) {
  constexpr int kKeyBits = 64;
  auto bytes = static_cast<size_t>(workspace_bytes);
  check(cub::DeviceRadixSort::SortPairs(workspace, bytes, pairs.keys, pairs.sorted_keys,
                                        pairs.values, pairs.sorted_values,
                                        static_cast<int>(pairs.count), 0, kKeyBits, stream),
        "sort");
  return static_cast<int64_t>(bytes);
}

int64_t exclusive_sum(const int32_t* values, int32_t* sums, int64_t count, void* workspace,
                      int64_t workspace_bytes, cudaStream_t stream) {
  auto bytes = static_cast<size_t>(workspace_bytes);
  check(cub::DeviceScan::ExclusiveSum(workspace, bytes, values, sums, static_cast<int>(count),
                                      stream),
        "take a running sum");
  return static_cast<int64_t>(bytes);
}

}  // namespace tenterhook::gpu

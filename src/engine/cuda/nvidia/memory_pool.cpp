#include "cuda/nvidia/memory_pool.h"

#include <algorithm>

#include "core/error.h"
#include "cuda/nvidia/status.h"

namespace tenterhook::gpu {
namespace {

// What a pool keeps when nothing is reserved, so that the next plan need not ask the system.
constexpr uint64_t kSpareBytes = uint64_t{256} << 20;

}  // namespace

MemoryPool::MemoryPool(int device, cudaStream_t stream) : stream_(stream) {
  int has_pools = 0;
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device),
        "describe the GPU");
  if (has_pools == 0) return;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  check(cudaMemPoolCreate(&pool_, &properties), "make a memory pool");
  keep_up_to(kSpareBytes);
}

uint64_t MemoryPool::attribute(cudaMemPoolAttr which) const {
  uint64_t value = 0;
  if (pool_ != nullptr) check(cudaMemPoolGetAttribute(pool_, which, &value), "measure its memory");
  return value;
}

void MemoryPool::keep_up_to(uint64_t bytes) {
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &bytes), "keep memory");
}

int64_t MemoryPool::free_bytes() const {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "measure its memory");
  return static_cast<int64_t>(free + attribute(cudaMemPoolAttrReservedMemCurrent) -
                              attribute(cudaMemPoolAttrUsedMemCurrent));
}

std::byte* MemoryPool::allocate(int64_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = pool_ != nullptr
                                 ? cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_)
                                 : cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "allocate");
  return static_cast<std::byte*>(memory);
}

// A failure here is an earlier one's echo, and the next wait reports it.
void MemoryPool::release(std::byte* memory) noexcept {
  if (pool_ != nullptr) {
    cudaFreeAsync(memory, stream_);
    return;
  }
  cudaStreamSynchronize(stream_);
  cudaFree(memory);
}

bool MemoryPool::reserve(int64_t bytes) {
  if (pool_ == nullptr) {
    fail(ErrorCode::kUnavailable,
         "This GPU's driver can't set memory aside.\nUse `allow_growth = TRUE`.");
  }
  std::byte* memory = allocate(bytes);
  if (memory == nullptr) return false;
  keep_up_to(std::max(attribute(cudaMemPoolAttrReservedMemCurrent), kSpareBytes));
  release(memory);
  return true;
}

}  // namespace tenterhook::gpu

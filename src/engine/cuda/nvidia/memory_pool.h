#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace tenterhook::gpu {

/// The memory of a Driver, whose header says what each method does. Where CUDA has no pools that
/// follow a stream, it allocates directly, and each release waits.
class MemoryPool {
 public:
  MemoryPool(int device, cudaStream_t stream);

  int64_t free_bytes() const;
  std::byte* allocate(int64_t bytes);
  void release(std::byte* memory) noexcept;
  bool reserve(int64_t bytes);

 private:
  uint64_t attribute(cudaMemPoolAttr which) const;
  void keep_up_to(uint64_t bytes);

  cudaStream_t stream_;
  cudaMemPool_t pool_ = nullptr;
};

}  // namespace tenterhook::gpu

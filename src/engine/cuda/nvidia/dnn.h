#pragma once

#include <memory>

#include "cuda/driver.h"
#include "cuda/nvidia/dnn_descriptor.h"

namespace tenterhook::gpu {

/// Convolutions in one stream. Like its stream, it lasts as long as the process.
class Dnn {
 public:
  explicit Dnn(cudaStream_t stream);

  /// Null if cuDNN has no deterministic way to do it at the precision that is asked for.
  std::shared_ptr<LibraryPlan> plan(const Convolution& call) const;

 private:
  cudnnHandle_t handle_ = nullptr;
};

}  // namespace tenterhook::gpu

#pragma once

#include <memory>

#include "runtime/accelerator.h"

// The NVIDIA GPU. A build without CUDA links absent/gpu.cpp in place of the rest of this folder.
// Nothing here touches the driver or loads a library until it is called.

namespace tenterhook {

bool is_built_with_cuda();

/// The names of the GPUs, of which the first is used. If none can be, throws an unavailable error
/// that says why.
Strings find_gpus();

/// A device on the first GPU. All of them share its memory. `host` runs what the GPU can't.
std::shared_ptr<Device> make_gpu_device(const AcceleratorOptions& options,
                                        const std::shared_ptr<Device>& host);

int64_t gpu_bytes_in_use();

}  // namespace tenterhook

#pragma once

#include <memory>

#include "runtime/accelerator.h"
#include "runtime/collective.h"

// The NVIDIA GPU. A build without CUDA links absent/gpu.cpp in place of the rest of this folder.
// Nothing here touches the driver or loads a library until it is called.

namespace tenterhook {

bool is_built_with_cuda();

/// The names of the GPUs. If none can be used, throws an unavailable error
/// that says why.
Strings find_gpus();

/// A device on one GPU. All on that GPU share its memory. `host` runs what the GPU can't.
std::shared_ptr<Device> make_gpu_device(const AcceleratorOptions& options,
                                        const std::shared_ptr<Device>& host);

/// Throws an unavailable error that says why, unless a suitable NCCL can be loaded.
void check_has_nccl();
/// NCCL's links between distinct GPUs. They are opened once, and again after a failure.
DeviceLinks link_gpus(const std::vector<int>& gpus);

int64_t gpu_bytes_in_use();

}  // namespace tenterhook

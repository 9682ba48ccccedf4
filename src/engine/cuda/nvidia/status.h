#pragma once

#include <cuda_runtime_api.h>

#include <string>

namespace tenterhook::gpu {

/// Throws unless the runtime's call succeeded. `doing` follows "CUDA failed to".
void check(cudaError_t status, const char* doing);

/// Why no GPU can be used, given how counting them failed. The versions are as CUDA gives them, and
/// that of a missing driver is 0.
std::string diagnose(cudaError_t status, int driver_version, int runtime_version);

}  // namespace tenterhook::gpu

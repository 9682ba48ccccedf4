#include "cuda/nvidia/status.h"

#include "core/error.h"

namespace tenterhook::gpu {
namespace {

std::string format_version(int version) { return text(version / 1000, ".", version % 1000 / 10); }

std::string describe(cudaError_t status) {
  return text(cudaGetErrorString(status), " (", cudaGetErrorName(status), ")");
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  // Or the next launch would be blamed for it.
  cudaGetLastError();
  const std::string problem = text("CUDA failed to ", doing, ": ", describe(status), ".");
  switch (status) {
    case cudaErrorMemoryAllocation:
      fail(ErrorCode::kResourceExhausted, problem, "\nUse smaller batches, or the CPU.");
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
      fail(ErrorCode::kUnavailable, problem,
           "\nInstall tenterhook again with this GPU's compute capability in "
           "`TENTERHOOK_CUDA_ARCHS`, and a toolkit that supports it.");
    case cudaErrorDevicesUnavailable:
      fail(ErrorCode::kUnavailable, problem,
           "\nAnother process may have it in exclusive mode, where each needs a GPU of its own.");
    default:
      fail(ErrorCode::kUnavailable, problem,
           "\nThe GPU may be unusable until R is restarted. The CPU still works.");
  }
}

std::string diagnose(cudaError_t status, int driver_version, int runtime_version) {
  if (status == cudaErrorStubLibrary) {
    return "The NVIDIA driver that was found is the toolkit's stub.\nTake the `stubs` folder out "
           "of `LD_LIBRARY_PATH`.";
  }
  if (driver_version == 0) return "No NVIDIA driver is installed.";
  if (status == cudaErrorInsufficientDriver) {
    return text("The NVIDIA driver is too old: it supports CUDA ", format_version(driver_version),
                ", and tenterhook was built with ", format_version(runtime_version), ".");
  }
  if (status == cudaErrorNoDevice) {
    return "The NVIDIA driver finds no GPU.\nIf there is one, check `CUDA_VISIBLE_DEVICES`.";
  }
  return text("The NVIDIA driver can't be started: ", describe(status), ".");
}

}  // namespace tenterhook::gpu

#include "cuda/gpu.h"

#include "core/error.h"

namespace tenterhook {
namespace {

[[noreturn]] void fail_without_cuda() {
  fail(ErrorCode::kUnavailable,
       "tenterhook was installed without CUDA.\nInstall it again where the CUDA toolkit, 12 or "
       "later, and "
       "cuDNN 9 can be found.");
}

}  // namespace

bool is_built_with_cuda() { return false; }

Strings find_gpus() { fail_without_cuda(); }

std::shared_ptr<Device> make_gpu_device(const AcceleratorOptions& /*options*/,
                                        const std::shared_ptr<Device>& /*host*/) {
  fail_without_cuda();
}

void check_has_nccl() { fail_without_cuda(); }

DeviceLinks link_gpus(const std::vector<int>& /*gpus*/) { fail_without_cuda(); }

int64_t gpu_bytes_in_use() { return 0; }

}  // namespace tenterhook

#include "cuda/gpu.h"

#include "cuda/gpu_device.h"

namespace tenterhook {
namespace {

// Never destroyed, because CUDA may be gone by the time that static objects are.
std::shared_ptr<gpu::Context>& shared_context() {
  static auto* context = new std::shared_ptr<gpu::Context>();
  return *context;
}

}  // namespace

bool is_built_with_cuda() { return true; }

Strings find_gpus() { return gpu::list_gpus(); }

std::shared_ptr<Device> make_gpu_device(const AcceleratorOptions& options,
                                        const std::shared_ptr<Device>& host) {
  std::shared_ptr<gpu::Context>& context = shared_context();
  if (!context) context = std::make_shared<gpu::Context>(gpu::open_driver());
  return gpu::make_device_on(context, options, host);
}

int64_t gpu_bytes_in_use() { return shared_context() ? shared_context()->bytes_in_use() : 0; }

}  // namespace tenterhook

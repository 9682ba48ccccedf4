#include "cuda/gpu.h"

#include <map>

#include "core/error.h"
#include "cuda/gpu_device.h"
#include "cuda/link_set.h"

namespace tenterhook {
namespace {

using Gpus = std::vector<int>;

// Never destroyed, because CUDA may be gone by the time that static objects are.
struct Shared {
  std::map<int, std::shared_ptr<gpu::Context>> contexts;
  std::map<Gpus, gpu::LinkSet> link_sets;
};

Shared& shared() {
  static auto* state = new Shared();
  return *state;
}

const std::shared_ptr<gpu::Context>& context_of(int index) {
  auto& contexts = shared().contexts;
  if (contexts.count(index) == 0) {
    const size_t count = gpu::list_gpus().size();
    if (static_cast<size_t>(index) >= count) {
      fail(ErrorCode::kUnavailable, "There is no `gpu:", index, "`.\nThe last is `gpu:", count - 1,
           "`.");
    }
    contexts.emplace(index, std::make_shared<gpu::Context>(gpu::open_driver(index)));
  }
  return contexts.at(index);
}

}  // namespace

bool is_built_with_cuda() { return true; }

Strings find_gpus() { return gpu::list_gpus(); }

std::shared_ptr<Device> make_gpu_device(const AcceleratorOptions& options,
                                        const std::shared_ptr<Device>& host) {
  return gpu::make_device_on(context_of(options.index), options, host);
}

void check_has_nccl() { gpu::check_can_link(); }

DeviceLinks link_gpus(const Gpus& gpus) {
  auto& link_sets = shared().link_sets;
  const auto known = link_sets.find(gpus);
  if (known != link_sets.end() && known->second.is_broken()) link_sets.erase(known);
  std::vector<gpu::Driver*> drivers;
  for (const int index : gpus) drivers.push_back(&context_of(index)->driver());
  return link_sets.try_emplace(gpus, drivers).first->second.links();
}

int64_t gpu_bytes_in_use() {
  int64_t bytes = 0;
  for (const auto& entry : shared().contexts) bytes += entry.second->bytes_in_use();
  return bytes;
}

}  // namespace tenterhook

#pragma once

#include <cstdint>
#include <vector>

#include "runtime/device.h"

namespace tenterhook {

/// Gives the kernels of the ops that join a session to its replicas.
class Collective {
 public:
  virtual ~Collective() = default;
  /// A node that is not `of_step` is only there for a hook, so the replicas won't be running it.
  virtual Kernel bind(const KernelArgs& args, const std::shared_ptr<Device>& device,
                      bool is_of_step) = 0;
};

/// One accelerator's end of a direct way to the others. They all make the same calls, each from
/// its own thread, and a call returns when the work is done. If it fails on one, it throws on all.
class DeviceLink {
 public:
  virtual ~DeviceLink() = default;
  virtual void sum(const Tensor& own, const Tensor& total) = 0;
  /// Puts each accelerator's tensor, of so many `bytes`, into `all` in turn.
  virtual void gather(const Tensor& own, const Tensor& all, const std::vector<int64_t>& bytes) = 0;
};

using DeviceLinks = std::vector<std::shared_ptr<DeviceLink>>;

}  // namespace tenterhook

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "graph/node.h"

namespace tenterhook {

class Accelerator;

/// One node's work, with every address and size already bound. Calling it must not allocate.
using Kernel = std::function<void()>;

/// What a kernel is bound to. The memory outlives the kernel; the node and this struct do not.
struct KernelArgs {
  const Node& node;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  /// For an update, a bool scalar, or empty. While it is true the kernel must change nothing.
  Tensor gate;
  /// If not null, holds the device's name, and the device may put in a more exact place.
  std::string* placement = nullptr;
};

/// Memory and kernels. A device is used by one thread at a time.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string name() const = 0;
  /// Null for a device that works on the host's memory, and is done when a kernel returns.
  virtual Accelerator* accelerator() { return nullptr; }

  /// Whether float32 products round their factors to bfloat16.
  virtual bool uses_bfloat16() const { return false; }

  /// Waits for all work. Throws a bad-data error if a kernel has met any since the last call.
  virtual void wait() {}

  /// Throws a resource-exhausted error unless `bytes` more could be allocated.
  virtual void check_room(int64_t bytes) const = 0;
  /// Uninitialised memory on this device.
  virtual std::shared_ptr<std::byte> allocate(int64_t bytes) = 0;
  /// Copies a host tensor into a tensor of the same size on this device. `from` is free at once.
  virtual void upload(const Tensor& from, const Tensor& to) = 0;
  /// Copies between two tensors of one size on this device, in turn with the kernels.
  virtual void copy_within(const Tensor& from, const Tensor& to) { upload(from, to); }

  /// Waits for earlier kernels and gives the tensor's value on the host. That is `tensor` itself if
  /// the host can read it, and otherwise a copy, made in the memory of `staging` if that is of its
  /// type.
  virtual const Tensor& download(const Tensor& tensor, Tensor& staging) = 0;

  /// A host tensor that nobody will change, on this device: itself if the kernels can read it.
  virtual Tensor take_from_host(const Tensor& from) { return copy_from_host(from); }

  virtual bool has_kernel(const OpDef& op) const = 0;
  virtual Kernel bind(const KernelArgs& args) = 0;

  Tensor make_tensor(const TensorType& type) { return {type, allocate(type.bytes())}; }
  Tensor copy_from_host(const Tensor& from) {
    Tensor to = make_tensor(from.type());
    upload(from, to);
    return to;
  }
  Tensor copy_to_host(const Tensor& from) {
    Tensor staging;
    return download(from, staging).clone();
  }
};

}  // namespace tenterhook

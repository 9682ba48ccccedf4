#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/tensor_bundle.h"
#include "runtime/device.h"

namespace tenterhook {

/// Variables by name. A store outlives the graphs and sessions that use it, which is how an
/// estimator keeps its weights between calls. A variable's memory never moves.
///
/// The variables' home is the host. While a session on an accelerator is open they also have a copy
/// there, and whichever side is behind is brought up to date when it is next used.
class VariableStore : public std::enable_shared_from_this<VariableStore> {
 public:
  /// Null if there is no such variable.
  const TensorType* type_of(const std::string& name) const;
  NamedTypes types() const;

  /// Adds a variable with the value of a host tensor, in place of any of that name.
  void insert(const std::string& name, const Tensor& value);
  /// Makes `memory`, which is on the host, the variable's own, and gives it any value that the
  /// variable had, which must be of its type. Only for a variable that no plan uses yet.
  /// The memory's other owner hears through `before_write` whenever the store may write to it.
  void move_into(const std::string& name, const Tensor& memory, std::function<void()> before_write);

  /// A variable on the host: its live memory, or else a copy that is made in `staging`.
  const Tensor& read(const std::string& name, Tensor& staging) const;
  /// Every variable on the host. The tensors may share memory with the live variables.
  NamedTensors on_host() const;
  bool is_finite() const;

  /// Lets `device` use the variables for as long as the result lives. When it goes, the host has
  /// their newest values, unless the device has failed.
  std::shared_ptr<void> share_with(const std::shared_ptr<Device>& device);
  /// The memory that the device's kernels use for a variable.
  const Tensor& memory_on(Device& device, const std::string& name);
  /// Call before the device reads or writes that memory.
  void update(Device& device) {
    for (const auto& notify : before_writes_) notify();
    if (newer_ != Side::kNeither && newer_ != side_of(device)) synchronize();
  }
  /// Call after it has written.
  void mark_changed(Device& device) {
    ++version_;
    if (accelerator_) newer_ = side_of(device);
  }

  /// Changes whenever a variable may have.
  uint64_t version() const { return version_; }

 private:
  enum class Side { kNeither, kHost, kAccelerator };

  static Side side_of(Device& device) {
    return device.accelerator() == nullptr ? Side::kHost : Side::kAccelerator;
  }
  void synchronize() const;
  void stop_sharing(bool is_still_wanted);

  NamedTensors variables_;
  uint64_t version_ = 0;
  std::vector<std::function<void()>> before_writes_;

  std::shared_ptr<Device> accelerator_;
  int sharers_ = 0;
  NamedTensors copies_;
  mutable Side newer_ = Side::kNeither;
};

}  // namespace tenterhook

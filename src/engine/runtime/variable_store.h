#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/tensor_archive.h"
#include "runtime/device.h"

namespace tenterhook {

/// Variables by name, on one device. A store outlives the graphs and sessions that use it, which is
/// how an estimator keeps its weights between calls. A variable's memory never moves.
class VariableStore {
 public:
  explicit VariableStore(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  /// The variable's memory on the device, or null.
  const Tensor* find(const std::string& name) const;
  /// Adds a variable with the value of a host tensor, in place of any of that name.
  void insert(const std::string& name, const Tensor& value);
  /// Makes `memory`, which is on the device, the variable's own, and gives it any value that the
  /// variable had, which must be of its type. Only for a variable that no plan uses yet.
  void move_into(const std::string& name, const Tensor& memory);
  void clear();

  /// Every variable on the host. The tensors may share memory with the live variables.
  NamedTensors on_host() const;
  bool is_finite() const;

  /// Changes whenever a variable may have.
  uint64_t version() const { return version_; }
  void mark_changed() { ++version_; }

 private:
  std::shared_ptr<Device> device_;
  NamedTensors variables_;
  uint64_t version_ = 0;
};

}  // namespace tenterhook

#pragma once

#include <cstdint>
#include <string>

#include "core/host_device.h"
#include "graph/node.h"
#include "ops/maths/support.h"

// What the kernels of every device need to read a node.

namespace tenterhook {

constexpr int64_t divide_up(int64_t count, int64_t divisor) {
  return (count + divisor - 1) / divisor;
}
constexpr int64_t round_up(int64_t count, int64_t unit) { return divide_up(count, unit) * unit; }

/// The node's `axis` setting, which its shape rule has checked, counted from 0.
inline int axis_of(const Node& node, int rank) {
  const auto axis = static_cast<int>(node.attrs.integer("axis"));
  return axis < 0 ? axis + rank : axis;
}

/// The node's first input, split at the `axis` setting.
inline AxisSplit split_at_axis(const Node& node) {
  const Shape& shape = node.input(0).shape();
  return split_at(shape, axis_of(node, shape.rank()));
}

/// A reduction's input, split at the one ascending run of axes that its lowering has left.
inline AxisSplit split_at_reduced_axes(const Node& node) {
  const Integers& axes = node.attrs.integers("axes");
  return split_at(node.input(0).shape(), static_cast<int>(axes[0]), static_cast<int>(axes.size()));
}

/// The name of the variable that a Gather reads, or empty.
inline std::string table_name_of(const Node& gather) {
  const Value& table = gather.input(0);
  return table.is("Variable") || table.node->attrs.flag("is_read") ? table.name() : "";
}

/// A tensor of int32 or int64 ids.
class Ids {
 public:
  explicit Ids(const Tensor& ids)
      : data_(ids.raw()), count_(ids.elements()), is_wide_(ids.dtype() == DType::kInt64) {}

  constexpr int64_t count() const { return count_; }
  constexpr bool is_wide() const { return is_wide_; }
  TENTERHOOK_HOST_DEVICE int64_t operator[](int64_t i) const {
    return is_wide_ ? static_cast<const int64_t*>(data_)[i] : static_cast<const int32_t*>(data_)[i];
  }

 private:
  const void* data_;
  int64_t count_;
  bool is_wide_;
};

/// A float32 or float64 scalar that is read on every run.
class ScalarInput {
 public:
  explicit ScalarInput(const Tensor& scalar)
      : data_(scalar.raw()), is_wide_(scalar.dtype() == DType::kFloat64) {}
  TENTERHOOK_HOST_DEVICE double get() const {
    return is_wide_ ? *static_cast<const double*>(data_) : *static_cast<const float*>(data_);
  }

 private:
  const void* data_;
  bool is_wide_;
};

inline UpdateSettings update_settings_of(const Node& update) {
  const auto setting = [&update](const char* name) { return update.attrs.number(name, 0); };
  return {setting("momentum"),     setting("first_decay"), setting("second_decay"),
          setting("epsilon"),      setting("l1"),          setting("l2"),
          setting("l2_shrinkage"), setting("beta"),        setting("rate_power")};
}

}  // namespace tenterhook

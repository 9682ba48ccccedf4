#include <algorithm>
#include <numeric>

#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

Types infer_slice(const Node& node) {
  TensorType type = node.input(0).type();
  const int axis = input_axis(node);
  const int64_t begin = node.attrs.integer("begin");
  const int64_t size = node.attrs.integer("size");
  const int64_t length = type.shape[axis];
  require(begin >= 0 && size >= 0 && (length == kUnknown || begin + size <= length),
          "Can't take elements ", begin + 1, " to ", begin + size, " along dimension ", axis + 1,
          " of shape ", type.shape, ".");
  type.shape[axis] = size;
  return {type};
}

std::optional<int64_t> slice_offset(const Node& node) {
  const AxisSplit split = split_at(node.input(0).shape(), input_axis(node));
  if (split.outer != 1) return std::nullopt;
  return node.attrs.integer("begin") * split.inner * size_of(node.types[0].dtype);
}

// The reverse of a slice: the input between zeros, in the shape of the last input. It
// starts at `begin`, after the lengths of any inputs between the two.
Value lower_pad_like(Builder& b, const Node& node) {
  const int axis = input_axis(node);
  int64_t begin = node.attrs.integer("begin");
  for (size_t i = 1; i + 1 < node.inputs.size(); ++i) begin += node.input(i).shape()[axis];
  TensorType before = node.types[0];
  TensorType after = before;
  before.shape[axis] = begin;
  after.shape[axis] -= begin + node.input(0).shape()[axis];
  return b.concat({b.fill(before, 0), node.input(0), b.fill(after, 0)}, axis);
}

// The slice of the first input that lies where the last input would, were all the others joined.
Value lower_slice_like(Builder& b, const Node& node) {
  const int axis = input_axis(node);
  int64_t begin = 0;
  for (size_t i = 1; i + 1 < node.inputs.size(); ++i) begin += node.input(i).shape()[axis];
  return b.slice(node.input(0), axis, begin, node.types[0].shape[axis]);
}

Gradient slicing_second_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  if (input != 0) return {};
  if (node.attrs.has("size")) return b.op("Slice", {grad}, node.attrs);
  Values inputs = node.inputs;
  inputs.back() = node.input(0);
  inputs.front() = grad;
  return b.op(node.op.name == "PadLike" ? "SliceLike" : "PadLike", inputs,
              Attrs(node.attrs).set({"begin", 0}));
}

Types infer_concat(const Node& node) {
  TensorType type = checked_input(node, 0, Accepts::kNotString);
  const int axis = input_axis(node);
  int64_t length = 0;
  type.shape[axis] = kUnknown;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    check_same_dtype(node, 0, i);
    const Shape& part = node.input(i).shape();
    require(part.is_compatible_with(type.shape), "Can't join shapes ", node.input(0).shape(),
            " and ", part, " along dimension ", axis + 1, ".");
    length = length == kUnknown || part[axis] == kUnknown ? kUnknown : length + part[axis];
    type.shape = merge_shapes(node, type.shape, part);
    type.shape[axis] = kUnknown;
  }
  type.shape[axis] = length;
  return {type};
}

bool is_slice_along(const Value& value, int axis) {
  return value.is("Slice") && input_axis(*value.node) == axis;
}

// The columns of a table are slices of one block, so joining them again is free if they are in
// order, and one gather if they are not.
Value rejoin_slices(Builder& b, const Values& parts, int axis) {
  if (!is_slice_along(parts[0], axis)) return {};
  const Value& whole = parts[0].node->input(0);
  std::vector<double> positions;
  for (const Value& part : parts) {
    if (!is_slice_along(part, axis) || part.node->input(0) != whole) return {};
    const int64_t begin = part.node->attrs.integer("begin");
    for (int64_t i = 0; i < part.shape()[axis]; ++i) {
      positions.push_back(static_cast<double>(begin + i));
    }
  }
  const auto count = static_cast<int64_t>(positions.size());
  const auto is_gap = [](double position, double next) { return next != position + 1; };
  if (std::adjacent_find(positions.begin(), positions.end(), is_gap) == positions.end()) {
    return b.slice(whole, axis, static_cast<int64_t>(positions[0]), count);
  }
  constexpr size_t kNarrowSlice = 4;
  if (positions.size() > kNarrowSlice * parts.size()) return {};
  return b.gather(whole, b.constant(Tensor::from_values(DType::kInt64, {count}, positions)), axis);
}

Value lower_concat(Builder& b, const Node& node) {
  const int axis = input_axis(node);
  Values parts;
  for (const Value& part : node.inputs) {
    if (part.shape()[axis] > 0) parts.push_back(part);
  }
  if (parts.size() <= 1) return parts.empty() ? node.input(0) : parts[0];
  if (parts.size() < node.inputs.size()) return b.concat(parts, axis);
  return rejoin_slices(b, parts, axis);
}

Gradient concat_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  const int axis = input_axis(node);
  if (node.types[0].shape[axis] == kUnknown) {
    Values operands{grad};
    for (size_t i = 0; i <= input; ++i) operands.push_back(node.input(i));
    return b.op("SliceLike", operands, {{"axis", axis}});
  }
  int64_t begin = 0;
  for (size_t i = 0; i < input; ++i) begin += node.input(i).shape()[axis];
  return b.slice(grad, axis, begin, node.input(input).shape()[axis]);
}

}  // namespace

void register_slicing_ops(OpRegistry& registry) {
  registry.add("Slice", infer_slice)
      .lowering(input_if_same_type)
      .view(slice_offset)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t) {
        return b.op("PadLike", {grad, node.input(0)}, node.attrs);
      });
  registry.add("Concat", infer_concat).lowering(lower_concat).gradient(concat_gradient);
  registry.add("PadLike", like_last_input)
      .lowering(lower_pad_like)
      .gradient(slicing_second_gradient);
  registry.add("SliceLike", like_last_input)
      .lowering(lower_slice_like)
      .gradient(slicing_second_gradient);
}

}  // namespace tenterhook

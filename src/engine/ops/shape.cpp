#include <algorithm>
#include <numeric>

#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

/// `from` with its dimensions after the first `kept` replaced by `wanted`.
Shape reshaped(const Shape& from, int kept, const Shape& wanted) {
  require(std::count(wanted.begin(), wanted.end(), kUnknown) <= 1,
          "Reshape can work out only one unknown dimension of ", wanted, ".");
  const Shape head = from.slice(0, kept);
  const Shape rest = from.slice(kept, from.rank());
  if (!rest.is_known()) return head.followed_by(wanted);

  Shape result = wanted;
  const auto unknown =
      static_cast<int>(std::find(wanted.begin(), wanted.end(), kUnknown) - wanted.begin());
  if (unknown < wanted.rank()) {
    result[unknown] = 1;
    result[unknown] = rest.elements() / std::max<int64_t>(result.elements(), 1);
  }
  require(result.elements() == rest.elements(), "Can't reshape ", from, " to ",
          head.followed_by(wanted), ".");
  return head.followed_by(result);
}

Types infer_reshape(const Node& node) {
  const TensorType& type = node.input(0).type();
  return {type.with_shape(reshaped(type.shape, 0, node.attrs.shape("shape")))};
}

Types infer_reshape_rest(const Node& node) {
  const TensorType& type = node.input(0).type();
  const int64_t kept = node.attrs.integer("kept");
  require(kept >= 0 && kept <= type.shape.rank(), "Can't keep ", kept, " dimension(s) of shape ",
          type.shape, ".");
  return {type.with_shape(reshaped(type.shape, static_cast<int>(kept), node.attrs.shape("shape")))};
}

Types infer_expand_dims(const Node& node) {
  const TensorType& type = node.input(0).type();
  const int rank = type.shape.rank();
  const int axis = checked_axis(node, node.attrs.integer("axis"), rank + 1);
  const Shape head = type.shape.slice(0, axis).followed_by({1});
  return {type.with_shape(head.followed_by(type.shape.slice(axis, rank)))};
}

Types infer_squeeze(const Node& node) {
  const TensorType& type = node.input(0).type();
  const Shape& shape = type.shape;
  const int axis = input_axis(node);
  require(shape[axis] == 1 || shape[axis] == kUnknown, "Can't drop a dimension of ", shape[axis],
          " from shape ", shape, ".");
  return {type.with_shape(shape.slice(0, axis).followed_by(shape.slice(axis + 1, shape.rank())))};
}

Types infer_merge_leading_dims(const Node& node) {
  const TensorType& type = node.input(0).type();
  const int last = checked_axis(node, -1, type.shape.rank());
  return {type.with_shape({type.shape.slice(0, last).elements(), type.shape[last]})};
}

Value lower_to_reshape(Builder& b, const Node& node) {
  return b.reshape(node.input(0), node.types[0].shape);
}

Value lower_reshape(Builder& b, const Node& node) {
  const Value& x = node.input(0);
  if (x.is("Reshape")) return b.reshape(x.node->input(0), node.types[0].shape);
  return input_if_same_type(b, node);
}

Gradient reshape_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  return input == 0 ? b.op("ReshapeLike", {grad, node.input(0)}) : Value();
}

Types infer_broadcast_to(const Node& node) {
  const TensorType& type = node.input(0).type();
  const Shape shape = node.attrs.shape("shape");
  require(shape.is_known() && broadcast_shapes(node, type.shape, shape) == shape,
          "Can't broadcast shape ", type.shape, " to ", shape, ".");
  return {type.with_shape(shape)};
}

Gradient broadcast_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  return input == 0 ? unbroadcast(b, grad, node.input(0)) : Value();
}

Types infer_transpose(const Node& node) {
  const TensorType& type = node.input(0).type();
  const Integers& order = node.attrs.integers("order");
  Integers axes(type.shape.rank());
  std::iota(axes.begin(), axes.end(), 0);
  require(std::is_permutation(order.begin(), order.end(), axes.begin(), axes.end()),
          "Transpose needs each axis of shape ", type.shape, " exactly once.");
  Shape result;
  for (const int64_t axis : order) result.push_back(type.shape[static_cast<int>(axis)]);
  return {type.with_shape(result)};
}

// Moving dimensions of 1 moves no data.
Value lower_transpose(Builder& b, const Node& node) {
  Integers moved;
  for (const int64_t axis : node.attrs.integers("order")) {
    if (node.input(0).shape()[static_cast<int>(axis)] != 1) moved.push_back(axis);
  }
  return std::is_sorted(moved.begin(), moved.end()) ? lower_to_reshape(b, node) : Value();
}

Gradient transpose_gradient(Builder& b, const Node& node, const Value& grad, size_t /*input*/) {
  const Integers& order = node.attrs.integers("order");
  Integers inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i) inverse[order[i]] = static_cast<int64_t>(i);
  return b.transpose(grad, inverse);
}

Types same_type(const Node& node) { return {node.input(0).type()}; }

}  // namespace

void register_shape_ops(OpRegistry& registry) {
  registry.add("Identity", same_type)
      .lowering(input_if_same_type)
      .gradient([](Builder&, const Node&, const Value& grad, size_t) { return grad; });
  registry.add("StopGradient", same_type).lowering(input_if_same_type).no_gradient();
  // Its input, marked with the `kind` and `tag` under which hooks/summaries.h encodes it.
  registry.add("Summary", same_type).lowering(input_if_same_type).no_gradient();
  // Made only by the plan compiler, to keep a variable's value from before an update.
  registry.add("Snapshot", same_type);

  registry.add("Reshape", infer_reshape)
      .lowering(lower_reshape)
      .view([](const Node&) { return 0; })
      .gradient(reshape_gradient);
  const auto add_reshaping = [&registry](const char* name, ShapeRule rule) {
    registry.add(name, std::move(rule)).lowering(lower_to_reshape).gradient(reshape_gradient);
  };
  add_reshaping("ReshapeLike", like_last_input);
  add_reshaping("ReshapeRest", infer_reshape_rest);
  add_reshaping("ExpandDims", infer_expand_dims);
  add_reshaping("Squeeze", infer_squeeze);
  add_reshaping("MergeLeadingDims", infer_merge_leading_dims);

  registry.add("BroadcastTo", infer_broadcast_to)
      .lowering([](Builder& b, const Node& node) {
        const bool stretches = node.input(0).shape().elements() != node.types[0].shape.elements();
        return stretches ? Value() : lower_to_reshape(b, node);
      })
      .gradient(broadcast_gradient);
  registry.add("BroadcastLike", like_last_input)
      .lowering([](Builder& b, const Node& node) {
        return broadcast_to(b, node.input(0), node.types[0].shape);
      })
      .gradient(broadcast_gradient);

  registry.add("Transpose", infer_transpose).lowering(lower_transpose).gradient(transpose_gradient);
}

}  // namespace tenterhook

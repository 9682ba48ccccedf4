#include "ops/ops.h"
#include "ops/rules.h"

// Ops that lengthen the dimension `axis`, and their gradients. All are lowered to other ops.

namespace tenterhook {
namespace {

// Adds `before` and `after` copies of `value`.
Types infer_pad(const Node& node) {
  TensorType type = checked_input(node, 0, Accepts::kNotString);
  const int64_t before = node.attrs.integer("before");
  const int64_t after = node.attrs.integer("after");
  require(before >= 0 && after >= 0, "Pad can't add a negative number of elements.");
  int64_t& length = type.shape[input_axis(node)];
  if (length != kUnknown) length += before + after;
  return {type};
}

Value lower_pad(Builder& b, const Node& node) {
  const int axis = input_axis(node);
  const auto margin = [&](const char* side) {
    TensorType type = node.types[0];
    type.shape[axis] = node.attrs.integer(side);
    return b.fill(type, node.attrs.number("value"));
  };
  return b.concat({margin("before"), node.input(0), margin("after")}, axis);
}

Value lower_pad_gradient(Builder& b, const Node& node) {
  const int axis = input_axis(node);
  return b.slice(node.input(0), axis, node.attrs.integer("before"), node.types[0].shape[axis]);
}

// Joins `times` copies.
Types infer_tile(const Node& node) {
  TensorType type = node.input(0).type();
  const int64_t times = node.attrs.integer("times");
  require(times >= 0, "Tile can't make a negative number of copies.");
  int64_t& length = type.shape[input_axis(node)];
  length = Shape{length, times}.elements();
  return {type};
}

/// `copies` of the untiled `shape`, along the middle of three dimensions.
Shape as_copies(const Node& node, const Shape& shape, int64_t copies) {
  const AxisSplit split = split_at(shape, input_axis(node));
  return {split.outer, copies, split.length * split.inner};
}

Value lower_tile(Builder& b, const Node& node) {
  const Value& x = node.input(0);
  const Value one = b.reshape(x, as_copies(node, x.shape(), 1));
  const Value all = broadcast_to(b, one, as_copies(node, x.shape(), node.attrs.integer("times")));
  return b.reshape(all, node.types[0].shape);
}

Value lower_tile_gradient(Builder& b, const Node& node) {
  const Shape& shape = node.types[0].shape;
  const Value all = b.reshape(node.input(0), as_copies(node, shape, node.attrs.integer("times")));
  return b.reshape(b.reduce("Sum", all, {1}), shape);
}

Gradient extension_gradient(Builder& b, const Node& node, const Value& grad, size_t /*input*/) {
  return b.op(node.op.name + "Grad", {grad, node.input(0)}, node.attrs);
}

Gradient extension_second_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  if (input != 0) return {};
  return b.op(node.op.name == "PadGrad" ? "Pad" : "Tile", {grad},
              Attrs(node.attrs).set({"value", 0.0}));
}

}  // namespace

void register_extension_ops(OpRegistry& registry) {
  registry.add("Pad", infer_pad).lowering(lower_pad).gradient(extension_gradient);
  registry.add("PadGrad", like_last_input)
      .lowering(lower_pad_gradient)
      .gradient(extension_second_gradient);
  registry.add("Tile", infer_tile).lowering(lower_tile).gradient(extension_gradient);
  registry.add("TileGrad", like_last_input)
      .lowering(lower_tile_gradient)
      .gradient(extension_second_gradient);
}

}  // namespace tenterhook

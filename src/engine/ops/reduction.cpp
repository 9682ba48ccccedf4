#include <algorithm>

#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

/// The node's axes: from 0, ascending and distinct.
Integers sorted_axes(const Node& node) {
  Integers axes = node.attrs.integers("axes");
  for (int64_t& axis : axes) axis = checked_axis(node, axis, node.input(0).rank());
  std::sort(axes.begin(), axes.end());
  require(std::adjacent_find(axes.begin(), axes.end()) == axes.end(), node.op.name,
          " was given the same axis twice.");
  return axes;
}

ShapeRule reduction_rule(Accepts accepts) {
  return [accepts](const Node& node) {
    const TensorType& type = checked_input(node, 0, accepts);
    const Integers axes = sorted_axes(node);
    Shape result;
    for (int axis = 0; axis < type.shape.rank(); ++axis) {
      if (!std::binary_search(axes.begin(), axes.end(), axis)) {
        result.push_back(type.shape[axis]);
      } else if (node.attrs.flag("keep_dims")) {
        result.push_back(1);
      }
    }
    return Types{type.with_shape(result)};
  };
}

// Kernels reduce one ascending run of adjacent axes; other sets become several reductions.
Value lower_reduction(Builder& b, const Node& node) {
  Value x = node.input(0);
  const Shape& shape = node.types[0].shape;
  if (x.shape().elements() == shape.elements() && shape.elements() > 0) return b.reshape(x, shape);
  Integers axes = sorted_axes(node);
  if (axes.empty()) return x;
  const bool adjacent = axes.back() - axes.front() + 1 == static_cast<int64_t>(axes.size());
  if (adjacent && axes == node.attrs.integers("axes")) return {};
  if (adjacent) return b.reduce(node.op.name, x, axes, node.attrs.flag("keep_dims"));
  for (const int64_t axis : axes) x = b.reduce(node.op.name, x, {axis}, true);
  return b.reshape(x, shape);
}

/// A value with the output's shape, with the reduced axes put back as dimensions of 1.
Value restore_axes(Builder& b, const Node& node, Value reduced) {
  if (node.attrs.flag("keep_dims")) return reduced;
  for (const int64_t axis : sorted_axes(node)) reduced = b.expand_dims(reduced, axis);
  return reduced;
}

Gradient sum_gradient(Builder& b, const Node& node, const Value& grad, size_t /*input*/) {
  return b.op("BroadcastLike", {restore_axes(b, node, grad), node.input(0)});
}

Gradient mean_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  const Value count =
      b.op("Size", {node.input(0)}, {{"axes", sorted_axes(node)}, {"dtype", grad.dtype()}});
  return sum_gradient(b, node, b.div(grad, count), input);
}

// Ties share the gradient equally.
Gradient extremum_gradient(Builder& b, const Node& node, const Value& grad, size_t /*input*/) {
  const Value is_winner = b.op("Equal", {node.input(0), restore_axes(b, node, node.output())});
  const Value winners = b.cast(is_winner, grad.dtype());
  const Value ties = b.reduce("Sum", winners, sorted_axes(node), true);
  return b.mul(winners, b.div(restore_axes(b, node, grad), ties));
}

// The product of the other elements, without dividing by a zero.
Gradient product_gradient(Builder& b, const Node& node, const Value& grad, size_t /*input*/) {
  const Integers axes = sorted_axes(node);
  const Value is_zero = b.binary("Equal", node.input(0), 0);
  const Value zeros = b.cast(is_zero, grad.dtype());
  const Value nonzero = b.where(is_zero, 1, node.input(0));
  const Value others = b.div(b.reduce("Prod", nonzero, axes, true), nonzero);
  const auto over_others = [&](const Value& x) { return b.sub(b.reduce("Sum", x, axes, true), x); };
  const Value other_zeros = over_others(zeros);
  // A single zero among the others stays a factor, so that the second derivative is right.
  const Value is_single =
      b.op("LogicalAnd", {b.binary("Equal", other_zeros, 1), b.op("IsFinite", {others})});
  const Value with_zero =
      b.where(is_single, b.mul(others, over_others(b.where(is_zero, node.input(0), 0))), 0);
  return b.mul(b.where(b.binary("Equal", other_zeros, 0), others, with_zero),
               restore_axes(b, node, grad));
}

Types infer_arg_extremum(const Node& node) {
  const Shape& shape = checked_input(node, 0, Accepts::kNotString).shape;
  const int axis = input_axis(node);
  require(shape[axis] != 0, node.op.name, " can't choose among no elements in shape ", shape, ".");
  return {{DType::kInt32, shape.slice(0, axis).followed_by(shape.slice(axis + 1, shape.rank()))}};
}

Value lower_sum_like(Builder& b, const Node& node) {
  const Shape& from = node.input(0).shape();
  const Shape& to = node.types[0].shape;
  const int extra = from.rank() - to.rank();
  Integers axes;
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (axis < extra || to[axis - extra] != from[axis]) axes.push_back(axis);
  }
  return b.reshape(b.reduce("Sum", node.input(0), axes), to);
}

Value lower_size(Builder& b, const Node& node) {
  double count = 1;
  for (const int64_t axis : sorted_axes(node)) {
    count *= static_cast<double>(node.input(0).shape()[static_cast<int>(axis)]);
  }
  return b.scalar(node.types[0].dtype, count);
}

}  // namespace

void register_reduction_ops(OpRegistry& registry) {
  const auto add_reduction = [&registry](const char* name, Accepts accepts) -> OpDef& {
    return registry.add(name, reduction_rule(accepts)).lowering(lower_reduction);
  };
  add_reduction("Sum", Accepts::kNumeric).gradient(sum_gradient);
  add_reduction("Mean", Accepts::kFloat).gradient(mean_gradient);
  add_reduction("Prod", Accepts::kNumeric).gradient(product_gradient);
  add_reduction("Max", Accepts::kNumeric).gradient(extremum_gradient);
  add_reduction("Min", Accepts::kNumeric).gradient(extremum_gradient);
  add_reduction("Any", Accepts::kBool);
  add_reduction("All", Accepts::kBool);
  registry.add("ArgMax", infer_arg_extremum);
  registry.add("ArgMin", infer_arg_extremum);

  // Running sums along `axis`: from its end if `reverse`, without the element itself if
  // `exclusive`.
  registry
      .add("CumSum",
           [](const Node& node) {
             input_axis(node);
             return Types{checked_input(node, 0, Accepts::kNumeric)};
           })
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t) {
        return b.op("CumSum", {grad},
                    Attrs(node.attrs).set({"reverse", !node.attrs.flag("reverse")}));
      });

  registry.add("SumLike", like_last_input)
      .lowering(lower_sum_like)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t input) {
        return input == 0 ? b.op("BroadcastLike", {grad, node.input(0)}) : Value();
      });

  // The product of the input's dimensions along `axes`.
  registry
      .add("Size",
           [](const Node& node) {
             sorted_axes(node);
             return Types{{node.attrs.dtype("dtype"), {}}};
           })
      .lowering(lower_size)
      .no_gradient();
}

}  // namespace tenterhook

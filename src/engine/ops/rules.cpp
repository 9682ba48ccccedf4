#include "ops/rules.h"

#include <algorithm>

namespace tenterhook {

const TensorType& checked_input(const Node& node, size_t position, Accepts accepts) {
  const Value& input = node.input(position);
  const DType dtype = input.dtype();
  const auto expect = [&](bool accepted, const char* wanted) {
    require(accepted, node.op.name, " needs ", wanted, ", but `", input.name(), "` is ", dtype,
            ".");
  };
  if (accepts == Accepts::kFloat) expect(is_float(dtype), "floating-point numbers");
  if (accepts == Accepts::kNumeric) expect(is_numeric(dtype), "numbers");
  if (accepts == Accepts::kInteger) expect(is_integer(dtype), "integers");
  if (accepts == Accepts::kBool) expect(dtype == DType::kBool, "logical values");
  expect(dtype != DType::kString, "numbers or logical values");
  return input.type();
}

void check_same_dtype(const Node& node, size_t first, size_t second) {
  const Value& a = node.input(first);
  const Value& b = node.input(second);
  require(a.dtype() == b.dtype(), node.op.name, " needs inputs of one dtype, but `", a.name(),
          "` is ", a.dtype(), " and `", b.name(), "` is ", b.dtype(), ".");
}

void check_input_type(const Node& node, size_t position, const char* role, const TensorType& type) {
  const Value& input = node.input(position);
  require(input.dtype() == type.dtype && input.shape().is_compatible_with(type.shape), "The ", role,
          " must be ", type, ", not ", input.type(), ".");
}

int checked_axis(const Node& node, int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "The axis given to ", node.op.name,
          " is outside a tensor of ", rank, " dimensions.");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

int input_axis(const Node& node) {
  return checked_axis(node, node.attrs.integer("axis"), node.input(0).rank());
}

Shape broadcast_shapes(const Node& node, const Shape& a, const Shape& b) {
  Shape result = a.rank() >= b.rank() ? a : b;
  const Shape& shorter = a.rank() >= b.rank() ? b : a;
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    int64_t& dim = result[result.rank() - shorter.rank() + axis];
    const int64_t other = shorter[axis];
    if (other == 1 || other == dim) continue;
    require(dim == 1 || dim == kUnknown || other == kUnknown, node.op.name,
            " can't combine shapes ", a, " and ", b, ".");
    dim = dim == 1 ? other : std::max(dim, other);
  }
  return result;
}

Shape merge_shapes(const Node& node, const Shape& a, const Shape& b) {
  require(a.is_compatible_with(b), node.op.name, " needs matching shapes, not ", a, " and ", b,
          ".");
  Shape result = a;
  for (int axis = 0; axis < a.rank(); ++axis) result[axis] = std::max(a[axis], b[axis]);
  return result;
}

ShapeRule unary_rule(Accepts accepts) {
  return [accepts](const Node& node) { return Types{checked_input(node, 0, accepts)}; };
}

ShapeRule binary_rule(Accepts accepts) {
  return [accepts](const Node& node) {
    const TensorType& a = checked_input(node, 0, accepts);
    const TensorType& b = checked_input(node, 1, accepts);
    check_same_dtype(node, 0, 1);
    return Types{a.with_shape(broadcast_shapes(node, a.shape, b.shape))};
  };
}

ShapeRule type_of_input(size_t position) {
  return [position](const Node& node) { return Types{node.input(position).type()}; };
}

Types like_last_input(const Node& node) {
  const TensorType& type = node.input(0).type();
  return {type.with_shape(node.inputs.back().shape())};
}

Value unbroadcast(Builder& b, const Value& grad, const Value& input) {
  return b.op("SumLike", {grad, input});
}

Value as_rows(Builder& b, const Value& x) {
  return x.rank() == 2 ? x : b.op("MergeLeadingDims", {x});
}

Value broadcast_to(Builder& b, const Value& x, const Shape& shape) {
  return b.op("BroadcastTo", {x}, {{"shape", shape}});
}

Value positions_along(Builder& b, const Value& x, int64_t axis) {
  const Value ones = b.op("BroadcastLike", {b.scalar(DType::kInt32, 1), x});
  return b.op("CumSum", {ones}, {{"axis", axis}, {"exclusive", true}});
}

Value take_from_rows(Builder& b, const Value& x, const Value& ids) {
  const Value flat = b.reshape(x, {kUnknown});
  const Value positions = b.op("ReshapeLike", {positions_along(b, flat, 0), x});
  return b.gather(flat, b.add(b.slice(positions, -1, 0, 1), ids));
}

Value input_if_same_type(Builder& /*b*/, const Node& node) {
  return node.input(0).type() == node.types[0] ? node.input(0) : Value();
}

}  // namespace tenterhook

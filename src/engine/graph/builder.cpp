#include "graph/builder.h"

#include <numeric>

#include "core/error.h"

namespace tenterhook {

Values Builder::apply(const OpDef& op, Values inputs, Attrs attrs) {
  require(op.kind != OpKind::kSource, op.name, " takes no inputs.");
  for (const Value& input : inputs) require(bool(input), "An input of ", op.name, " is missing.");
  const auto node = std::make_shared<Node>(op, std::move(inputs), std::move(attrs));
  node->name = inherited_name_;
  node->types = op.infer(*node);
  return emit(node);
}

Value Builder::op(std::string_view name, Values inputs, Attrs attrs) {
  return apply(registry_.find(name), std::move(inputs), std::move(attrs)).front();
}

Value Builder::op(std::string_view name, std::initializer_list<Value> inputs) {
  return op(name, Values(inputs));
}

Value Builder::op(std::string_view name, std::initializer_list<Value> inputs, const Attrs& attrs) {
  return op(name, Values(inputs), attrs);
}

Value Builder::source(std::string_view op_name, TensorType type, std::string name, Attrs attrs) {
  const auto node = std::make_shared<Node>(registry_.find(op_name), Values(), std::move(attrs));
  node->types.push_back(std::move(type));
  node->name = std::move(name);
  return emit(node).front();
}

Value Builder::constant(const Tensor& value) {
  return source("Constant", value.type(), "", {{"value", value}});
}

Value Builder::fill(const TensorType& type, double value) {
  return op("BroadcastTo", {scalar(type.dtype, value)}, {{"shape", type.shape}});
}

Value Builder::fill_like(const Value& like, double value) {
  return op("BroadcastLike", {scalar(like.dtype(), value), like});
}

std::pair<Value, Value> Builder::as_values(const Operand& x, const Operand& y) {
  const Value* typed = x.value != nullptr ? x.value : y.value;
  const DType dtype = typed != nullptr ? typed->dtype() : DType::kFloat32;
  const auto as_value = [&](const Operand& operand) {
    return operand.value != nullptr ? *operand.value : scalar(dtype, operand.number);
  };
  return {as_value(x), as_value(y)};
}

Value Builder::binary(std::string_view name, const Operand& x, const Operand& y) {
  auto [left, right] = as_values(x, y);
  return op(name, {std::move(left), std::move(right)});
}

Value Builder::clip(const Value& x, double low, double high) {
  return binary("Minimum", binary("Maximum", x, low), high);
}

Value Builder::where(const Value& condition, const Operand& yes, const Operand& no) {
  auto [chosen, other] = as_values(yes, no);
  return op("Where", {condition, std::move(chosen), std::move(other)});
}

Value Builder::cast(const Value& x, DType dtype) {
  return x.dtype() == dtype ? x : op("Cast", {x}, {{"dtype", dtype}});
}

Value Builder::matmul(const Value& a, const Value& b, bool transpose_a, bool transpose_b) {
  return op("MatMul", {a, b}, {{"transpose_a", transpose_a}, {"transpose_b", transpose_b}});
}

Value Builder::batch_matmul(const Value& a, const Value& b, bool transpose_a, bool transpose_b) {
  return op("BatchMatMul", {a, b}, {{"transpose_a", transpose_a}, {"transpose_b", transpose_b}});
}

Value Builder::reduce(std::string_view name, const Value& x, Integers axes, bool keep_dims) {
  return op(name, {x}, {{"axes", std::move(axes)}, {"keep_dims", keep_dims}});
}

Value Builder::reduce_all(std::string_view name, const Value& x) {
  Integers axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return reduce(name, x, std::move(axes));
}

Value Builder::reshape(const Value& x, const Shape& shape) {
  return op("Reshape", {x}, {{"shape", shape}});
}

Value Builder::reshape_rest(const Value& x, int kept, const Shape& rest) {
  return op("ReshapeRest", {x}, {{"kept", kept}, {"shape", rest}});
}

Value Builder::transpose(const Value& x, Integers order) {
  return op("Transpose", {x}, {{"order", std::move(order)}});
}

Value Builder::expand_dims(const Value& x, int64_t axis) {
  return op("ExpandDims", {x}, {{"axis", axis}});
}

Value Builder::concat(Values parts, int64_t axis) {
  return op("Concat", std::move(parts), {{"axis", axis}});
}

Value Builder::slice(const Value& x, int64_t axis, int64_t begin, int64_t size) {
  return op("Slice", {x}, {{"axis", axis}, {"begin", begin}, {"size", size}});
}

Value Builder::gather(const Value& table, const Value& ids, int64_t axis) {
  return op("Gather", {table, ids}, {{"axis", axis}});
}

}  // namespace tenterhook

#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

ShapeRule giving_bool(ShapeRule rule) {
  return [rule = std::move(rule)](const Node& node) {
    return Types{{DType::kBool, rule(node).front().shape}};
  };
}

Types infer_where(const Node& node) {
  const Shape& condition = checked_input(node, 0, Accepts::kBool).shape;
  const TensorType& yes = checked_input(node, 1, Accepts::kNotString);
  check_same_dtype(node, 1, 2);
  const Shape branches = broadcast_shapes(node, yes.shape, node.input(2).shape());
  return {yes.with_shape(broadcast_shapes(node, condition, branches))};
}

// Kernels take inputs of the output's shape or of one element.
Value lower_where(Builder& b, const Node& node) {
  const Shape& shape = node.types[0].shape;
  Values inputs = node.inputs;
  for (Value& input : inputs) {
    if (input.shape() != shape && input.shape().elements() != 1) {
      input = broadcast_to(b, input, shape);
    }
  }
  return inputs == node.inputs ? Value() : b.op("Where", inputs);
}

Types infer_cast(const Node& node) {
  const DType dtype = node.attrs.dtype("dtype");
  require(dtype != DType::kString, "Cast can't make strings.");
  return {{dtype, checked_input(node, 0, Accepts::kNotString).shape}};
}

}  // namespace

void register_logic_ops(OpRegistry& registry) {
  for (const char* name : {"Equal", "NotEqual", "Less", "LessEqual"}) {
    registry.add(name, giving_bool(binary_rule(Accepts::kNotString)));
  }
  for (const char* name : {"IsFinite", "IsNan"}) {
    registry.add(name, giving_bool(unary_rule(Accepts::kNotString)));
  }
  registry.add("LogicalAnd", binary_rule(Accepts::kBool));
  registry.add("LogicalOr", binary_rule(Accepts::kBool));
  registry.add("LogicalNot", unary_rule(Accepts::kBool));

  registry.add("Where", infer_where)
      .lowering(lower_where)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t input) {
        const Value& condition = node.input(0);
        const Value passed = input == 1 ? b.where(condition, grad, 0) : b.where(condition, 0, grad);
        return unbroadcast(b, passed, node.input(input));
      });
  registry.add("Cast", infer_cast)
      .lowering(input_if_same_type)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t) {
        return b.cast(grad, node.input(0).dtype());
      });
}

}  // namespace tenterhook

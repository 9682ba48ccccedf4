#include <functional>
#include <utility>

#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

/// The gradient of `y = f(x)`.
using UnaryGradient =
    std::function<Value(Builder& b, const Value& grad, const Value& x, const Value& y)>;

OpDef& add_unary(OpRegistry& registry, const char* name, Accepts accepts) {
  return registry.add(name, unary_rule(accepts), OpKind::kElementwise);
}

void add_unary(OpRegistry& registry, const char* name, Accepts accepts, UnaryGradient rule) {
  add_unary(registry, name, accepts)
      .gradient([rule = std::move(rule)](Builder& b, const Node& node, const Value& grad, size_t) {
        return rule(b, grad, node.input(0), node.output());
      });
}

/// `rule` gives the gradient in the output's shape; this sums it down to the input's.
template <typename Rule>
OpDef& add_binary(OpRegistry& registry, const char* name, Accepts accepts, Rule rule) {
  return registry.add(name, binary_rule(accepts), OpKind::kElementwise)
      .gradient([rule](Builder& b, const Node& node, const Value& grad, size_t input) {
        return unbroadcast(b, rule(b, node, grad, input), node.input(input));
      });
}

bool is_all_ones(const Value& value) {
  if (!value.is("Constant")) return false;
  const Tensor& tensor = value.node->attrs.tensor("value");
  for (int64_t i = 0; i < tensor.elements(); ++i) {
    if (tensor.at(i) != 1) return false;
  }
  return true;
}

// Every backward pass starts by multiplying with ones.
Value drop_ones(Builder& /*b*/, const Node& node) {
  for (const size_t kept : {0, 1}) {
    if (node.input(kept).type() == node.types[0] && is_all_ones(node.input(1 - kept))) {
      return node.input(kept);
    }
  }
  return {};
}

Value pow_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  const Value& base = node.input(0);
  const Value& exponent = node.input(1);
  if (input == 0) {
    // With an exponent of 0 the slope is 0, not 0 times the infinite 0^-1.
    const Value lowered = b.where(b.binary("Equal", exponent, 0), 1, b.sub(exponent, 1));
    return b.mul(grad, b.mul(exponent, b.op("Pow", {base, lowered})));
  }
  return b.mul(grad, b.mul(node.output(), b.op("Log", {b.where(b.less(0, base), base, 1)})));
}

// A tie goes to the first input.
Value pairwise_extremum_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  const Value first_won = b.op("Equal", {node.input(0), node.output()});
  return input == 0 ? b.where(first_won, grad, 0) : b.where(first_won, 0, grad);
}

void register_unary_ops(OpRegistry& registry) {
  using V = const Value&;
  constexpr double kTwoOverRootPi = 1.1283791670955126;
  add_unary(registry, "Neg", Accepts::kNumeric,
            [](Builder& b, V grad, V, V) { return b.op("Neg", {grad}); });
  add_unary(registry, "Abs", Accepts::kNumeric,
            [](Builder& b, V grad, V x, V) { return b.mul(grad, b.op("Sign", {x})); });
  add_unary(registry, "Square", Accepts::kNumeric,
            [](Builder& b, V grad, V x, V) { return b.mul(grad, b.mul(x, 2)); });
  add_unary(registry, "Sqrt", Accepts::kFloat,
            [](Builder& b, V grad, V, V y) { return b.div(grad, b.mul(y, 2)); });
  add_unary(registry, "Rsqrt", Accepts::kFloat,
            [](Builder& b, V grad, V x, V y) { return b.mul(grad, b.div(y, b.mul(x, -2))); });
  add_unary(registry, "Exp", Accepts::kFloat,
            [](Builder& b, V grad, V, V y) { return b.mul(grad, y); });
  add_unary(registry, "Expm1", Accepts::kFloat,
            [](Builder& b, V grad, V x, V) { return b.mul(grad, b.op("Exp", {x})); });
  add_unary(registry, "Log", Accepts::kFloat,
            [](Builder& b, V grad, V x, V) { return b.div(grad, x); });
  add_unary(registry, "Log1p", Accepts::kFloat,
            [](Builder& b, V grad, V x, V) { return b.div(grad, b.add(x, 1)); });
  add_unary(registry, "Sin", Accepts::kFloat,
            [](Builder& b, V grad, V x, V) { return b.mul(grad, b.op("Cos", {x})); });
  add_unary(registry, "Cos", Accepts::kFloat, [](Builder& b, V grad, V x, V) {
    return b.mul(b.op("Neg", {grad}), b.op("Sin", {x}));
  });
  add_unary(registry, "Tan", Accepts::kFloat,
            [](Builder& b, V grad, V, V y) { return b.mul(grad, b.add(b.mul(y, y), 1)); });
  add_unary(registry, "Erf", Accepts::kFloat, [](Builder& b, V grad, V x, V) {
    return b.mul(grad, b.mul(b.op("Exp", {b.op("Neg", {b.mul(x, x)})}), +kTwoOverRootPi));
  });
  add_unary(registry, "Sign", Accepts::kNumeric).no_gradient();
  for (const char* name : {"Floor", "Ceil", "Round"}) {
    add_unary(registry, name, Accepts::kFloat).no_gradient();
  }
}

void register_binary_ops(OpRegistry& registry) {
  using V = const Value&;
  add_binary(registry, "Add", Accepts::kNumeric,
             [](Builder&, const Node&, V grad, size_t) { return grad; });
  add_binary(registry, "Sub", Accepts::kNumeric, [](Builder& b, const Node&, V grad, size_t input) {
    return input == 0 ? grad : b.op("Neg", {grad});
  });
  add_binary(registry, "Mul", Accepts::kNumeric,
             [](Builder& b, const Node& node, V grad, size_t input) {
               return b.mul(grad, node.input(1 - input));
             })
      .lowering(drop_ones);
  add_binary(registry, "Div", Accepts::kFloat,
             [](Builder& b, const Node& node, V grad, size_t input) {
               const Value scaled = b.div(grad, node.input(1));
               return input == 0 ? scaled : b.op("Neg", {b.mul(scaled, node.output())});
             });
  add_binary(registry, "FloorMod", Accepts::kNumeric,
             [](Builder& b, const Node& node, V grad, size_t input) {
               return input == 0 ? grad : b.op("Neg", {b.mul(grad, b.op("FloorDiv", node.inputs))});
             });
  add_binary(registry, "Pow", Accepts::kFloat, pow_gradient);
  add_binary(registry, "Maximum", Accepts::kNumeric, pairwise_extremum_gradient);
  add_binary(registry, "Minimum", Accepts::kNumeric, pairwise_extremum_gradient);
  registry.add("FloorDiv", binary_rule(Accepts::kNumeric), OpKind::kElementwise).no_gradient();
}

}  // namespace

void register_arithmetic_ops(OpRegistry& registry) {
  register_unary_ops(registry);
  register_binary_ops(registry);

  // Made only by the fusion pass. Starts from input 0 and applies each of `ops` in turn. `sides`
  // says for each where the running value goes: 0 for a unary op, 1 or 2 for the first or second
  // operand of a binary one, whose other operand is the next input. Every input has the shape of
  // the output, or one element.
  registry.add("ElementwiseChain", [](const Node& node) {
    TensorType type = node.input(0).type();
    for (const Value& input : node.inputs) {
      type.shape = broadcast_shapes(node, type.shape, input.shape());
    }
    return Types{type};
  });
}

}  // namespace tenterhook

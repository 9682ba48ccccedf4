#include <string>

#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

enum class GradientReads { kInput, kOutput };

/// Adds an activation and the `<name>Grad` op that its gradient uses.
void add_activation(OpRegistry& registry, const std::string& name, GradientReads reads) {
  registry.add(name + "Grad", binary_rule(Accepts::kFloat), OpKind::kElementwise);
  registry.add(name, unary_rule(Accepts::kFloat), OpKind::kElementwise)
      .gradient([reads](Builder& b, const Node& node, const Value& grad, size_t) {
        const Value seen = reads == GradientReads::kInput ? node.input(0) : node.output();
        return b.op(node.op.name + "Grad", {grad, seen});
      });
}

Types along_last_axis(const Node& node) {
  const TensorType& type = checked_input(node, 0, Accepts::kFloat);
  require(type.shape.rank() > 0, node.op.name, " needs a tensor with at least one dimension.");
  return {type};
}

Value row_sums(Builder& b, const Value& x) { return b.reduce("Sum", x, {-1}, true); }

}  // namespace

void register_activation_ops(OpRegistry& registry) {
  for (const char* name : {"Relu", "Relu6", "Elu", "Selu", "Tanh", "Sigmoid", "Softplus"}) {
    add_activation(registry, name, GradientReads::kOutput);
  }
  for (const char* name : {"Gelu", "Swish"}) add_activation(registry, name, GradientReads::kInput);

  registry.add("Softmax", along_last_axis)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t) {
        return b.mul(b.sub(grad, row_sums(b, b.mul(grad, node.output()))), node.output());
      });
  registry.add("LogSoftmax", along_last_axis)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t) {
        return b.sub(grad, b.mul(b.op("Exp", {node.output()}), row_sums(b, grad)));
      });
}

}  // namespace tenterhook

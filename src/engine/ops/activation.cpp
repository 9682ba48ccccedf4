#include <string>

#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

enum class GradientReads { kInput, kOutput };

/// The derivative of an activation's slope with respect to `seen`, the value that its gradient
/// reads. Empty where that is zero.
Value slope_of_slope(Builder& b, const std::string& name, const Value& seen) {
  constexpr double kNormalDensityAtZero = 0.3989422804014327;
  if (name == "Elu" || name == "Selu") return b.cast(b.binary("LessEqual", seen, 0), seen.dtype());
  if (name == "Tanh") return b.mul(seen, -2);
  if (name == "Sigmoid") return b.sub(1, b.mul(seen, 2));
  if (name == "Softplus") return b.op("Exp", {b.op("Neg", {seen})});
  if (name == "Gelu") {
    const Value square = b.op("Square", {seen});
    return b.mul(b.mul(b.op("Exp", {b.mul(square, -0.5)}), kNormalDensityAtZero), b.sub(2, square));
  }
  if (name != "Swish") return {};
  const Value gate = b.op("Sigmoid", {seen});
  return b.op("SigmoidGrad", {b.add(b.mul(seen, b.sub(1, b.mul(gate, 2))), 2), gate});
}

/// Adds an activation and the `<name>Grad` op that its gradient uses.
void add_activation(OpRegistry& registry, const std::string& name, GradientReads reads) {
  registry.add(name + "Grad", binary_rule(Accepts::kFloat), OpKind::kElementwise)
      .gradient([name](Builder& b, const Node& node, const Value& grad, size_t input) {
        if (input == 0) return b.op(node.op.name, {grad, node.input(1)});
        const Value curvature = slope_of_slope(b, name, node.input(1));
        return curvature ? b.mul(b.mul(grad, node.input(0)), curvature) : Value();
      });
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

// The softmax of `scale` times input 0. Entries are left out, and give 0, where the optional input
// 1 is 0 or, if `causal`, where the last index exceeds the one before it.
Types infer_masked_softmax(const Node& node) {
  const TensorType& scores = checked_input(node, 0, Accepts::kFloat);
  require(scores.shape.rank() >= 2, "MaskedSoftmax needs matrices, not ", scores.shape, ".");
  if (node.inputs.size() == 1) return {scores};
  check_same_dtype(node, 0, 1);
  const Shape& mask = node.input(1).shape();
  require(broadcast_shapes(node, scores.shape, mask).is_compatible_with(scores.shape),
          "A mask of shape ", mask, " does not fit scores of shape ", scores.shape, ".");
  return {scores};
}

// The kernel reads whole rows of the mask.
Value widen_mask(Builder& b, const Node& node) {
  if (node.inputs.size() == 1) return {};
  const Value& mask = node.input(1);
  const Shape whole_rows = broadcast_shapes(node, mask.shape(), {node.types[0].shape.back()});
  if (whole_rows == mask.shape()) return {};
  return b.op("MaskedSoftmax", {node.input(0), broadcast_to(b, mask, whole_rows)}, node.attrs);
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
  registry.add("MaskedSoftmax", infer_masked_softmax)
      .lowering(widen_mask)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t input) {
        return input == 0 ? b.op("SoftmaxGrad", {grad, node.output()}, node.attrs) : Value();
      });
  registry.add("SoftmaxGrad", type_of_input(1))
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t input) {
        const Value& first = node.input(0);
        const Value& y = node.input(1);
        if (input == 0) return b.op("SoftmaxGrad", {grad, y}, node.attrs);
        const Value direct = b.mul(grad, b.sub(first, row_sums(b, b.mul(first, y))));
        return b.mul(b.sub(direct, b.mul(first, row_sums(b, b.mul(grad, y)))),
                     node.attrs.number("scale"));
      });
}

}  // namespace tenterhook

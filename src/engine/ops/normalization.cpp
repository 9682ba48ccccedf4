#include "ops/ops.h"
#include "ops/rules.h"

// Both ops take (x, gamma, beta) and give `(x - mean) / sqrt(variance + epsilon) * gamma + beta`,
// with a gamma and a beta for each position along the last dimension. LayerNorm takes the mean and
// the variance along that dimension. BatchNorm takes them along all others, and also gives them.

namespace tenterhook {
namespace {

Types infer_layer_norm(const Node& node) {
  const TensorType& x = checked_input(node, 0, Accepts::kFloat);
  require(x.shape.rank() > 0 && x.shape.back() != 0, node.op.name,
          " needs a last dimension of features, not shape ", x.shape, ".");
  check_input_type(node, 1, "scale", x.with_shape({x.shape.back()}));
  check_input_type(node, 2, "offset", x.with_shape({x.shape.back()}));
  return {x};
}

Types infer_batch_norm(const Node& node) {
  return {infer_layer_norm(node)[0], node.input(1).type(), node.input(1).type()};
}

// Takes (x, gamma, grad) and any statistics, and gives the gradients of x, gamma and beta.
Types infer_norm_gradient(const Node& node) {
  return {node.input(0).type(), node.input(1).type(), node.input(1).type()};
}

Values norm_gradient(Builder& b, const Node& node, const Values& grads,
                     const std::vector<bool>& /*is_wanted*/) {
  Values inputs{node.input(0), node.input(1), grads[0]};
  const Values outputs = node.outputs();
  inputs.insert(inputs.end(), outputs.begin() + 1, outputs.end());
  return b.op(node.op.name + "Grad", inputs, node.attrs).node->outputs();
}

Values normalized(Builder& b, const Values& x, const Attrs& settings, const Integers& axes,
                  bool keep_dims) {
  const Value mean = b.reduce("Mean", x[0], axes, keep_dims);
  const Value centered = b.sub(x[0], mean);
  const Value variance = b.reduce("Mean", b.op("Square", {centered}), axes, keep_dims);
  const Value scaled = b.div(centered, b.op("Sqrt", {b.add(variance, settings.number("epsilon"))}));
  return {b.add(b.mul(scaled, x[1]), x[2]), mean, variance};
}

Values layer_norm_composite(Builder& b, const Values& x, const Attrs& settings) {
  return {normalized(b, x, settings, {x[0].rank() - 1}, true)[0]};
}

Values batch_norm_composite(Builder& b, const Values& x, const Attrs& settings) {
  Integers axes;
  for (int axis = 0; axis + 1 < x[0].rank(); ++axis) axes.push_back(axis);
  return normalized(b, x, settings, axes, false);
}

}  // namespace

void register_normalization_ops(OpRegistry& registry) {
  registry.add("BatchNorm", infer_batch_norm)
      .composite(batch_norm_composite)
      .joint_gradient(norm_gradient);
  registry.add("LayerNorm", infer_layer_norm)
      .composite(layer_norm_composite)
      .joint_gradient(norm_gradient);
  registry.add("BatchNormGrad", infer_norm_gradient);
  registry.add("LayerNormGrad", infer_norm_gradient);
}

}  // namespace tenterhook

#include "ops/ops.h"
#include "ops/rules.h"

// A loss op takes (labels, predictions) and gives (losses, slopes), where the slopes are the
// derivative of the losses with respect to the predictions. One pass computes both.

namespace tenterhook {
namespace {

Types infer_elementwise_loss(const Node& node) {
  const TensorType& predictions = checked_input(node, 1, Accepts::kFloat);
  check_same_dtype(node, 0, 1);
  const TensorType type =
      predictions.with_shape(merge_shapes(node, node.input(0).shape(), predictions.shape));
  return {type, type};
}

Types with_loss_per_row(const Node& node, const TensorType& logits) {
  require(logits.shape.rank() > 0 && logits.shape.back() != 0, node.op.name,
          " needs logits with a last dimension of classes, not shape ", logits.shape, ".");
  return {logits.with_shape(logits.shape.slice(0, logits.shape.rank() - 1)), logits};
}

Types infer_sparse_softmax_loss(const Node& node) {
  require(node.input(0).dtype() == DType::kInt32, node.op.name, " needs int32 labels.");
  const Shape& labels = node.input(0).shape();
  Types types = with_loss_per_row(node, checked_input(node, 1, Accepts::kFloat));
  types[0].shape = merge_shapes(node, labels, types[0].shape);
  return types;
}

Gradient softmax_loss_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  const Value per_row = b.expand_dims(grad, -1);
  if (input == 1) return b.mul(node.output(1), per_row);
  return b.op("Neg", {b.mul(b.op("LogSoftmax", {node.input(1)}), per_row)});
}

Values squared_error(Builder& b, const Values& x, const Attrs& /*settings*/) {
  return {b.op("Square", {b.sub(x[1], x[0])})};
}

Values absolute_error(Builder& b, const Values& x, const Attrs& /*settings*/) {
  return {b.op("Abs", {b.sub(x[1], x[0])})};
}

Values huber_error(Builder& b, const Values& x, const Attrs& settings) {
  const Value error = b.sub(x[1], x[0]);
  const Value slope = b.clip(error, -settings.number("delta", 0), settings.number("delta", 0));
  return {b.mul(slope, b.sub(error, b.mul(slope, 0.5)))};
}

Values sigmoid_cross_entropy(Builder& b, const Values& x, const Attrs& /*settings*/) {
  return {b.sub(b.op("Softplus", {x[1]}), b.mul(x[1], x[0]))};
}

Values softmax_cross_entropy(Builder& b, const Values& x, const Attrs& /*settings*/) {
  const Value logs = b.op("LogSoftmax", {x[1]});
  const Value terms =
      is_float(x[0].dtype()) ? b.mul(x[0], logs) : take_from_rows(b, logs, b.expand_dims(x[0], -1));
  return {b.op("Neg", {b.reduce("Sum", terms, {-1})})};
}

}  // namespace

void register_loss_ops(OpRegistry& registry) {
  const std::pair<const char*, Composite> errors[] = {{"SquaredError", squared_error},
                                                      {"AbsoluteError", absolute_error},
                                                      {"HuberError", huber_error}};
  for (const auto& [name, composite] : errors) {
    registry.add(name, infer_elementwise_loss)
        .composite(composite)
        .gradient([](Builder& b, const Node& node, const Value& grad, size_t input) {
          const Value scaled = b.mul(node.output(1), grad);
          return input == 1 ? scaled : b.op("Neg", {scaled});
        });
  }
  registry.add("SigmoidCrossEntropy", infer_elementwise_loss)
      .composite(sigmoid_cross_entropy)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t input) {
        return b.mul(input == 1 ? node.output(1) : b.op("Neg", {node.input(1)}), grad);
      });
  registry
      .add(
          "SoftmaxCrossEntropy",
          [](const Node& node) { return with_loss_per_row(node, infer_elementwise_loss(node)[0]); })
      .composite(softmax_cross_entropy)
      .gradient(softmax_loss_gradient);
  registry.add("SparseSoftmaxCrossEntropy", infer_sparse_softmax_loss)
      .composite(softmax_cross_entropy)
      .gradient(softmax_loss_gradient);
}

}  // namespace tenterhook

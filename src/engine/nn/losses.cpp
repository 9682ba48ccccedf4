#include "nn/losses.h"

#include <map>

#include "core/error.h"

namespace tenterhook {
namespace {

constexpr double kSmallestProbability = 1e-7;

Value drop_last_axis(Builder& b, const Value& x) { return b.op("Squeeze", {x}, {{"axis", -1}}); }

Value sigmoid_logits(Builder& b, const Value& probabilities) {
  if (probabilities.is("Sigmoid")) return probabilities.node->input(0);
  const Value p = b.clip(probabilities, kSmallestProbability, 1 - kSmallestProbability);
  return b.op("Log", {b.div(p, b.sub(1, p))});
}

Value softmax_logits(Builder& b, const Value& probabilities) {
  if (probabilities.is("Softmax")) return probabilities.node->input(0);
  return b.op("Log", {b.clip(probabilities, kSmallestProbability, 1)});
}

}  // namespace

Value match_shape(Builder& b, const Value& x, const Value& like, const std::string& what) {
  Value matched = x;
  if (x.rank() + 1 == like.rank() && like.shape().back() == 1) matched = b.expand_dims(x, -1);
  if (x.rank() == like.rank() + 1 && x.shape().back() == 1) matched = drop_last_axis(b, x);
  require(matched.shape().is_compatible_with(like.shape()), what, " have shape ", x.shape(),
          ", but the predictions have shape ", like.shape(), ".");
  return matched;
}

Value class_ids_for(Builder& b, const Value& labels, const Value& scores) {
  const bool is_column =
      labels.rank() == scores.rank() && labels.rank() > 0 && labels.shape().back() == 1;
  const Value ids = is_column ? drop_last_axis(b, labels) : labels;
  require(scores.rank() > 0 &&
              ids.shape().is_compatible_with(scores.shape().slice(0, scores.rank() - 1)),
          "The labels have shape ", labels.shape(), ", but predictions of shape ", scores.shape(),
          " need one class id for each row.");
  if (!is_float(ids.dtype())) return b.cast(ids, DType::kInt32);
  // A label that is not whole becomes -1, which is no class, instead of being truncated to one.
  return b.cast(b.where(b.op("Equal", {ids, b.op("Floor", {ids})}), ids, -1), DType::kInt32);
}

Value weighted(Builder& b, const Value& values, const Value& weights) {
  if (!weights) return values;
  Value factors = b.cast(weights, values.dtype());
  if (factors.rank() == values.rank() + 1 && factors.shape().back() == 1) {
    factors = drop_last_axis(b, factors);
  }
  while (factors.rank() < values.rank()) factors = b.expand_dims(factors, -1);
  bool fits = factors.rank() == values.rank();
  for (int axis = 0; fits && axis < values.rank(); ++axis) {
    const int64_t dim = factors.shape()[axis];
    fits = dim == 1 || Shape{dim}.is_compatible_with({values.shape()[axis]});
  }
  require(fits, "Weights of shape ", weights.shape(), " don't fit values of shape ", values.shape(),
          ".");
  return b.mul(values, factors);
}

Value unreduced_loss(Builder& b, const Recipe& loss, const Value& labels,
                     const Value& predictions) {
  static const std::map<std::string, std::string> ops = {
      {"squared_error", "SquaredError"},
      {"absolute_error", "AbsoluteError"},
      {"huber", "HuberError"},
      {"binary_crossentropy", "SigmoidCrossEntropy"},
      {"categorical_crossentropy", "SoftmaxCrossEntropy"},
      {"sparse_categorical_crossentropy", "SparseSoftmaxCrossEntropy"}};
  require(ops.count(loss.kind) > 0, "There is no loss `", loss.kind, "`.");
  require(is_float(predictions.dtype()), "A loss needs floating-point predictions, not ",
          predictions.dtype(), ".");
  const std::string& op = ops.at(loss.kind);

  Value scores = predictions;
  if (loss.settings.has("from_logits") && !loss.settings.flag("from_logits")) {
    scores = op == "SigmoidCrossEntropy" ? sigmoid_logits(b, scores) : softmax_logits(b, scores);
  }
  const Value targets = op == "SparseSoftmaxCrossEntropy"
                            ? class_ids_for(b, labels, scores)
                            : match_shape(b, b.cast(labels, scores.dtype()), scores, "The labels");
  return b.op(op, {targets, scores}, loss.settings);
}

}  // namespace tenterhook

#include "ops/ranking.h"

#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

// The `k` largest along the last dimension, largest first, and their positions. A NaN is larger
// than any number, and of equal values the first comes first. With no `k`, it takes them all.
Types infer_top_k(const Node& node) {
  TensorType type = checked_input(node, 0, Accepts::kNumeric);
  const int last = checked_axis(node, -1, type.shape.rank());
  if (!node.attrs.has("k")) return {type, {DType::kInt32, type.shape}};
  const int64_t k = node.attrs.integer("k");
  require(k >= 0 && (type.shape[last] == kUnknown || k <= type.shape[last]), "Can't take the ", k,
          " largest along the last dimension of shape ", type.shape, ".");
  type.shape[last] = k;
  return {type, {DType::kInt32, type.shape}};
}

// For each of the values, the sum of those whose float64 keys are in a `relation` to its own. No
// key may be NaN.
Types infer_ordered_sums(const Node& node) {
  const TensorType& type = checked_input(node, 0, Accepts::kFloat);
  check_input_type(node, 1, "keys", {DType::kFloat64, type.shape});
  return {type};
}

Gradient ordered_sums_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  if (input != 0) return {};
  constexpr Relation kConverses[] = {Relation::kAtMost, Relation::kAtLeast, Relation::kTied,
                                     Relation::kTiedAfter, Relation::kTiedBefore};
  const Relation converse = kConverses[node.attrs.integer("relation")];
  return b.op("OrderedSums", {grad, node.input(1)}, {{"relation", static_cast<int>(converse)}});
}

}  // namespace

void register_ranking_ops(OpRegistry& registry) {
  registry.add("TopK", infer_top_k)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t) {
        return b.op("TopKGrad", {grad, node.output(1), node.input(0)});
      });
  registry.add("TopKGrad", like_last_input)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t input) {
        return input == 0 ? take_from_rows(b, grad, node.input(1)) : Value();
      });
  registry.add("OrderedSums", infer_ordered_sums).gradient(ordered_sums_gradient);
}

}  // namespace tenterhook

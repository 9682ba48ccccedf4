#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

// The `k` largest along the last dimension, largest first, and their positions. A NaN is larger
// than any number, and of equal values the first comes first.
Types infer_top_k(const Node& node) {
  TensorType type = checked_input(node, 0, Accepts::kNumeric);
  const int last = checked_axis(node, -1, type.shape.rank());
  const int64_t k = node.attrs.integer("k");
  require(k >= 0 && (type.shape[last] == kUnknown || k <= type.shape[last]), "Can't take the ", k,
          " largest along the last dimension of shape ", type.shape, ".");
  type.shape[last] = k;
  return {type, {DType::kInt32, type.shape}};
}

}  // namespace

void register_ranking_ops(OpRegistry& registry) {
  registry.add("TopK", infer_top_k)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t) {
        return b.op("TopKGrad", {grad, node.output(1), node.input(0)});
      });
  registry.add("TopKGrad", like_last_input);
}

}  // namespace tenterhook

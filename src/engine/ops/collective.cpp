#include "ops/ops.h"
#include "ops/rules.h"

// The ops that join the replicas of a step. A Collective runs them, on any device. The first input
// of each is this replica's share of the rows. Where the others are not running the op, it gives
// this replica's numbers divided by that share, as an estimate.

namespace tenterhook {
namespace {

// The sum of the second input over the replicas.
Types infer_all_reduce(const Node& node) { return {checked_input(node, 1, Accepts::kFloat)}; }

// For each input after the second, the rows of every replica in turn, and then zeros. The second
// has no elements; its shape holds the rows of this replica's batch, and of the largest.
Types infer_all_gather(const Node& node) {
  const Shape& batches = node.input(1).shape();
  Types types;
  for (size_t i = 2; i < node.inputs.size(); ++i) {
    TensorType& type = types.emplace_back(checked_input(node, i, Accepts::kNumeric));
    const int64_t rows = type.shape[checked_axis(node, 0, type.shape.rank())];
    type.shape[0] =
        rows == kUnknown || !batches.is_known()
            ? kUnknown
            : node.attrs.integer("replicas") * ((rows * batches[1] + batches[0] - 1) / batches[0]);
  }
  return types;
}

}  // namespace

void register_collective_ops(OpRegistry& registry) {
  registry.add("AllReduce", infer_all_reduce, OpKind::kCollective);
  registry.add("AllGather", infer_all_gather, OpKind::kCollective);
}

}  // namespace tenterhook

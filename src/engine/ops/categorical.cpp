#include <limits>

#include "ops/ops.h"
#include "ops/rules.h"

// The ops that make and count the ids of ops/categorical.h.

namespace tenterhook {
namespace {

constexpr int64_t kMaxIds = std::numeric_limits<int32_t>::max();

const Shape& checked_categories(const Node& node, size_t input) {
  const TensorType& type = node.input(input).type();
  require(type.dtype == DType::kString || is_integer(type.dtype), node.op.name,
          " needs strings or integers, not ", type.dtype, ".");
  require(type.shape.rank() == 2 && type.shape[1] != kUnknown, node.op.name,
          " needs a matrix of known width, not shape ", type.shape, ".");
  return type.shape;
}

// Gives each value's position in the tensor `vocabulary`; an integer counts as its decimal text.
// Any other value is hashed into `hash_buckets` ids after those or, with none, takes `default_id`.
// A missing value is never listed, and hashes as "NA". The empty string and -1 are absent.
Types infer_look_up(const Node& node) {
  const int64_t listed = node.attrs.tensor("vocabulary").elements();
  const int64_t buckets = node.attrs.integer("hash_buckets");
  require(buckets >= 0 && buckets <= kMaxIds - listed, "A column can have at most ", kMaxIds,
          " ids.");
  return {{DType::kInt32, checked_categories(node, 0)}};
}

// Hashes each combination of its inputs' values into `hash_buckets` ids, from the seed `hash_key`,
// the last input varying fastest. `kinds` says of each input whether it holds "ids", "text" or
// "integers", which may be written as text.
Types infer_cross(const Node& node) {
  constexpr int64_t kMaxWidth = 1'000'000;
  const int64_t buckets = node.attrs.integer("hash_buckets");
  require(buckets > 0 && buckets <= kMaxIds, "A cross needs from 1 to ", kMaxIds, " buckets.");
  require(node.attrs.strings("kinds").size() == node.inputs.size(),
          "Cross needs a kind for each input.");
  Shape rows{kUnknown};
  int64_t width = 1;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Shape& shape = checked_categories(node, i);
    rows = merge_shapes(node, rows, {shape[0]});
    width *= shape[1];
    require(width <= kMaxWidth, "A cross can have at most ", kMaxWidth, " combinations in a row.");
  }
  return {{DType::kInt32, rows.followed_by({width})}};
}

// Counts the ascending `boundaries` that each element of a matrix is not below, so NaN goes last.
// Each column has ids of its own, after those of the one before.
Types infer_bucketize(const Node& node) {
  const Shape& shape = checked_input(node, 0, Accepts::kFloat).shape;
  const int64_t buckets = node.attrs.tensor("boundaries").elements() + 1;
  require(shape.rank() == 2 && shape[1] != kUnknown && shape[1] <= kMaxIds / buckets,
          "Bucketize can't take shape ", shape, ".");
  return {{DType::kInt32, shape}};
}

// For each row and each id below `depth`, how often it occurs or, given a second input, the sum of
// its float32 weights.
Types infer_count_ids(const Node& node) {
  Shape shape = checked_categories(node, 0);
  require(node.input(0).dtype() == DType::kInt32, "CountIds needs int32 ids.");
  if (node.inputs.size() > 1) {
    require(node.input(1).dtype() == DType::kFloat32, "CountIds needs float32 weights.");
    shape = merge_shapes(node, shape, node.input(1).shape());
  }
  return {{DType::kFloat32, {shape[0], node.attrs.integer("depth")}}};
}

}  // namespace

void register_categorical_ops(OpRegistry& registry) {
  registry.add("LookUp", infer_look_up);
  registry.add("Cross", infer_cross);
  registry.add("Bucketize", infer_bucketize);
  registry.add("CountIds", infer_count_ids);
}

}  // namespace tenterhook

#include "ops/ops.h"
#include "ops/rules.h"

// A random op takes the graph's random state and draws from the stream named by its `key`. Its
// shape is the `shape` setting, or that of a second input. A `seed` setting replaces the session's.
// Draws are `offset + scale * x`; a dropout mask is 0 with probability `rate`, else 1 / (1 - rate).

namespace tenterhook {
namespace {

Types infer_random(const Node& node) {
  const DType dtype = node.attrs.dtype("dtype");
  require(is_float(dtype), node.op.name, " makes floating-point numbers, not ", dtype, ".");
  require(node.input(0).type() == TensorType(DType::kInt64, {2}), node.op.name,
          " needs the random state.");
  if (node.inputs.size() > 1) return {{dtype, node.input(1).shape()}};
  const Shape shape = node.attrs.shape("shape");
  require(shape.is_known(), node.op.name, " needs known dimensions, not ", shape, ".");
  return {{dtype, shape}};
}

Value drop_shape_input(Builder& b, const Node& node) {
  if (node.inputs.size() == 1) return {};
  return b.op(node.op.name, {node.input(0)}, Attrs(node.attrs).set({"shape", node.types[0].shape}));
}

}  // namespace

void register_random_ops(OpRegistry& registry) {
  for (const char* name : {"RandomUniform", "RandomNormal", "TruncatedNormal", "DropoutMask"}) {
    registry.add(name, infer_random).lowering(drop_shape_input).no_gradient();
  }
}

}  // namespace tenterhook

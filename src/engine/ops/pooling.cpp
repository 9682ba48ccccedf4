#include "ops/ops.h"
#include "ops/rules.h"
#include "ops/window.h"

// Pooling over windows of the setting `sizes`; see window.h for the others. Padding is never part
// of a maximum or a mean. Of equal maxima, the first gets the gradient.

namespace tenterhook {
namespace {

Types infer_pool(const Node& node) {
  const TensorType& x = checked_input(node, 0, Accepts::kFloat);
  require(!node.attrs.has("dilations"), node.op.name, " has no dilation.");
  const Window window(x.shape, node.attrs.integers("sizes"), node.attrs);
  return {x.with_shape(window.output_shape(window.channels))};
}

Gradient pool_gradient(Builder& b, const Node& node, const Value& grad, size_t /*input*/) {
  return b.op(node.op.name + "Grad", {grad, node.input(0), node.output()}, node.attrs);
}

}  // namespace

void register_pooling_ops(OpRegistry& registry) {
  for (const std::string name : {"MaxPool", "AveragePool"}) {
    registry.add(name, infer_pool).gradient(pool_gradient);
    registry.add(name + "Grad", type_of_input(1));
  }
}

}  // namespace tenterhook

#include "ops/ops.h"
#include "ops/rules.h"
#include "ops/window.h"

namespace tenterhook {
namespace {

// Takes (x, kernel). See window.h for the settings.
Types infer_conv(const Node& node) {
  const TensorType& x = checked_input(node, 0, Accepts::kFloat);
  const Shape& kernel = node.input(1).shape();
  check_same_dtype(node, 0, 1);
  const Window window = convolution_window(x.shape, kernel, node.attrs);
  return {x.with_shape(window.output_shape(kernel.back()))};
}

// Both gradients take (x, kernel, the output's gradient), and read only the shape of the input
// whose gradient they give. The three ops are derivatives of one trilinear form, so each
// differentiates to the other two.
Gradient conv_second_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  const size_t own = node.op.name == "ConvInputGrad" ? 0 : 1;
  if (input == own) return {};
  Values inputs = node.inputs;
  inputs[own] = b.op("ReshapeLike", {grad, inputs[own]});
  if (input == 2) return b.op("Conv", {inputs[0], inputs[1]}, node.attrs);
  return b.op(input == 0 ? "ConvInputGrad" : "ConvKernelGrad", inputs, node.attrs);
}

}  // namespace

void register_convolution_ops(OpRegistry& registry) {
  registry.add("Conv", infer_conv)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t input) {
        return b.op(input == 0 ? "ConvInputGrad" : "ConvKernelGrad",
                    {node.input(0), node.input(1), grad}, node.attrs);
      });
  registry.add("ConvInputGrad", type_of_input(0)).gradient(conv_second_gradient);
  registry.add("ConvKernelGrad", type_of_input(1)).gradient(conv_second_gradient);
  // Made only by the fusion pass. It is to Conv as FusedMatMul is to MatMul.
  registry.add("FusedConv", infer_conv);
}

}  // namespace tenterhook

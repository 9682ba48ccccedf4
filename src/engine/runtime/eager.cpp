#include "runtime/eager.h"

#include "core/platform.h"
#include "graph/op.h"

namespace tenterhook {

std::vector<Tensor> evaluate_node(Device& device, const Node& node,
                                  const std::vector<Tensor>& inputs) {
  if (node.op.view_offset) {
    if (const auto offset = node.op.view_offset(node)) {
      return {inputs[0].view(node.types[0], *offset)};
    }
  }
  KernelArgs args{node, {}, {}, {}};
  for (const Tensor& input : inputs) args.inputs.push_back(device.copy_from_host(input));
  for (const TensorType& type : node.types) args.outputs.push_back(device.make_tensor(type));
  const Kernel kernel = device.bind(args);
  {
    const FlushDenormals flush;
    kernel();
  }
  for (Tensor& output : args.outputs) output = device.copy_to_host(output);
  return args.outputs;
}

}  // namespace tenterhook

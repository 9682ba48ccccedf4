#pragma once

#include <vector>

#include "runtime/device.h"

namespace tenterhook {

/// Runs one lowered, pure node at once, on host tensors, and returns its outputs on the host.
std::vector<Tensor> evaluate_node(Device& device, const Node& node,
                                  const std::vector<Tensor>& inputs);

}  // namespace tenterhook

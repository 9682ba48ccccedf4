#pragma once

#include <memory>
#include <string>

#include "graph/graph.h"
#include "runtime/device.h"

// The one place that knows every op and every device.

namespace tenterhook {

const OpRegistry& standard_ops();

std::shared_ptr<Graph> make_graph();

/// The instruction set that the CPU kernels use: the best that the processor has, capped by the
/// environment variable TENTERHOOK_ISA.
std::string active_isa();

std::shared_ptr<Device> make_device(int threads);

}  // namespace tenterhook

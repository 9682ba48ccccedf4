#pragma once

#include <memory>
#include <string>

#include "graph/graph.h"
#include "placement/device_chooser.h"

// The one place that knows every op and every device.

namespace tenterhook {

const OpRegistry& standard_ops();

std::shared_ptr<Graph> make_graph();

/// The instruction set that the CPU kernels use: the best that the processor has, capped by the
/// environment variable TENTERHOOK_ISA.
std::string active_isa();

/// The CPU. It takes up bfloat16 only where that is faster, or where the environment variable
/// TENTERHOOK_EMULATE_BFLOAT16 is "true".
std::shared_ptr<Device> make_device(int threads, bool allow_bfloat16 = false);

struct DeviceSettings {
  DeviceChoice choice = DeviceChoice::kAuto;
  int threads = 1;
  AcceleratorOptions accelerator = {};
};

/// See DeviceChooser, of which there is one for the process.
std::shared_ptr<Device> choose_device(const DeviceSettings& settings, const Workload& work,
                                      Host& host);

std::vector<CheckResult> test_gpu(int index, TestDepth depth, Host& host);

}  // namespace tenterhook

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/host.h"
#include "graph/op.h"
#include "runtime/accelerator.h"

namespace tenterhook {

/// Gives a device on the GPU, which has `cpu` as its host, or throws an unavailable error.
using GpuFactory = std::function<std::shared_ptr<Device>(const AcceleratorOptions& options,
                                                         const std::shared_ptr<Device>& cpu)>;

struct CheckResult {
  std::string name;
  DType dtype;
  /// False if our own kernels stood in for the vendor's.
  bool uses_libraries;
  /// The largest difference in any result, relative to that result's largest magnitude or 1.
  double difference;
  double tolerance;
  /// What went wrong, other than a difference.
  std::string error;

  bool passed() const { return error.empty() && difference <= tolerance; }
};

enum class TestDepth {
  kQuick,  ///< Every kernel, in float32.
  kFull,   ///< Also in float64, and with our stand-ins for the vendor's libraries.
};

/// Compares GPU number `index` with the CPU. Throws if it can't be had, or it has no memory to
/// spare.
std::vector<CheckResult> self_test(const OpRegistry& ops, const std::shared_ptr<Device>& cpu,
                                   const GpuFactory& make_gpu, int index, TestDepth depth,
                                   Host& host);

}  // namespace tenterhook

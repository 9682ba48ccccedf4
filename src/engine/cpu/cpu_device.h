#pragma once

#include <memory>

#include "cpu/simd/kernel_table.h"
#include "runtime/device.h"

namespace tenterhook {

/// The host's own memory and processors. Results don't depend on `threads`.
std::shared_ptr<Device> make_cpu_device(const KernelTable& float32_kernels, int threads);

}  // namespace tenterhook

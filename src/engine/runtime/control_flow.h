#pragma once

#include <memory>

#include "core/host.h"
#include "graph/op.h"
#include "runtime/device.h"

namespace tenterhook {

/// Binds an op that `runs_subgraphs`. Each subgraph becomes a plan of its own on the device, and
/// the kernel steers those from the host, so an accelerator can't replay it. `host` may be null,
/// and otherwise can interrupt a loop.
Kernel bind_control_flow(const KernelArgs& args, const std::shared_ptr<Device>& device, Host* host);

/// Binds an update that `is_skippable`, behind a gate that either its flag or `args.gate` raises.
Kernel bind_skippable(KernelArgs args, const OpRegistry& registry, Device& device);

}  // namespace tenterhook

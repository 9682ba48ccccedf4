#pragma once

#include <memory>

#include "cuda/context.h"
#include "runtime/accelerator.h"

namespace tenterhook::gpu {

std::shared_ptr<Accelerator> make_device_on(std::shared_ptr<Context> context,
                                            const AcceleratorOptions& options,
                                            std::shared_ptr<Device> host);

}  // namespace tenterhook::gpu

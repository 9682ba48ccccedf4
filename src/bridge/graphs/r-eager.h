#pragma once

#include <memory>

#include "runtime/eager.h"

// Eager mode, on R's random numbers, options and collector.

namespace tenterhook {

/// The graph that every eager tensor's handle names.
const std::shared_ptr<EagerGraph>& eager_graph();

/// R's collector can't see the memory behind eager tensors, so call this whenever R is given one.
void collect_eager_garbage();

}  // namespace tenterhook

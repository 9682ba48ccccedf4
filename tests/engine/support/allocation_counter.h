#pragma once

#include <cstdint>

namespace tenterhook {

/// How many times any thread has asked the heap for memory, by `new` or by `malloc`.
int64_t heap_allocations();

}  // namespace tenterhook

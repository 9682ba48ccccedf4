#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace tenterhook {

/// Every buffer starts on a cache line.
constexpr int64_t kBufferAlignment = 64;

/// Every buffer can be read this far past its end, so kernels load whole vectors without masks.
constexpr int64_t kBufferSlack = 64;

/// Allocates uninitialised host memory. Throws a resource-exhausted error, before asking the
/// system, if the engine would then hold more than the machine or its container has: an
/// overcommitting kernel would grant the request and kill the process later.
std::shared_ptr<std::byte> allocate_host(int64_t bytes);

/// The bytes that allocate_host() has handed out and that are not yet released.
int64_t host_bytes_in_use();

}  // namespace tenterhook

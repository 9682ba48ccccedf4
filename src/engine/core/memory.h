#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace tenterhook {

/// Every buffer starts on a cache line.
constexpr int64_t kBufferAlignment = 64;

/// Every buffer on the host can be read this far past its end, so kernels load whole vectors
/// without masks.
constexpr int64_t kBufferSlack = 64;

/// For a message: `12.5 MB`.
std::string format_bytes(int64_t bytes);

/// Throws a resource-exhausted error if the engine, with `bytes` more, would hold more than the
/// machine or its container has. An overcommitting kernel would grant such a request, and kill the
/// process later.
void check_host_room(int64_t bytes);

/// Allocates uninitialised host memory, after check_host_room().
std::shared_ptr<std::byte> allocate_host(int64_t bytes);

/// The bytes that allocate_host() has handed out and that are not yet released.
int64_t host_bytes_in_use();

}  // namespace tenterhook

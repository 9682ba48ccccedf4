#include "core/memory.h"

#include <atomic>
#include <cmath>
#include <cstring>
#include <new>

#include "core/error.h"
#include "core/platform.h"

namespace tenterhook {
namespace {

std::atomic<int64_t> bytes_in_use{0};

std::string format_gigabytes(int64_t bytes) {
  return text(std::round(static_cast<double>(bytes) / 1e7) / 100, " GB");
}

}  // namespace

std::shared_ptr<std::byte> allocate_host(int64_t bytes) {
  static const int64_t limit = usable_memory_bytes();
  constexpr auto kAlignment = static_cast<std::align_val_t>(kBufferAlignment);
  void* memory = nullptr;
  if (bytes <= limit - bytes_in_use) {
    memory = ::operator new(static_cast<size_t>(bytes + kBufferSlack), kAlignment, std::nothrow);
  }
  if (memory == nullptr) {
    fail(ErrorCode::kResourceExhausted, "Can't allocate ", format_gigabytes(bytes),
         ".\nThe engine holds ", format_gigabytes(bytes_in_use), " of this machine's ",
         format_gigabytes(limit), ".");
  }
  bytes_in_use += bytes;
  auto* start = static_cast<std::byte*>(memory);
  std::memset(start + bytes, 0, kBufferSlack);
  return {start, [bytes](std::byte* released) {
            bytes_in_use -= bytes;
            ::operator delete(released, static_cast<std::align_val_t>(kBufferAlignment));
          }};
}

int64_t host_bytes_in_use() { return bytes_in_use; }

}  // namespace tenterhook

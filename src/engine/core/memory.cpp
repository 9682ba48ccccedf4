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

int64_t memory_limit() {
  static const int64_t limit = usable_memory_bytes();
  return limit;
}

[[noreturn]] void fail_to_allocate(int64_t bytes) {
  fail(ErrorCode::kResourceExhausted, "Can't allocate ", format_bytes(bytes),
       ".\nThe engine holds ", format_bytes(bytes_in_use), " of this machine's ",
       format_bytes(memory_limit()), ".");
}

}  // namespace

std::string format_bytes(int64_t bytes) {
  const auto exact = static_cast<double>(bytes);
  if (exact < 1e4) return text(bytes, " bytes");
  return exact < 1e9 ? text(std::round(exact / 1e4) / 100, " MB")
                     : text(std::round(exact / 1e7) / 100, " GB");
}

void check_host_room(int64_t bytes) {
  if (bytes > memory_limit() - bytes_in_use) fail_to_allocate(bytes);
}

std::shared_ptr<std::byte> allocate_host(int64_t bytes) {
  check_host_room(bytes);
  const auto alignment = static_cast<std::align_val_t>(
      bytes >= 2 * kHugePageBytes ? kHugePageBytes : kBufferAlignment);
  void* memory = ::operator new(static_cast<size_t>(bytes + kBufferSlack), alignment, std::nothrow);
  if (memory == nullptr) fail_to_allocate(bytes);
  prefer_huge_pages(memory, bytes);
  bytes_in_use += bytes;
  auto* start = static_cast<std::byte*>(memory);
  std::memset(start + bytes, 0, kBufferSlack);
  return {start, [bytes, alignment](std::byte* released) {
            bytes_in_use -= bytes;
            ::operator delete(released, alignment);
          }};
}

int64_t host_bytes_in_use() { return bytes_in_use; }

}  // namespace tenterhook

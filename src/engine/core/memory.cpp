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
  const auto alignment =
      static_cast<size_t>(bytes >= 2 * kHugePageBytes ? kHugePageBytes : kBufferAlignment);
  // An aligned `new` is several times slower, which shows in eager mode.
  const auto size = static_cast<size_t>(bytes + kBufferSlack);
  size_t room = size + alignment - 1;
  void* block = ::operator new(room, std::nothrow);
  if (block == nullptr) fail_to_allocate(bytes);
  void* memory = block;
  std::align(alignment, size, memory, room);
  prefer_huge_pages(memory, bytes);
  bytes_in_use += bytes;
  auto* start = static_cast<std::byte*>(memory);
  std::memset(start + bytes, 0, kBufferSlack);
  return {start, [bytes, block](std::byte* /*start*/) {
            bytes_in_use -= bytes;
            ::operator delete(block);
          }};
}

int64_t host_bytes_in_use() { return bytes_in_use; }

}  // namespace tenterhook

#include "simulator/device_memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "core/error.h"

#if defined(TENTERHOOK_SANITIZE)
#include <sanitizer/asan_interface.h>
#endif

namespace tenterhook::gpu {
namespace {

constexpr int64_t kAddressSpace = int64_t{4} << 30;
constexpr int64_t kAlignment = 256;
constexpr int64_t kFenceBytes = 256;
constexpr auto kUnwritten = std::byte{0xff};

void set_poisoned([[maybe_unused]] std::byte* memory, [[maybe_unused]] int64_t bytes,
                  [[maybe_unused]] bool is_poisoned) {
#if defined(TENTERHOOK_SANITIZE)
  (is_poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(memory, bytes);
#endif
}

}  // namespace

DeviceMemory::DeviceMemory()
    : start_(static_cast<std::byte*>(mmap(nullptr, kAddressSpace, PROT_NONE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  require(start_ != MAP_FAILED, "There is no address space for the simulated GPU.");
}

DeviceMemory::~DeviceMemory() {
  set_poisoned(start_, extent_, false);
  munmap(start_, kAddressSpace);
}

std::byte* DeviceMemory::take(int64_t bytes) {
  int64_t offset = 0;
  for (const auto& [taken, size] : sizes_by_offset_) {
    if (offset + bytes + kFenceBytes <= taken) break;
    offset = (taken + size + kFenceBytes + kAlignment - 1) / kAlignment * kAlignment;
  }
  if (offset + bytes + kFenceBytes > kAddressSpace) return nullptr;
  sizes_by_offset_[offset] = bytes;
  bytes_taken_ += bytes;
  extent_ = std::max(extent_, offset + bytes + kFenceBytes);
  return start_ + offset;
}

int64_t DeviceMemory::give_back(std::byte* memory) {
  const int64_t bytes = sizes_by_offset_.at(memory - start_);
  sizes_by_offset_.erase(memory - start_);
  bytes_taken_ -= bytes;
  return bytes;
}

bool DeviceMemory::contains(const void* address) const {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start_) < kAddressSpace;
}

void DeviceMemory::set_open(bool is_open) {
  mprotect(start_, extent_, is_open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void DeviceMemory::begin_use(std::byte* memory, int64_t bytes) {
  set_poisoned(memory, bytes + kFenceBytes, false);
  std::fill_n(memory, bytes + kFenceBytes, kUnwritten);
  set_poisoned(memory + bytes, kFenceBytes, true);
}

void DeviceMemory::end_use(std::byte* memory, int64_t bytes) {
  set_poisoned(memory, bytes + kFenceBytes, false);
  require(std::count(memory + bytes, memory + bytes + kFenceBytes, kUnwritten) == kFenceBytes,
          "A kernel wrote past the end of ", bytes, " bytes.");
  std::fill_n(memory, bytes, kUnwritten);
  set_poisoned(memory, bytes + kFenceBytes, true);
}

}  // namespace tenterhook::gpu

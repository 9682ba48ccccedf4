#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace tenterhook::gpu {

/// Addresses that can be touched only while they are open. Under ASan, only those in use can.
class DeviceMemory {
 public:
  DeviceMemory();
  ~DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;

  /// These two only keep the books. Null if there is no room.
  std::byte* take(int64_t bytes);
  int64_t give_back(std::byte* memory);
  int64_t bytes_taken() const { return bytes_taken_; }
  bool contains(const void* address) const;

  void set_open(bool is_open);
  /// While open: fills the memory with NaNs.
  static void begin_use(std::byte* memory, int64_t bytes);
  /// While open: throws if the bytes after its end were written.
  static void end_use(std::byte* memory, int64_t bytes);

 private:
  std::byte* start_;
  std::map<int64_t, int64_t> sizes_by_offset_;
  int64_t bytes_taken_ = 0;
  int64_t extent_ = 0;
};

}  // namespace tenterhook::gpu

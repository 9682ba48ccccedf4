#pragma once

#include <cstdint>

// Everything that differs between operating systems or processors.

namespace tenterhook {

/// Physical memory, or the container's limit if that is lower.
int64_t usable_memory_bytes();

/// The processors on which this process may run, or fewer if its container has a lower quota.
int usable_processors();

int64_t process_id();

constexpr int64_t kHugePageBytes = int64_t{2} << 20;

/// Asks for huge pages for memory that is not yet touched. The rows of a large table are far apart,
/// and each would otherwise cost a walk of the page tables.
void prefer_huge_pages(void* memory, int64_t bytes);

/// Tells the processor that the calling thread is spinning.
void spin_pause();

/// While it lives, the calling thread treats denormal numbers as zero. They arise in decaying
/// optimizer slots and cost some processors a hundred cycles each.
class FlushDenormals {
 public:
  FlushDenormals();
  ~FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  uint64_t saved_;
};

}  // namespace tenterhook

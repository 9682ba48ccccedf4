#include "core/platform.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <thread>

#if defined(_WIN32)
#include <windows.h>
#else
#include <pthread.h>
#include <unistd.h>
#endif
#if defined(__linux__)
#include <sched.h>
#include <sys/mman.h>
#endif
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "core/cgroup.h"

namespace tenterhook {
namespace {

#if defined(__x86_64__)
constexpr uint64_t kFlushBits = 0x8040;  // MXCSR: flush to zero, denormals are zero
uint64_t float_control() { return _mm_getcsr(); }
void set_float_control(uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
constexpr uint64_t kFlushBits = uint64_t{1} << 24;  // FPCR: flush to zero
uint64_t float_control() {
  uint64_t bits = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void set_float_control(uint64_t bits) { __asm__ volatile("msr fpcr, %0" : : "r"(bits)); }
#else
constexpr uint64_t kFlushBits = 0;
uint64_t float_control() { return 0; }
void set_float_control(uint64_t /*bits*/) {}
#endif

}  // namespace

int64_t usable_memory_bytes() {
  int64_t bytes = std::numeric_limits<int64_t>::max() / 2;
#if defined(_WIN32)
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof(status);
  if (GlobalMemoryStatusEx(&status) != 0) bytes = static_cast<int64_t>(status.ullTotalPhys);
#elif defined(_SC_PHYS_PAGES)
  const int64_t pages = sysconf(_SC_PHYS_PAGES);
  if (pages > 0) bytes = pages * sysconf(_SC_PAGESIZE);
#endif
  return std::min(bytes, cgroup_memory_bytes().value_or(bytes));
}

int usable_processors() {
  int64_t count = std::max<int64_t>(1, std::thread::hardware_concurrency());
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) count = CPU_COUNT(&allowed);
#endif
  // The quota is kept, because every run asks and finding it reads several files.
  static const std::optional<int64_t> quota = cgroup_processors();
  return static_cast<int>(std::min(count, quota.value_or(count)));
}

int64_t process_id() {
#if defined(_WIN32)
  return GetCurrentProcessId();
#else
  // Kept, because asking is a system call and parallel kernels ask each time.
  static int64_t id = 0;
  static const bool is_kept =
      (id = getpid(), pthread_atfork(nullptr, nullptr, [] { id = getpid(); }) == 0);
  return is_kept ? id : getpid();
#endif
}

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] int64_t bytes) {
#if defined(MADV_HUGEPAGE)
  constexpr size_t kHugePage = kHugePageBytes;
  auto room = static_cast<size_t>(bytes);
  if (std::align(kHugePage, kHugePage, memory, room) == nullptr) return;
  madvise(memory, room / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

void spin_pause() {
#if defined(__x86_64__)
  _mm_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

FlushDenormals::FlushDenormals() : saved_(float_control()) {
  if ((saved_ & kFlushBits) != kFlushBits) set_float_control(saved_ | kFlushBits);
}

FlushDenormals::~FlushDenormals() {
  if ((saved_ & kFlushBits) != kFlushBits) set_float_control(saved_);
}

}  // namespace tenterhook

#include "support/allocation_counter.h"

#include <atomic>
#include <cstddef>

// Counted at the level of malloc, because Eigen does not go through `new`.

namespace {

std::atomic<int64_t> allocations{0};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*)
#if defined(TENTERHOOK_SANITIZE)

extern "C" void __sanitizer_malloc_hook(const volatile void* /*memory*/, size_t /*size*/) {
  ++allocations;
}

#else

extern "C" {

void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) {
  ++allocations;
  return __libc_malloc(size);
}

void* aligned_alloc(size_t alignment, size_t size) {
  ++allocations;
  return __libc_memalign(alignment, size);
}
}

#endif
// NOLINTEND(bugprone-reserved-identifier,readability-*)

int64_t tenterhook::heap_allocations() { return allocations; }

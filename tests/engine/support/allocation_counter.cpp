#include "support/allocation_counter.h"

#include <atomic>
#include <cstddef>
#include <cstdlib>

// Counted at the level of malloc where that can be replaced, because Eigen does not use `new`.

namespace {

std::atomic<int64_t> allocations{0};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*)
#if defined(TENTERHOOK_SANITIZE)

extern "C" void __sanitizer_malloc_hook(const volatile void* /*memory*/, size_t /*size*/) {
  ++allocations;
}

#elif !defined(__GLIBC__)

void* operator new(size_t size) {
  ++allocations;
  return std::malloc(size);
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

#else

extern "C" {

void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  ++allocations;
  return __libc_memalign(alignment, size);
}
}

#endif
// NOLINTEND(bugprone-reserved-identifier,readability-*)

int64_t tenterhook::heap_allocations() { return allocations; }

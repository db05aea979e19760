#include "tests/solver/support/allocations.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace {
std::atomic<uint64_t> count = 0;
}  // namespace

uint64_t taut::testing::AllocationCount() { return count; }

#ifdef TAUT_SANITIZED

#include <sanitizer/allocator_interface.h>

// A sanitizer has its own operator new, which calls this.
void __sanitizer_malloc_hook(const volatile void* /*memory*/, size_t /*size*/) { ++count; }

#else

namespace {

void* Allocate(size_t size, size_t alignment) {
  ++count;
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignment, sizeof(void*)), size) != 0)
    throw std::bad_alloc();
  return memory;
}

}  // namespace

// The forms for arrays and without exceptions call these.
void* operator new(size_t size) { return Allocate(size, __STDCPP_DEFAULT_NEW_ALIGNMENT__); }
void* operator new(size_t size, std::align_val_t alignment) {
  return Allocate(size, static_cast<size_t>(alignment));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}

#endif

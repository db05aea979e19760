#include "taut/embed/float_environment.h"

#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>
#endif

namespace taut {
namespace {

#if defined(__x86_64__) || defined(_M_X64)
constexpr uint64_t kStandard = 0x1f80;
constexpr uint64_t kStickyFlags = 0x3f;
uint64_t ReadControl() { return _mm_getcsr() & ~kStickyFlags; }
void WriteControl(uint64_t word) { _mm_setcsr(static_cast<unsigned>(word)); }
#elif defined(__aarch64__)
constexpr uint64_t kStandard = 0;
uint64_t ReadControl() {
  uint64_t word = 0;
  asm volatile("mrs %0, fpcr" : "=r"(word));
  return word;
}
void WriteControl(uint64_t word) { asm volatile("msr fpcr, %0" : : "r"(word)); }
#elif defined(__wasm__)
// WebAssembly has the standard environment, and no other.
constexpr uint64_t kStandard = 0;
uint64_t ReadControl() { return kStandard; }
void WriteControl(uint64_t /*word*/) {}
#else
#error "Taut runs on x86-64, aarch64 and WebAssembly"
#endif

}  // namespace

StandardFloatEnvironment::StandardFloatEnvironment() : saved_(ReadControl()) {
  if (saved_ != kStandard) WriteControl(kStandard);
}

StandardFloatEnvironment::~StandardFloatEnvironment() {
  if (saved_ != kStandard) WriteControl(saved_);
}

}  // namespace taut

// Hints to the compiler that have no standard form. They change speed alone.
#ifndef TAUT_SOLVER_CORE_HINTS_H_
#define TAUT_SOLVER_CORE_HINTS_H_

#if defined(__GNUC__) || defined(__clang__)
#define TAUT_INLINE_LAMBDA __attribute__((always_inline))
#else
#define TAUT_INLINE_LAMBDA
#endif

// WebAssembly cannot prefetch.
#if (defined(__GNUC__) || defined(__clang__)) && !defined(__wasm__)
// The assembly keeps g++ from dropping a loop or a function that only prefetches.
#define TAUT_PREFETCH(address, for_writing)   \
  do {                                        \
    __builtin_prefetch(address, for_writing); \
    asm volatile("");                         \
  } while (false)
#else
#define TAUT_PREFETCH(address, for_writing) static_cast<void>(address)
#endif

#endif  // TAUT_SOLVER_CORE_HINTS_H_

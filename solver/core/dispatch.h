#ifndef TAUT_SOLVER_CORE_DISPATCH_H_
#define TAUT_SOLVER_CORE_DISPATCH_H_

#include <array>
#include <cstddef>

#include "taut/simd.h"

// The version of `function` for a supported SimdLevel. Highway's own dispatch has one choice for
// the whole process, where each world here makes its own.
#ifdef __wasm_simd128__
// A module cannot fall back, so the linker may drop the scalar kernels.
#define TAUT_FOR_SIMD_LEVEL(level, function) (static_cast<void>(level), HWY_CHOOSE_WASM(function))
#else
#define TAUT_FOR_SIMD_LEVEL(level, function)                                               \
  (std::array<decltype(HWY_CHOOSE_FALLBACK(function)), 4>{                                 \
      HWY_CHOOSE_FALLBACK(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function), \
      HWY_CHOOSE_NEON(function)}[static_cast<size_t>(level)])
#endif

#endif  // TAUT_SOLVER_CORE_DISPATCH_H_

// docs/levels.md lists these. Complexity is as simulation::ComplexityOf counts it.
#ifndef TAUT_SERVER_SHAPES_LIMITS_H_
#define TAUT_SERVER_SHAPES_LIMITS_H_

#include <chrono>
#include <cstddef>

namespace taut::shapes {

inline constexpr size_t kBytesPerComplexity = 4;
inline constexpr size_t kMaxUploadBytes = 256 << 20;
inline constexpr size_t kMaxUncookedBytes = 512 << 20;  // in all uploads and requests
inline constexpr size_t kMaxUnusedUploadBytes = 512 << 20;
inline constexpr std::chrono::minutes kUploadLifetime(10);  // once no world uses it
inline constexpr size_t kMaxImmediateComplexity = 1 << 12;  // a millisecond or so
inline constexpr size_t kMaxQuickComplexity = 1 << 18;

}  // namespace taut::shapes

#endif  // TAUT_SERVER_SHAPES_LIMITS_H_

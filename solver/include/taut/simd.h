#ifndef TAUT_SIMD_H_
#define TAUT_SIMD_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace taut {

// The instruction set of the solver's kernels. It changes speed, never results.
enum class SimdLevel : uint8_t { kScalar, kAvx2, kAvx512, kNeon, kWasm };

// What this CPU runs, slowest first. Never empty.
std::vector<SimdLevel> SupportedSimdLevels();

// "scalar", "avx2", "avx512", "neon" or "wasm".
std::string_view SimdLevelName(SimdLevel level);
std::optional<SimdLevel> ParseSimdLevel(std::string_view name);

}  // namespace taut

#endif  // TAUT_SIMD_H_

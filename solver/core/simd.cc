#include "taut/simd.h"

#include <array>
#include <cstdint>

#include "hwy/targets.h"

namespace taut {
namespace {

struct Level {
  SimdLevel level;
  std::string_view name;
  int64_t target;
};

constexpr std::array<Level, 5> kLevels = {{{SimdLevel::kScalar, "scalar", HWY_SCALAR},
                                           {SimdLevel::kAvx2, "avx2", HWY_AVX2},
                                           {SimdLevel::kAvx512, "avx512", HWY_AVX3},
                                           {SimdLevel::kNeon, "neon", HWY_NEON},
                                           {SimdLevel::kWasm, "wasm", HWY_WASM}}};

}  // namespace

std::vector<SimdLevel> SupportedSimdLevels() {
  if (HWY_STATIC_TARGET == HWY_WASM) return {SimdLevel::kWasm};
  // Highway asks the CPU each time, which traps in a virtual machine.
  static const int64_t targets = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_SCALAR;
  std::vector<SimdLevel> levels;
  for (const Level& entry : kLevels) {
    if ((targets & entry.target) != 0) levels.push_back(entry.level);
  }
  return levels;
}

std::string_view SimdLevelName(SimdLevel level) { return kLevels[static_cast<size_t>(level)].name; }

std::optional<SimdLevel> ParseSimdLevel(std::string_view name) {
  for (const Level& entry : kLevels) {
    if (entry.name == name) return entry.level;
  }
  return std::nullopt;
}

}  // namespace taut

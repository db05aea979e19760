#include "server/simulation/codec/numbers.h"

#include <array>
#include <charconv>
#include <cmath>

namespace taut::simulation {

const char* FloatConversionError(double value) {
  if (std::isnan(value)) return "is not a number";
  if (std::isinf(value)) return nullptr;
  // Less than this rounds to the largest float, whose shortest digits are a little above it.
  constexpr double kOverflow = 0x1.ffffffp127;
  if (std::fabs(value) >= kOverflow) return "is too large for a float";
  if (value != 0 && static_cast<float>(value) == 0) return "is too small for a float";
  return nullptr;
}

double ShortestDouble(float value) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
  double wide = value;
  std::from_chars(text.data(), end, wide);
  return static_cast<float>(wide) == value ? wide : value;
}

}  // namespace taut::simulation

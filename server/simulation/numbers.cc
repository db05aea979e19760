#include "server/simulation/numbers.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace taut::simulation {

const char* FloatProblem(double value) {
  if (std::isnan(value)) return "is not a number";
  if (std::isinf(value)) return nullptr;
  if (std::fabs(value) > std::numeric_limits<float>::max()) return "is too large for a float";
  if (value != 0 && static_cast<float>(value) == 0) return "is too small for a float";
  return nullptr;
}

double Widen(float value) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
  double wide = value;
  std::from_chars(text.data(), end, wide);
  return static_cast<float>(wide) == value ? wide : value;
}

}  // namespace taut::simulation

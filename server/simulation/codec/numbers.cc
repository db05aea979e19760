#include "server/simulation/codec/numbers.h"
#include "absl/strings/charconv.h"
#include "absl/strings/str_cat.h"
#include "taut/errors.h"

#include <array>
#include <charconv>
#include <cmath>

namespace taut::simulation {
namespace {

const char* FloatConversionError(double value) {
  if (std::isnan(value)) return "is not a number";
  if (std::isinf(value)) return nullptr;
  // Less than this rounds to the largest float, whose shortest digits are a little above it.
  constexpr double kOverflow = 0x1.ffffffp127;
  if (std::fabs(value) >= kOverflow) return "is too large for a float";
  return nullptr;
}

}  // namespace

float RoundToFloat(absl::string_view field, double value, absl::Status& status) {
  const char* error = FloatConversionError(value);
  if (error == nullptr) return static_cast<float>(value);
  status.Update(FieldError(field, absl::StrCat(value, " ", error)));
  return 0;
}

double ShortestDouble(float value) {
  if (value == 0) return value;
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
  double wide = value;
  absl::from_chars(text.data(), end, wide);  // libc++ lacks the standard's
  return static_cast<float>(wide) == value ? wide : value;
}

}  // namespace taut::simulation

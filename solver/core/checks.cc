#include "taut/embed/checks.h"

#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "taut/embed/rotation.h"
#include "taut/limits.h"

namespace taut {
namespace {

// The squares of these stay within a float's range.
constexpr double kLongestDirection = 1e15;
constexpr float kShortestDirection = 1e-9F;

// Building a message takes a large frame, which would slow every check that passes.
[[gnu::noinline]] absl::Status RangeError(absl::string_view field, absl::string_view suffix,
                                          double value, double low, double high) {
  return FieldError(absl::StrCat(field, suffix),
                    absl::StrCat("must be from ", low, " to ", high, ", but is ", value));
}

template <size_t kCount>
absl::Status CheckEach(absl::string_view field, const std::array<double, kCount>& values,
                       double bound) {
  static constexpr std::array<absl::string_view, 4> kSuffixes = {".x", ".y", ".z", ".w"};
  for (size_t i = 0; i < kCount; ++i) {
    if (!(std::fabs(values[i]) <= bound))
      return RangeError(field, kSuffixes[i], values[i], -bound, bound);
  }
  return absl::OkStatus();
}

absl::Status CheckNotZero(absl::string_view field, float length_squared) {
  if (length_squared >= kShortestDirection * kShortestDirection) return absl::OkStatus();
  return FieldError(field, "must not be zero");
}

}  // namespace

absl::Status CheckRange(absl::string_view field, double value, double low, double high) {
  if (value >= low && value <= high) return absl::OkStatus();
  return RangeError(field, "", value, low, high);
}

absl::Status CheckComponents(absl::string_view field, const Vec3& v, double bound) {
  return CheckEach<3>(field, {v.x, v.y, v.z}, bound);
}

absl::Status CheckComponents(absl::string_view field, const Position& p, double bound) {
  return CheckEach<3>(field, {p.x, p.y, p.z}, bound);
}

absl::Status CheckLength(absl::string_view field, const Vec3& v, float bound) {
  TAUT_RETURN_IF_ERROR(CheckComponents(field, v, bound));
  if (Length(v) <= bound) return absl::OkStatus();
  return FieldError(field,
                    absl::StrCat("must have a length of at most ", bound, ", but has ", Length(v)));
}

absl::Status CheckName(absl::string_view name) {
  if (name.size() <= limits::kMaxNameBytes) return absl::OkStatus();
  return FieldError("name", absl::StrCat("must have at most ", limits::kMaxNameBytes, " bytes"));
}

absl::Status CheckDirection(absl::string_view field, const Vec3& v) {
  TAUT_RETURN_IF_ERROR(CheckComponents(field, v, kLongestDirection));
  return CheckNotZero(field, LengthSquared(v));
}

absl::Status CheckRotation(absl::string_view field, const Quat& q) {
  TAUT_RETURN_IF_ERROR(CheckEach<4>(field, {q.x, q.y, q.z, q.w}, kLongestDirection));
  return CheckNotZero(field, LengthSquared(VectorPart(q)) + q.w * q.w);
}

}  // namespace taut

#include "taut/embed/checks.h"

#include <cmath>
#include <initializer_list>

#include "absl/strings/str_cat.h"
#include "taut/embed/rotation.h"
#include "taut/limits.h"

namespace taut {
namespace {

// The squares of these stay within a float's range.
constexpr double kLongestDirection = 1e15;
constexpr float kShortestDirection = 1e-9F;

absl::Status CheckEach(absl::string_view field, std::initializer_list<double> values,
                       double bound) {
  const char* name = "xyzw";
  for (const double value : values) {
    if (!(std::fabs(value) <= bound)) {
      return CheckRange(absl::StrCat(field, ".", absl::string_view(name, 1)), value, -bound, bound);
    }
    ++name;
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
  return FieldError(field, absl::StrCat("must be from ", low, " to ", high, ", but is ", value));
}

absl::Status CheckComponents(absl::string_view field, const Vec3& v, double bound) {
  return CheckEach(field, {v.x, v.y, v.z}, bound);
}

absl::Status CheckComponents(absl::string_view field, const Position& p, double bound) {
  return CheckEach(field, {p.x, p.y, p.z}, bound);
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
  TAUT_RETURN_IF_ERROR(CheckEach(field, {q.x, q.y, q.z, q.w}, kLongestDirection));
  return CheckNotZero(field, LengthSquared(VectorPart(q)) + q.w * q.w);
}

}  // namespace taut

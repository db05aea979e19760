#include "solver/geometry/shape_checks.h"

#include "absl/strings/str_cat.h"
#include "taut/embed/aabb.h"
#include "taut/embed/checks.h"
#include "taut/limits.h"

namespace taut {

absl::Status CheckSize(absl::string_view field, float value) {
  return CheckRange(field, value, limits::kMinLength, limits::kMaxLength);
}

absl::Status CheckCount(absl::string_view field, size_t count, size_t least, size_t most) {
  if (count >= least && count <= most) return absl::OkStatus();
  return FieldError(field,
                    absl::StrCat("must number from ", least, " to ", most, ", but number ", count));
}

absl::Status CheckPoints(absl::string_view field, std::span<const Vec3> points) {
  for (size_t i = 0; i < points.size(); ++i) {
    if (AllLessOrEqual(Abs(points[i]), Splat(limits::kMaxLength))) continue;
    return CheckComponents(absl::StrCat(field, "[", i, "]"), points[i], limits::kMaxLength);
  }
  return absl::OkStatus();
}

absl::Status CheckMaterial(const Material& material) {
  TAUT_RETURN_IF_ERROR(
      CheckRange("friction", material.friction.value_or(0), 0, limits::kMaxFriction));
  return CheckRange("restitution", material.restitution.value_or(0), 0, 1);
}

}  // namespace taut

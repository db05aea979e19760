#include "solver/queries/query_checks.h"

#include "absl/strings/str_cat.h"
#include "solver/geometry/geometry.h"
#include "taut/embed/checks.h"
#include "taut/limits.h"

namespace taut {
namespace {

absl::Status CheckShape(absl::string_view field, const Shape* shape) {
  if (shape == nullptr) return FieldError(field, "must not be null");
  if (!IsSurface(shape->geometry().kind)) return absl::OkStatus();
  return FieldError(field, "must be convex or a compound, not a mesh or a height field");
}

absl::Status CheckKind(const RayQuery& ray) {
  TAUT_RETURN_IF_ERROR(CheckComponents("ray.origin", ray.origin, limits::kMaxDistance));
  TAUT_RETURN_IF_ERROR(CheckDirection("ray.direction", ray.direction));
  return CheckRange("ray.max_distance", ray.max_distance, 0, limits::kMaxQueryDistance);
}

absl::Status CheckKind(const CastQuery& cast) {
  TAUT_RETURN_IF_ERROR(CheckShape("cast.shape", cast.shape.get()));
  TAUT_RETURN_IF_ERROR(CheckComponents("cast.position", cast.position, limits::kMaxDistance));
  TAUT_RETURN_IF_ERROR(CheckRotation("cast.rotation", cast.rotation));
  TAUT_RETURN_IF_ERROR(CheckDirection("cast.direction", cast.direction));
  return CheckRange("cast.max_distance", cast.max_distance, 0, limits::kMaxQueryDistance);
}

absl::Status CheckKind(const OverlapQuery& overlap) {
  TAUT_RETURN_IF_ERROR(CheckShape("overlap.shape", overlap.shape.get()));
  TAUT_RETURN_IF_ERROR(CheckComponents("overlap.position", overlap.position, limits::kMaxDistance));
  return CheckRotation("overlap.rotation", overlap.rotation);
}

absl::Status CheckKind(const ClosestQuery& closest) {
  TAUT_RETURN_IF_ERROR(CheckComponents("closest.point", closest.point, limits::kMaxDistance));
  return CheckRange("closest.max_distance", closest.max_distance, 0, limits::kMaxQueryDistance);
}

}  // namespace

absl::Status CheckQuery(const Query& query) {
  TAUT_RETURN_IF_ERROR(std::visit([](const auto& kind) { return CheckKind(kind); }, query.kind));
  if (query.filter.ignore.size() > limits::kMaxIgnoredBodies) {
    return FieldError("filter.ignore",
                      absl::StrCat("must number at most ", limits::kMaxIgnoredBodies,
                                   ", but number ", query.filter.ignore.size()));
  }
  return CheckRange("max_hits", query.max_hits, 1, limits::kMaxQueryHits);
}

}  // namespace taut

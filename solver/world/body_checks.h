#ifndef TAUT_SOLVER_WORLD_BODY_CHECKS_H_
#define TAUT_SOLVER_WORLD_BODY_CHECKS_H_

#include "solver/state/state.h"
#include "taut/embed/checks.h"

namespace taut {

inline absl::Status CheckPose(const State& state, const Position& position, const Quat& rotation) {
  TAUT_RETURN_IF_ERROR(CheckComponents("position", position, state.settings.max_distance));
  return CheckRotation("rotation", rotation);
}

inline absl::Status CheckVelocity(Motion motion, const Vec3& linear, const Vec3& angular) {
  TAUT_RETURN_IF_ERROR(CheckLength("linear_velocity", linear, limits::kMaxSpeed));
  TAUT_RETURN_IF_ERROR(CheckLength("angular_velocity", angular, limits::kMaxSpin));
  if (motion != Motion::kStatic || (linear == Vec3{} && angular == Vec3{})) return absl::OkStatus();
  return FieldError(linear != Vec3{} ? "linear_velocity" : "angular_velocity",
                    "must be zero for a static body");
}

// A rotation that is of unit length already, such as one read from a world, keeps its bits.
inline Quat UnitRotation(const Quat& q) {
  const float error = LengthSquared(VectorPart(q)) + q.w * q.w - 1;
  return std::fabs(error) < 5e-7F ? q : Normalized(q);
}

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_BODY_CHECKS_H_

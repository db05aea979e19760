#include "solver/constraints/joint_plan.h"

#include <algorithm>
#include <variant>

#include "absl/strings/str_cat.h"
#include "solver/math/checks.h"
#include "solver/math/rotation.h"
#include "taut/limits.h"

namespace taut {
namespace {

// Lets through a pi that was rounded up on its way into a file.
constexpr float kAngleTolerance = 1e-4F;
constexpr float kHalfTurn = kPi + kAngleTolerance;

void Add(JointPlan& plan, AtomKind kind, const Vec3& parameters = {}) {
  plan.atoms.push_back({.parameters = parameters, .kind = kind});
}

absl::Status SetAnchor(JointPlan& plan, absl::string_view kind, const Position& anchor) {
  plan.kind = kind;
  plan.anchor = anchor;
  Add(plan, AtomKind::kPoint);
  return CheckComponents("anchor", anchor, limits::kMaxDistance);
}

absl::Status SetAxis(JointPlan& plan, const Vec3& given) {
  TAUT_RETURN_IF_ERROR(CheckDirection("axis", given));
  // The shortest arc to the axis: from X, or after a half turn about Y from -X.
  const Vec3 axis = Normalized(given);
  plan.frame = axis.x >= 0 ? Normalized(Quat{0, -axis.z, axis.y, 1 + axis.x})
                           : Normalized(Quat{0, axis.z, -axis.y, 1 - axis.x}) * Quat{0, 1, 0, 0};
  return absl::OkStatus();
}

absl::Status AddTwistLimit(JointPlan& plan, absl::string_view field,
                           const std::optional<AngleRange>& range) {
  if (!range) return absl::OkStatus();
  const auto [min, max] = *range;
  TAUT_RETURN_IF_ERROR(CheckRange(absl::StrCat(field, ".min"), min, -2 * kHalfTurn, 2 * kHalfTurn));
  TAUT_RETURN_IF_ERROR(
      CheckRange(absl::StrCat(field, ".max"), max, min, Min(min + 2 * kHalfTurn, 2 * kHalfTurn)));
  const float reach = (max - min) / 2;
  if (reach > kPi - kAngleTolerance) return absl::OkStatus();  // a full turn allows every angle
  const Quat middle = FromRotationVector({(min + max) / 2, 0, 0});
  Add(plan, AtomKind::kTwistLimit, {middle.x, middle.w, reach});
  return absl::OkStatus();
}

absl::Status Plan(const BallSocketDef& def, JointPlan& plan) {
  return SetAnchor(plan, "ball_socket", def.anchor);
}

absl::Status Plan(const WeldDef& def, JointPlan& plan) {
  Add(plan, AtomKind::kAngleLock);
  return SetAnchor(plan, "weld", def.anchor);
}

absl::Status Plan(const HingeDef& def, JointPlan& plan) {
  TAUT_RETURN_IF_ERROR(SetAnchor(plan, "hinge", def.anchor));
  TAUT_RETURN_IF_ERROR(SetAxis(plan, def.axis));
  Add(plan, AtomKind::kAxisLock);
  return AddTwistLimit(plan, "limit", def.limit);
}

absl::Status Plan(const RagdollDef& def, JointPlan& plan) {
  TAUT_RETURN_IF_ERROR(SetAnchor(plan, "ragdoll", def.anchor));
  TAUT_RETURN_IF_ERROR(SetAxis(plan, def.axis));
  TAUT_RETURN_IF_ERROR(CheckRange("cone_angle", def.cone_angle, 0, kHalfTurn));
  if (def.cone_angle < kAngleTolerance) {
    Add(plan, AtomKind::kAxisLock);  // a cone this narrow has no side to push from
  } else if (def.cone_angle < kPi - kAngleTolerance) {
    Add(plan, AtomKind::kConeLimit, {def.cone_angle, 0, 0});
  }
  return AddTwistLimit(plan, "twist", def.twist);
}

}  // namespace

absl::StatusOr<JointPlan> PlanJoint(const JointDef& def) {
  JointPlan plan;
  const absl::Status status = std::visit([&](const auto& joint) { return Plan(joint, plan); }, def);
  if (!status.ok())
    return absl::Status(status.code(), absl::StrCat(plan.kind, ".", status.message()));
  std::ranges::sort(plan.atoms, {}, &Atom::kind);
  return plan;
}

}  // namespace taut

#include "solver/joints/joint_plan.h"

#include <array>
#include <cmath>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "solver/joints/planner.h"
#include "taut/embed/checks.h"
#include "taut/embed/rotation.h"
#include "taut/limits.h"

namespace taut {
namespace {

using enum AtomKind;
constexpr int kX = 0, kY = 1, kZ = 2;

void Plan(const BallSocketDef& def, Planner& plan) {
  plan.Begin(BallSocketDef::kName, {.anchor = def.anchor});
  plan.LockPoint();
}

void Plan(const FixedAngleDef& /*def*/, Planner& plan) {
  plan.Begin(FixedAngleDef::kName, {});
  plan.LockAngle();
}

void Plan(const HingeAngleDef& def, Planner& plan) {
  plan.Begin(HingeAngleDef::kName, {.axis = def.axis});
  plan.LockAxis();
  plan.LimitTurn(kX, "limit", def.limit);
}

void Plan(const PointOnLineDef& def, Planner& plan) {
  plan.Begin(PointOnLineDef::kName, {def.anchor, def.anchor_b, def.axis});
  plan.LockSlide(kY);
  plan.LockSlide(kZ);
  plan.LimitSlide(kX, "limit", def.limit);
}

void Plan(const PointOnPlaneDef& def, Planner& plan) {
  plan.Begin(PointOnPlaneDef::kName, {def.anchor, def.anchor_b, def.axis});
  plan.LimitSlide(kX, "limit", def.limit);
}

void Plan(const DistanceLimitDef& def, Planner& plan) {
  plan.Begin(DistanceLimitDef::kName, {def.anchor, def.anchor_b});
  plan.LimitDistance(def.limit.value_or(Limit{}));
  plan.AddWinch(def.motor);
}

void Plan(const TwistAngleDef& def, Planner& plan) {
  plan.Begin(TwistAngleDef::kName, {.axis = def.axis, .axis_b = def.axis_b});
  plan.LimitTurn(kX, "limit", def.limit);
}

void Plan(const ConeLimitDef& def, Planner& plan) {
  plan.Begin(ConeLimitDef::kName, {.axis = def.axis, .axis_b = def.axis_b});
  plan.LimitCone(def.limit);
}

void Plan(const EllipticalConeDef& def, Planner& plan) {
  plan.Begin(EllipticalConeDef::kName,
             {.axis = def.axis, .axis_b = def.axis_b, .reference = def.reference});
  plan.LimitEllipse(def.ellipse);
}

void Plan(const SpringDef& def, Planner& plan) {
  plan.Begin(SpringDef::kName, {def.anchor, def.anchor_b});
  const float rest = def.rest_length.value_or(0);
  plan.Range("rest_length", rest, 0, limits::kMaxLength);
  plan.AddSpring(kDistanceDrive, rest, "feel", def.feel);
}

void Plan(const AngularMotorDef& def, Planner& plan) {
  plan.Begin(AngularMotorDef::kName, {.axis = def.axis});
  plan.AddMotor(kFrameMotor, "motor", def.motor);
}

void Plan(const LinearMotorDef& def, Planner& plan) {
  plan.Begin(LinearMotorDef::kName, {def.anchor, def.anchor_b, def.axis});
  plan.DriveSlide(kX, "", def.motor);
}

void Plan(const AngularServoDef& def, Planner& plan) {
  plan.Begin(AngularServoDef::kName, {});
  plan.AddPoseServo(def.servo);
}

void Plan(const TwistServoDef& def, Planner& plan) {
  plan.Begin(TwistServoDef::kName, {.axis = def.axis});
  plan.DriveTurn(kX, "", def.servo);
}

void Plan(const LinearServoDef& def, Planner& plan) {
  plan.Begin(LinearServoDef::kName, {def.anchor, def.anchor_b});
  plan.AddPositionServo(def);
}

void Plan(const LinearAxisServoDef& def, Planner& plan) {
  plan.Begin(LinearAxisServoDef::kName, {def.anchor, def.anchor_b, def.axis});
  plan.DriveSlide(kX, "", def.servo);
}

void Plan(const HingeDef& def, Planner& plan) {
  plan.Begin(HingeDef::kName, {.anchor = def.anchor, .axis = def.axis});
  plan.LockPoint();
  plan.LockAxis();
  plan.LimitTurn(kX, "limit", def.limit);
  plan.DriveTurn(kX, "", def.drive);
  plan.AddFriction("friction", def.friction);
}

void Plan(const PrismaticDef& def, Planner& plan) {
  plan.Begin(PrismaticDef::kName, {.anchor = def.anchor, .axis = def.axis});
  plan.LockSlide(kY);
  plan.LockSlide(kZ);
  def.free_twist ? plan.LockAxis() : plan.LockAngle();
  plan.LimitSlide(kX, "limit", def.limit);
  plan.DriveSlide(kX, "", def.drive);
  plan.AddFriction("friction", def.friction, kSlideFriction);
}

void Plan(const UniversalDef& def, Planner& plan) {
  plan.Begin(UniversalDef::kName, {.anchor = def.anchor, .axis = def.axis, .axis_b = def.axis_b});
  plan.LockPoint();
  plan.LockTurn(kX);
  if (const auto* motor = std::get_if<SpinMotor>(&def.drive)) plan.AddSpinMotor(*motor);
  if (const auto* servo = std::get_if<PoseServo>(&def.drive)) plan.AddPoseServo(*servo);
}

void Plan(const WeldDef& def, Planner& plan) {
  plan.Begin(WeldDef::kName, {.anchor = def.anchor});
  plan.LockPoint();
  plan.LockAngle();
}

void Plan(const RagdollDef& def, Planner& plan) {
  // An ellipse needs a direction to lie along, so a missing one is refused as a zero.
  const std::optional<Vec3> reference =
      def.ellipse ? def.reference.value_or(Vec3{}) : def.reference;
  plan.Begin(RagdollDef::kName, {def.anchor, std::nullopt, def.axis, def.axis_b, reference});
  plan.LockPoint();
  if (def.ellipse) {
    plan.Require(def.cone_angle == 0, "cone_angle", "must be left out when ellipse is given");
    plan.Require(def.cone_feel.index() == 0, "cone_feel", "must be left out when ellipse is given");
    plan.LimitEllipse(*def.ellipse);
  } else {
    plan.LimitCone(def.cone_angle, def.cone_feel);
  }
  plan.LimitTurn(kX, "twist", def.twist);
  if (def.servo) plan.AddPoseServo(*def.servo);
  plan.AddFriction("friction", def.friction, kPoseFriction);
}

void Plan(const WheelDef& def, Planner& plan) {
  plan.Begin(WheelDef::kName, {.anchor = def.anchor, .axis = def.axis, .reference = def.reference});
  plan.LockSlide(kX);
  plan.LockSlide(kZ);
  plan.AddSpring(kSlideYDrive, 0, "suspension", def.suspension);
  plan.LimitSlide(kY, "travel", def.travel);
  if (def.steering) {
    plan.LockTurn(kZ);
    plan.AddServo(kSwingYDrive, "steering", *def.steering, kPi / 2);
  } else {
    plan.LockAxis();
  }
  plan.AddMotor(kAxleMotor, "motor", def.motor);
  plan.AddFriction("brake", def.brake);
}

// At zero, with no feel of its own.
bool IsPlainLock(const AxisDef& axis) {
  return axis.limit && axis.limit->min == 0 && axis.limit->max == 0 &&
         axis.limit->feel.index() == 0;
}

// Locked axes are solved as one block where there is such an atom.
void Plan(const SixAxisDef& def, Planner& plan) {
  plan.Begin(SixAxisDef::kName,
             {.anchor = def.anchor, .axis = def.axis, .reference = def.reference});
  const bool pinned =
      IsPlainLock(def.along_x) && IsPlainLock(def.along_y) && IsPlainLock(def.along_z);
  const bool aligned = IsPlainLock(def.about_y) && IsPlainLock(def.about_z);
  const bool rigid = aligned && IsPlainLock(def.about_x);
  if (pinned) plan.LockPoint();
  if (aligned) rigid ? plan.LockAngle() : plan.LockAxis();
  for (const int axis : {kX, kY, kZ}) {
    const absl::string_view letter = absl::string_view("xyz").substr(axis, 1);
    const AxisDef& along = *std::array{&def.along_x, &def.along_y, &def.along_z}[axis];
    if (!IsPlainLock(along)) {
      plan.LimitSlide(axis, absl::StrCat("along_", letter, ".limit"), along.limit);
    } else if (!pinned) {
      plan.LockSlide(axis);
    }
    plan.DriveSlide(axis, absl::StrCat("along_", letter, "."), along.drive);

    const AxisDef& about = *std::array{&def.about_x, &def.about_y, &def.about_z}[axis];
    if (!IsPlainLock(about)) {
      plan.LimitTurn(axis, absl::StrCat("about_", letter, ".limit"), about.limit);
    } else if (!aligned) {
      plan.LockTurn(axis);
    }
    plan.DriveTurn(axis, absl::StrCat("about_", letter, "."), about.drive);
  }
  plan.PairSwingServos();
}

constexpr float kMaxRatio = 1e4F;

void Plan(const GearDef& def, Planner& plan) {
  plan.Begin(GearDef::kName, {def.anchor, def.anchor_b, def.axis, def.axis_b});
  plan.Range("ratio", def.ratio, -kMaxRatio, kMaxRatio);
  plan.Require(std::fabs(def.ratio) >= 1 / kMaxRatio, "ratio", "must be at least 0.0001 in size");
  plan.Require(!def.carried || plan.has_local_frames() || (def.anchor && def.anchor_b), "carried",
               "needs `anchor` and `anchor_b`");
  plan.Couple(kGearMesh);
  plan.Couple(kProgress);
}

void Plan(const RackAndPinionDef& def, Planner& plan) {
  plan.Begin(RackAndPinionDef::kName, {def.anchor, std::nullopt, def.axis, def.axis_b});
  plan.Range("radius", def.radius, limits::kMinLength, limits::kMaxLength);
  plan.Couple(kRackMesh);
  plan.Couple(kProgress);
}

void Plan(const PulleyDef& def, Planner& plan) {
  constexpr float kLongestRope = 1e10F;  // m
  plan.Begin(PulleyDef::kName, {def.anchor, def.anchor_b});
  plan.Check(CheckComponents("pulley_a", def.pulley_a, limits::kMaxDistance));
  plan.Check(CheckComponents("pulley_b", def.pulley_b, limits::kMaxDistance));
  plan.Range("ratio", def.ratio, 1 / kMaxRatio, kMaxRatio);
  const float most = def.max_length.value_or(kLongestRope);
  plan.Range("max_length", most, 0, kLongestRope);
  plan.Range("min_length", def.min_length, 0, most);
  plan.Couple(kRope, def.min_length > 0 ? def.min_length : -kNoBound, most);
}

void CheckPoints(const PathDef& def, Planner& plan) {
  const std::vector<Position>& points = def.points;
  plan.Require(
      points.size() >= (def.closed ? 3 : 2) && points.size() <= limits::kMaxPathPoints, "points",
      absl::StrCat("must number from ", def.closed ? 3 : 2, " to ", limits::kMaxPathPoints));
  for (size_t i = 0; i < points.size() && plan.ok(); ++i) {
    const std::string field = absl::StrCat("points[", i, "]");
    plan.Check(CheckComponents(field, points[i], limits::kMaxDistance));
    plan.Require(Length(points[i] - points[0]) <= limits::kMaxLength, field,
                 "must be within 100000 m of the first");
    if (i == 0 && !def.closed) continue;
    plan.Require(
        !(Length(points[i] - points[(i + points.size() - 1) % points.size()]) < limits::kMinLength),
        field,
        "must be at least 0.0001 m from the point before; a closed path does not repeat its first");
  }
}

void Plan(const PathDef& def, Planner& plan) {
  plan.Begin(PathDef::kName,
             {.anchor = def.anchor, .axis = def.turns ? std::optional(def.axis) : std::nullopt});
  plan.Require(def.turns || def.axis == Vec3{}, "axis", "must be left out unless it `turns`");
  CheckPoints(def, plan);
  plan.AddMotor(kPathDrive, "motor", def.motor);
  if (!def.closed) plan.Couple(kPathEnds, 0, kNoBound);
  for (const AtomKind kind : {kPathY, kPathZ, kProgress, kPathNormal}) plan.Couple(kind);
  if (!def.turns) return;
  for (const AtomKind kind : {kPathRoll, kPathTiltY, kPathTiltZ}) plan.Couple(kind);
}

Quat RotationOfA(const JointPlacement& placement) {
  if (!placement.axis) return {};
  const Quat frame = TowardsDirection(*placement.axis);
  if (!placement.reference) return frame;
  // The turn about X that takes Y to the reference is the arc in a plane with Y in X's place.
  const Vec3 local = Unrotate(frame, Normalized(*placement.reference));
  const Quat arc = TowardsDirection({local.y, 0, -local.z});
  return Normalized(frame * Quat{arc.y, 0, 0, arc.w});
}

Quat RotationOfB(const JointPlacement& placement) {
  const Quat frame = RotationOfA(placement);
  if (!placement.axis_b) return frame;
  return Normalized(frame * TowardsDirection(Unrotate(frame, *placement.axis_b)));
}

}  // namespace

absl::StatusOr<JointPlan> PlanJoint(const ConstraintDef& def) {
  Planner planner(def);
  std::visit([&](const auto& joint) { Plan(joint, planner); }, def.joint);
  return planner.Finish();
}

void FillInDistance(JointDef& def, float distance) {
  if (auto* limit = std::get_if<DistanceLimitDef>(&def); limit != nullptr && !limit->limit) {
    limit->limit = limit->motor.max_force > 0 ? Limit{0, kInfinity} : Limit{distance, distance};
  }
  if (auto* spring = std::get_if<SpringDef>(&def); spring != nullptr && !spring->rest_length) {
    spring->rest_length = distance;
  }
}

LocalFrames FramesAt(const JointPlacement& placement, const Position& child_center) {
  const Position anchor = placement.anchor.value_or(child_center);
  return {{anchor, RotationOfA(placement)},
          {placement.anchor_b.value_or(anchor), RotationOfB(placement)}};
}

}  // namespace taut

#include "solver/joints/planner.h"

#include <algorithm>
#include <array>
#include <variant>

#include "absl/strings/str_cat.h"
#include "taut/assert.h"
#include "taut/embed/checks.h"
#include "taut/embed/rotation.h"
#include "taut/limits.h"

namespace taut {
namespace {

using absl::StrCat;
using enum AtomKind;
using FeelKind = AtomFeel::Kind;

constexpr float kHalfTurn = kPi + Planner::kAngleTolerance;
constexpr float kNearlyHalfTurn = kPi - Planner::kAngleTolerance;
constexpr float kNarrowestEllipse = 1e-3F;

// By axis.
constexpr std::array kSlideLimits = {kSlideXLimit, kSlideYLimit, kSlideZLimit};
constexpr std::array kSlideDrives = {kSlideXDrive, kSlideYDrive, kSlideZDrive};
constexpr std::array kTurnLimits = {kTwistLimit, kSwingYLimit, kSwingZLimit};
constexpr std::array kTurnDrives = {kTwistDrive, kSwingYDrive, kSwingZDrive};

}  // namespace

Planner::Planner(const ConstraintDef& def)
    : def_(def),
      linear_feel_(TakeFeel("linear_feel", def.linear_feel)),
      angular_feel_(TakeFeel("angular_feel", def.angular_feel)) {
  Check(CheckName(def.name));
  Range("break_force", def.break_force, 0, kInfinity);
  Range("priority", def.priority, 0, limits::kMaxPriority);
  Range("break_torque", def.break_torque, 0, kInfinity);
  if (!def.local_frames) return;
  for (const auto& [name, frame] :
       {std::pair{"a", def.local_frames->a}, {"b", def.local_frames->b}}) {
    Check(CheckComponents(StrCat("local_frames.", name, ".position"), frame.position,
                          limits::kMaxDistance));
    Check(CheckRotation(StrCat("local_frames.", name, ".rotation"), frame.rotation));
  }
}

void Planner::Check(const absl::Status& status) {
  if (status.ok() || !status_.ok()) return;
  status_ = Within(parent_, status);
}

void Planner::Range(absl::string_view field, double value, double low, double high) {
  Check(CheckRange(field, value, low, high));
}

void Planner::Require(bool condition, absl::string_view field, absl::string_view reason) {
  if (!condition) Check(FieldError(field, reason));
}

void Planner::Begin(absl::string_view kind, const JointPlacement& placement) {
  plan_.kind = kind;
  plan_.placement = placement;
  parent_ = kind;
  CheckPlacement();
}

void Planner::CheckPlacement() {
  constexpr absl::string_view kTwice = "must be left out when local_frames is given";
  const JointPlacement& p = plan_.placement;
  for (const auto& [field, point] : {std::pair{"anchor", p.anchor}, {"anchor_b", p.anchor_b}}) {
    if (!point) continue;
    Check(CheckComponents(field, *point, limits::kMaxDistance));
    Require(!def_.local_frames || *point == Position{}, field, kTwice);
  }
  for (const auto& [field, direction] :
       {std::pair{"axis", p.axis}, {"axis_b", p.axis_b}, {"reference", p.reference}}) {
    if (!direction) continue;
    if (def_.local_frames) {
      Require(*direction == Vec3{}, field, kTwice);
    } else {
      Check(CheckDirection(field, *direction));
    }
  }
  if (!status_.ok() || def_.local_frames || !p.reference) return;
  Require(Length(Cross(Normalized(*p.axis), Normalized(*p.reference))) > 1e-3F, "reference",
          "must not be parallel to the axis");
}

absl::StatusOr<JointPlan> Planner::Finish() {
  parent_ = {};
  constexpr absl::string_view kUnused =
      "this kind has no such lock; its limits and drives have their own feel";
  Require(locks_linear_ || def_.linear_feel.index() == 0, "linear_feel", kUnused);
  Require(locks_angular_ || def_.angular_feel.index() == 0, "angular_feel", kUnused);
  if (!status_.ok()) return status_;
  std::ranges::sort(plan_.atoms, {}, &Atom::kind);
  // A signature has one bit for each.
  TAUT_ASSERT(std::ranges::adjacent_find(plan_.atoms, {}, &Atom::kind) == plan_.atoms.end());
  return plan_;
}

AtomFeel Planner::TakeFeel(absl::string_view field, const Feel& feel, FeelKind otherwise) {
  const auto part = [&](const char* name, float value, float low, float high) {
    Range(StrCat(field, ".", name), value, low, high);
    return value;
  };
  if (const auto* f = std::get_if<Factors>(&feel)) {
    return {part("factors.tau", f->tau, 0, limits::kMaxFactor),
            part("factors.damping", f->damping, 0, limits::kMaxFactor), FeelKind::kFactors};
  }
  if (const auto* f = std::get_if<Compliance>(&feel)) {
    return {part("compliance.softness", f->softness, 0, limits::kMaxSoftness),
            part("compliance.bias", f->bias, 0, 1), FeelKind::kCompliance};
  }
  if (const auto* f = std::get_if<Oscillator>(&feel)) {
    return {
        part("oscillator.frequency", f->frequency, limits::kMinFrequency, limits::kMaxFrequency),
        part("oscillator.damping_ratio", f->damping_ratio, 0, limits::kMaxFactor),
        FeelKind::kOscillator};
  }
  if (const auto* f = std::get_if<Elasticity>(&feel)) {
    const AtomFeel taken = {part("elasticity.stiffness", f->stiffness, 0, limits::kMaxStiffness),
                            part("elasticity.damping", f->damping, 0, limits::kMaxStiffness),
                            FeelKind::kElasticity};
    Require(f->stiffness + f->damping >= 1 / limits::kMaxSoftness, StrCat(field, ".elasticity"),
            "needs a stiffness or a damping");
    return taken;
  }
  return {.kind = otherwise};
}

float Planner::TakeForce(absl::string_view field, float limit) {
  Range(field, limit, 0, kInfinity);
  return Min(limit, kNoForceLimit);
}

Atom& Planner::Add(AtomKind kind, const AtomFeel& feel) {
  Atom& atom = plan_.atoms.emplace_back(Atom{.feel = feel, .kind = kind});
  if (kind == kTwistLimit || kind == kTwistDrive) {
    const Quat middle = FromRotationVector({twist_middle_, 0, 0});
    atom.shape = {middle.x, middle.w, twist_middle_};
  }
  return atom;
}

void Planner::AddLimit(AtomKind kind, float low, float high, const AtomFeel& feel) {
  Add(kind, feel).parameters = {Max(low, -kNoBound), Min(high, kNoBound)};
}

void Planner::LockPoint() {
  locks_linear_ = true;
  Add(kPoint, linear_feel_);
}

void Planner::LockAxis() {
  locks_angular_ = true;
  Add(kAxisLock, angular_feel_);
}

void Planner::LockAngle() {
  locks_angular_ = true;
  Add(kAngleLock, angular_feel_);
}

void Planner::LockSlide(int axis) {
  locks_linear_ = true;
  AddLimit(kSlideLimits[axis], 0, 0, linear_feel_);
}

void Planner::LockTurn(int axis) {
  locks_angular_ = true;
  AddLimit(kTurnLimits[axis], 0, 0, angular_feel_);
}

// An infinite bound is for the side that it leaves open.
void Planner::Bounds(absl::string_view field, const Limit& limit, float low, float high) {
  Range(StrCat(field, ".min"), limit.min, low, Min(high, limits::kMaxLength));
  Range(StrCat(field, ".max"), limit.max, Max(limit.min, -limits::kMaxLength), high);
}

void Planner::LimitSlide(int axis, absl::string_view field, const std::optional<Limit>& limit) {
  if (!limit) return;
  Bounds(field, *limit, -kInfinity, kInfinity);
  AddLimit(kSlideLimits[axis], limit->min, limit->max,
           TakeFeel(StrCat(field, ".feel"), limit->feel));
}

void Planner::LimitTurn(int axis, absl::string_view field, const std::optional<Limit>& limit) {
  if (!limit) return;
  const AtomFeel feel = TakeFeel(StrCat(field, ".feel"), limit->feel);
  if (axis != 0) {
    Bounds(field, *limit, -kHalfTurn, kHalfTurn);
    return AddLimit(kTurnLimits[axis], limit->min, limit->max, feel);
  }
  Bounds(field, *limit, -2 * kHalfTurn, 2 * kHalfTurn);
  Range(StrCat(field, ".max"), limit->max, limit->min, limit->min + 2 * kHalfTurn);
  const float reach = (limit->max - limit->min) / 2;
  if (!status_.ok() || reach > kNearlyHalfTurn) return;  // a full turn allows every angle
  twist_middle_ = (limit->min + limit->max) / 2;
  AddLimit(kTwistLimit, -reach, reach, feel);
}

void Planner::LimitDistance(const Limit& limit) {
  Bounds("limit", limit, 0, kInfinity);
  const AtomFeel feel = TakeFeel("limit.feel", limit.feel);
  // No distance has no direction, so that takes all three rows.
  if (limit.max == 0) return static_cast<void>(Add(kPoint, feel));
  AddLimit(kDistanceLimit, limit.min > 0 ? limit.min : -kNoBound, limit.max, feel);
}

void Planner::LimitCone(const Limit& limit) {
  Bounds("limit", limit, 0, kHalfTurn);
  Require(limit.max > kAngleTolerance && limit.min < kNearlyHalfTurn, "limit",
          "cannot lock the axes together or opposed; hinge_angle does that");
  AddLimit(kConeLimit, limit.min > 0 ? limit.min : -kNoBound,
           limit.max < kNearlyHalfTurn ? limit.max : kNoBound, TakeFeel("limit.feel", limit.feel));
}

void Planner::LimitCone(float angle, const Feel& feel) {
  Range("cone_angle", angle, 0, kHalfTurn);
  const AtomFeel taken = TakeFeel("cone_feel", feel);
  if (angle < kAngleTolerance) {
    Add(kAxisLock, taken);  // a cone this narrow has no side to push from
  } else if (angle < kNearlyHalfTurn) {
    AddLimit(kConeLimit, -kNoBound, angle, taken);
  }
}

void Planner::LimitEllipse(const Ellipse& e) {
  Range("ellipse.max_along", e.max_along, kNarrowestEllipse, kNearlyHalfTurn);
  Range("ellipse.max_across", e.max_across, kNarrowestEllipse, kNearlyHalfTurn);
  Range("ellipse.min_along", e.min_along, 0, e.max_along);
  Range("ellipse.min_across", e.min_across, 0, e.max_across);
  const bool hollow = e.min_along > 0 || e.min_across > 0;
  Require(!hollow || Min(e.min_along, e.min_across) >= kNarrowestEllipse,
          e.min_along < e.min_across ? "ellipse.min_along" : "ellipse.min_across",
          "the two minima must both be 0, or both be at least 0.001");
  const AtomFeel feel = TakeFeel("ellipse.feel", e.feel);
  const auto add = [&](AtomKind kind, float low, float high, float along, float across) {
    AddLimit(kind, low, high, feel);
    plan_.atoms.back().shape = {1 / (along * along), 1 / (across * across)};
  };
  const bool locked = e.min_along == e.max_along && e.min_across == e.max_across;
  add(kOuterEllipse, locked ? 0 : -kNoBound, 0, e.max_along, e.max_across);
  if (hollow && !locked) add(kInnerEllipse, 0, kNoBound, e.min_along, e.min_across);
}

// A drive with no force has no atom.
void Planner::AddMotor(AtomKind kind, absl::string_view field, const Motor& motor) {
  const float fastest = !IsLinear(kind) ? limits::kMaxSpin : limits::kMaxSpeed;
  Range(StrCat(field, ".velocity"), motor.velocity, -fastest, fastest);
  const float force = TakeForce(StrCat(field, ".max_force"), motor.max_force);
  if (force == 0) return;
  Add(kind, {.kind = FeelKind::kMotor}).parameters = {0, motor.velocity, force};
  plan_.powered |= motor.velocity != 0;
}

void Planner::AddServo(AtomKind kind, absl::string_view field, const Servo& servo, float reach) {
  if (!IsLinear(kind)) reach += kAngleTolerance;
  const float middle = kind == kTwistDrive ? twist_middle_ : 0;
  Range(StrCat(field, ".target"), servo.target, Min(middle, 0) - reach, Max(middle, 0) + reach);
  const float fastest = IsLinear(kind) ? limits::kMaxSpeed : limits::kMaxSpin;
  Range(StrCat(field, ".target_velocity"), servo.target_velocity, -fastest, fastest);
  const float force = TakeForce(StrCat(field, ".max_force"), servo.max_force);
  const AtomFeel feel = TakeFeel(StrCat(field, ".feel"), servo.feel, FeelKind::kServo);
  if (force == 0) return;
  // A target at the wrap-around would be lost at the least overshoot, so that moves out of its way.
  constexpr float kFarthest = kPi - 0.1F;
  if (kind == kTwistDrive && middle == 0)
    twist_middle_ = servo.target - Clamp(servo.target, -kFarthest, kFarthest);
  Add(kind, feel).parameters = {servo.target - (kind == kTwistDrive ? twist_middle_ : 0),
                                servo.target_velocity, force};
}

void Planner::DriveSlide(int axis, absl::string_view prefix, const Drive& drive) {
  const AtomKind kind = kSlideDrives[axis];
  if (const auto* motor = std::get_if<Motor>(&drive))
    AddMotor(kind, StrCat(prefix, "motor"), *motor);
  if (const auto* servo = std::get_if<Servo>(&drive)) {
    AddServo(kind, StrCat(prefix, "servo"), *servo, limits::kMaxLength);
  }
}

void Planner::DriveTurn(int axis, absl::string_view prefix, const Drive& drive) {
  const AtomKind kind = kTurnDrives[axis];
  if (const auto* motor = std::get_if<Motor>(&drive))
    AddMotor(kind, StrCat(prefix, "motor"), *motor);
  if (const auto* servo = std::get_if<Servo>(&drive))
    AddServo(kind, StrCat(prefix, "servo"), *servo, kPi);
}

// Towards half a turn the two parts of a swing stop being independent, and at half a turn they
// wrap round. Servos that are aimed there, with no limit in their way, take the shortest arc
// instead.
void Planner::PairSwingServos() {
  constexpr float kLeastPairedSwing = 2.2F;  // rad
  const auto find = [&](AtomKind kind) {
    return std::ranges::find(plan_.atoms, kind, &Atom::kind);
  };
  const auto is_servo = [&](auto atom) {
    return atom != plan_.atoms.end() && atom->feel.kind != FeelKind::kMotor;
  };
  const auto y = find(kSwingYDrive), z = find(kSwingZDrive);
  if (!is_servo(y) || !is_servo(z) || find(kSwingYLimit) != plan_.atoms.end() ||
      find(kSwingZLimit) != plan_.atoms.end())
    return;
  const Vec3 swing = {0, y->parameters[0], z->parameters[0]};
  if (!(Length(swing) > kLeastPairedSwing)) return;
  const Vec3 target = Rotate(FromRotationVector(swing), {1, 0, 0});
  y->parameters[0] = z->parameters[0] = 0;
  y->shape = z->shape = {target.x, target.y, target.z, 1};
}

void Planner::AddFriction(absl::string_view field, float force, AtomKind kind) {
  const float limit = TakeForce(field, force);
  if (limit == 0) return;
  Atom& atom = Add(kind, {.kind = FeelKind::kMotor});
  if (RowCount(kind) == 1) {
    atom.parameters = {0, 0, limit};
  } else {
    atom.parameters = {0, 0, 0, 1};
    atom.shape = {0, 0, 0, limit};
  }
}

void Planner::AddWinch(const Motor& motor) {
  AddMotor(kDistanceDrive, "motor", motor);
  if (motor.max_force > 0) plan_.atoms.back().parameters[3] = 1;
}

void Planner::Couple(AtomKind kind, float low, float high) { AddLimit(kind, low, high, {}); }

void Planner::AddSpring(AtomKind kind, float rest, absl::string_view field, const Feel& feel) {
  Require(feel.index() != 0, field, "is required");
  Add(kind, TakeFeel(field, feel)).parameters = {rest, 0, kNoForceLimit};
}

void Planner::AddSpinMotor(const SpinMotor& motor) {
  Check(CheckLength("motor.velocity", motor.velocity, limits::kMaxSpin));
  const float torque = TakeForce("motor.max_torque", motor.max_torque);
  if (torque == 0) return;
  Atom& atom = Add(kPoseDrive, {.kind = FeelKind::kMotor});
  atom.parameters = {0, 0, 0, 1};
  atom.shape = {motor.velocity.x, motor.velocity.y, motor.velocity.z, torque};
  plan_.powered |= motor.velocity != Vec3{};
}

void Planner::AddPoseServo(const PoseServo& servo) {
  Check(CheckRotation("servo.target", servo.target));
  Check(CheckLength("servo.target_velocity", servo.target_velocity, limits::kMaxSpin));
  const float torque = TakeForce("servo.max_torque", servo.max_torque);
  const AtomFeel feel = TakeFeel("servo.feel", servo.feel, FeelKind::kServo);
  if (torque == 0) return;
  Atom& atom = Add(kPoseDrive, feel);
  const Quat target = Normalized(servo.target);
  atom.parameters = {target.x, target.y, target.z, target.w};
  atom.shape = {servo.target_velocity.x, servo.target_velocity.y, servo.target_velocity.z, torque};
}

void Planner::AddPositionServo(const LinearServoDef& servo) {
  Check(CheckComponents("target", servo.target, limits::kMaxLength));
  Check(CheckLength("target_velocity", servo.target_velocity, limits::kMaxSpeed));
  const float force = TakeForce("max_force", servo.max_force);
  const AtomFeel feel = TakeFeel("feel", servo.feel, FeelKind::kServo);
  if (force == 0) return;
  Atom& atom = Add(kPositionDrive, feel);
  atom.parameters = {servo.target.x, servo.target.y, servo.target.z};
  atom.shape = {servo.target_velocity.x, servo.target_velocity.y, servo.target_velocity.z, force};
}

}  // namespace taut

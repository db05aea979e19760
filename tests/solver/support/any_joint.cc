#include "tests/solver/support/any_joint.h"

#include <algorithm>
#include <array>

namespace taut::testing {
namespace {

Feel AnyFeel(Random& random) {
  const std::array<Feel, 5> feels = {Feel{}, Factors{0.3F, 0.5F}, Compliance{1e-3F, 0.1F},
                                     Oscillator{4, 0.5F}, Elasticity{5000, 200}};
  return random.OneIn(2) ? Feel{} : feels[random.Below(feels.size())];
}

Limit AnyLimit(Random& random) {
  const float low = random.OneIn(4) ? 0 : -0.3F;
  return {low, random.OneIn(2) ? 0 : 0.4F, AnyFeel(random)};
}

Drive AnyDrive(Random& random) {
  if (random.OneIn(3)) return {};
  if (random.OneIn(2)) return Motor{random.Between(-1, 1), 100};
  return Servo{random.Between(-1, 1), 500, AnyFeel(random)};
}

AxisDef AnyAxis(Random& random) {
  return {random.OneIn(4) ? std::nullopt : std::optional(AnyLimit(random)), AnyDrive(random)};
}

}  // namespace

JointDef AnyJoint(size_t kind, Random& random, const Position& anchor) {
  const Vec3 axis = Normalized(random.Within(1));
  const Vec3 across = Perpendicular(axis);
  const Vec3 tilted = axis + 0.4F * across;
  const Position other = anchor + random.Within(0.3F);
  const Limit limit = AnyLimit(random);
  const Feel feel = AnyFeel(random);
  const Drive drive = AnyDrive(random);
  const Motor motor = {1, 50};
  const Servo servo = {0.5F, 300, feel};
  const PoseServo pose = {random.Rotation(), 40, feel};
  const Ellipse ellipse =
      random.OneIn(2) ? Ellipse{0, 1, 0, 0.5F, feel} : Ellipse{0.2F, 1, 0.1F, 0.5F};
  const auto joints = std::to_array<JointDef>({
      BallSocketDef{anchor},
      HingeDef{anchor, axis, limit, drive, random.OneIn(2) ? 0.0F : 5.0F},
      WeldDef{anchor},
      random.OneIn(2) ? RagdollDef{anchor, axis, 0.7F, limit, feel}
                      : RagdollDef{anchor, axis, 0, limit, {}, ellipse, across, tilted, pose},
      PrismaticDef{anchor, axis, limit, drive, random.OneIn(2)},
      UniversalDef{anchor, axis, tilted, SpinMotor{{0, 1, 0}, 10}},
      WheelDef{anchor, axis, across, Oscillator{3, 1}, limit, servo, motor, 10},
      SixAxisDef{anchor, axis, across, AnyAxis(random), AnyAxis(random), AnyAxis(random),
                 AnyAxis(random), AnyAxis(random), AnyAxis(random)},
      FixedAngleDef{},
      HingeAngleDef{axis, limit},
      PointOnLineDef{anchor, axis, {}, limit},
      PointOnPlaneDef{anchor, axis, other, limit},
      DistanceLimitDef{anchor, other},
      TwistAngleDef{axis, tilted, limit},
      ConeLimitDef{axis, tilted, {0.2F, 0.9F, feel}},
      EllipticalConeDef{axis, across, tilted, ellipse},
      SpringDef{anchor, other, {}, Oscillator{2, 0.2F}},
      AngularMotorDef{axis, motor},
      LinearMotorDef{anchor, axis, other, motor},
      AngularServoDef{pose},
      TwistServoDef{axis, servo},
      LinearServoDef{anchor, other, {0.2F, 0, 0}, 2000, feel},
      LinearAxisServoDef{anchor, axis, other, servo},
      GearDef{axis, tilted, -2, true, anchor, other},
      RackAndPinionDef{anchor, axis, across, 0.3F},
      PulleyDef{anchor, other, anchor + Vec3{0, 2, 0}, other + Vec3{1, 2, 0}, 2},
      PathDef{anchor, {anchor - axis, anchor, anchor + tilted}, random.OneIn(2), true, axis, motor},
  });
  static_assert(joints.size() == std::variant_size_v<JointDef>);
  return *std::ranges::find(joints, kind, &JointDef::index);
}

}  // namespace taut::testing

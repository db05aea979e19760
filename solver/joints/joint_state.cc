#include "solver/joints/joint_state.h"

#include <cmath>

#include "solver/joints/coupling.h"
#include "solver/state/atom_kinds.h"
#include "taut/assert.h"

namespace taut {
namespace {

using enum AtomKind;

// Within half a turn of `middle`.
float TwistOf(const Quat& q, float middle) {
  if (q.x == 0 && q.w == 0) return middle;
  return middle + ToRotationVector(Quat{q.x, 0, 0, q.w} * FromRotationVector({-middle, 0, 0})).x;
}

// The rotation vector of q without its twist.
Vec3 SwingOf(const Quat& q) {
  if (q.x == 0 && q.w == 0) return ToRotationVector(q);
  return ToRotationVector(q * Quat{-q.x, 0, 0, q.w});
}

float OutsideEllipse(const ConstraintState& joint, const Atom& atom) {
  const float along = joint.swing > 0 ? joint.swing_z / joint.swing : 1;
  const float across = joint.swing > 0 ? joint.swing_y / joint.swing : 0;
  const Vec3 gradient = {along * atom.shape[0], across * atom.shape[1], 0};
  const float inverse_radius = std::sqrt(Dot(gradient, {along, across, 0}));
  return (joint.swing * inverse_radius - 1) * inverse_radius / Length(gradient);
}

float LimitedValue(const ConstraintState& joint, const Atom& atom) {
  using enum Coordinate;
  switch (CoordinateOf(atom.kind)) {
    case kTwist:
      return joint.angle - atom.shape[2];
    case kSwingY:
      return joint.swing_y;
    case kSwingZ:
      return joint.swing_z;
    case kCone:
      return joint.swing;
    case kEllipse:
      return OutsideEllipse(joint, atom);
    case kSlideX:
      return joint.offset.x;
    case kSlideY:
      return joint.offset.y;
    case kSlideZ:
      return joint.offset.z;
    default:
      TAUT_ASSERT(CoordinateOf(atom.kind) == kDistance);
      return joint.distance;
  }
}

float ErrorOf(const ConstraintState& joint, const Quat& relative, const Atom& atom) {
  if (IsDrive(atom.kind)) return 0;  // a drive that misses its target holds nothing
  if (atom.kind == kPoint) return joint.distance;
  if (atom.kind == kAngleLock) return Length(ToRotationVector(relative));
  if (atom.kind == kAxisLock) return joint.swing;
  const float value = LimitedValue(joint, atom);
  return value - Clamp(value, atom.parameters[0], atom.parameters[1]);
}

}  // namespace

Vec3 GapOf(const State& state, const Joint& joint) {
  const Vec3 arm_a = Rotate(state.motions[joint.a].rotation, joint.anchor_a);
  const Vec3 arm_b = Rotate(state.motions[joint.b].rotation, joint.anchor_b);
  return (state.CenterOf(joint, joint.b) - state.CenterOf(joint, joint.a)) + (arm_b - arm_a);
}

ConstraintState MeasureJoint(const State& state, uint32_t slot, Signature counted) {
  const Joint& joint = state.joints[slot];
  const Quat frame_a = state.motions[joint.a].rotation * joint.frame_a;
  const Quat relative = Conjugate(frame_a) * (state.motions[joint.b].rotation * joint.frame_b);
  float middle = 0;
  for (uint32_t atom = joint.first_atom; atom != kNone; atom = state.atoms[atom].next) {
    if (state.atoms[atom].kind == kTwistLimit) middle = state.atoms[atom].shape[2];
  }
  const Vec3 swing = SwingOf(relative);
  const Vec3 gap = GapOf(state, joint);
  ConstraintState result = {.id = joint.id,
                            .enabled = joint.enabled,
                            .broken = joint.broken,
                            .angle = TwistOf(relative, middle),
                            .swing = Length(swing),
                            .swing_y = swing.y,
                            .swing_z = swing.z,
                            .offset = Unrotate(frame_a, gap),
                            .distance = Length(gap),
                            .force = state.joint_loads[slot].force,
                            .torque = state.joint_loads[slot].torque};
  float linear = 0;
  float angular = 0;
  for (uint32_t atom = joint.first_atom; atom != kNone; atom = state.atoms[atom].next) {
    if ((counted & SignatureOf(state.atoms[atom].kind)) == 0) continue;
    const float error = ErrorOf(result, relative, state.atoms[atom]);
    (IsLinear(state.atoms[atom].kind) ? linear : angular) += error * error;
  }
  if (joint.flags.coupling) {
    const CouplingReading reading = ReadCoupling(state, slot);
    for (uint32_t next = joint.first_atom; next != kNone; next = state.atoms[next].next) {
      const Atom& atom = state.atoms[next];
      if (IsDrive(atom.kind) || RowCount(atom.kind) == 0) continue;
      const float value = reading.RowOf(atom.kind).value;
      const float error = value - Clamp(value, atom.parameters[0], atom.parameters[1]);
      (IsLinear(atom.kind) ? linear : angular) += error * error;
    }
  }
  result.linear_error = std::sqrt(linear);
  result.angular_error = std::sqrt(angular);
  return result;
}

float RigidGapOf(const State& state, uint32_t slot) {
  const Joint& joint = state.joints[slot];
  if ((joint.rigid_atoms & SignatureOf(kPoint)) != 0) return Length(GapOf(state, joint));
  return MeasureJoint(state, slot, joint.rigid_atoms).linear_error;
}

}  // namespace taut

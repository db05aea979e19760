#include "solver/quality/demand.h"

#include <cmath>

#include "solver/rows/softness.h"
#include "solver/state/tolerances.h"

namespace taut {
namespace {

// Of (h w)^2, for the sideways swing that its tension gives a link. It is unstable from about 1.
constexpr float kMaxWhip = 0.4F;
// Of the tolerance. A load passes through several contacts, whose depths add up.
constexpr float kContactShare = 0.15F;

Vec3 Shortened(const Vec3& v, float squared_length) {
  const float own = LengthSquared(v);
  return own > squared_length ? std::sqrt(squared_length / own) * v : v;
}

}  // namespace

CarriedLoad RigidLoadOf(const State& state, uint32_t joint_slot, bool with_limits) {
  const Joint& joint = state.joints[joint_slot];
  float force = 0, torque = 0;  // squared
  for (uint32_t next = joint.first_atom; next != kNone; next = state.atoms[next].next) {
    const Atom& atom = state.atoms[next];
    const bool rigid =
        !IsDrive(atom.kind) && RowCount(atom.kind) > 0 && atom.feel.kind == AtomFeel::Kind::kWorld;
    if (!rigid && atom.feel.kind != AtomFeel::Kind::kServo) continue;
    const bool is_limit =
        TraitsOf(atom.kind).role == AtomRole::kLimit && atom.parameters[0] != atom.parameters[1];
    if (is_limit && !with_limits && !IsLinear(atom.kind)) continue;
    (IsLinear(atom.kind) ? force : torque) += LengthSquared(atom.force);
  }
  const JointLoad& load = state.joint_loads[joint_slot];
  return {Shortened(load.force, force), Shortened(load.torque, torque)};
}

// The gyroscopic term turns the spin w by u h w in a sub-step, and the joint turns it back. That
// loses about 6 u^2 (h w)^4 of the energy; see Precessed. Swinging round an anchor loses as much as
// u^2 = 0.3.
float SpinDemand(const State& state, uint32_t slot, const Vec3& anchor) {
  constexpr float kLossPerSecond = 0.004F, kMost = 8;
  const Body& body = state.bodies[slot];
  const Vec3& inverse = body.inverse_moments;
  const float h = state.tick_seconds() / static_cast<float>(state.substep_settings.substeps);
  const BodyMotion& motion = state.motions[slot];
  if (LengthSquared(h * motion.angular_velocity) < kLossyTurn * kLossyTurn ||
      inverse.x * inverse.y * inverse.z == 0)
    return 0;
  const Vec3 turn = h * Unrotate(motion.rotation * body.principal_axes, motion.angular_velocity);
  const Vec3 momentum = {turn.x / inverse.x, turn.y / inverse.y, turn.z / inverse.z};
  const float unbalance = LengthSquared(Scale(inverse, Cross(turn, momentum)));
  const Vec3 arm = Unrotate(body.principal_axes, anchor);
  const float swing = 0.3F * LengthSquared(turn) * LengthSquared(Cross(turn, arm)) /
                      (LengthSquared(arm) + body.outer_radius * body.outer_radius / 4);
  return Min(std::sqrt(6 * Max(unbalance, swing) / (h * kLossPerSecond)), kMost);
}

void Demand::AddJoint(const State& state, uint32_t joint_slot, const CarriedLoad& load,
                      float tolerance, float extent) {
  const Joint& joint = state.joints[joint_slot];
  const float force = Length(load.force);
  Vec3 opening, bending;  // K F
  float whip = 0;
  for (const auto& [slot, anchor] :
       {std::pair(joint.a, joint.anchor_a), std::pair(joint.b, joint.anchor_b)}) {
    const Body& body = state.bodies[slot];
    if (!body.dynamic() || (slot == joint.a && joint.parent_dominates)) continue;
    // Along the body's principal axes, which for most shapes are its own.
    const bool aligned = IsZero(VectorPart(body.principal_axes));
    const Quat& rotation = state.motions[slot].rotation;
    const Mat3 axes = ToMatrix(aligned ? rotation : rotation * body.principal_axes);
    const Vec3 own = aligned ? anchor : Unrotate(body.principal_axes, anchor);
    const Vec3 turn = Scale(body.inverse_moments, Cross(own, Unrotate(axes, load.force)));
    opening += body.inverse_mass * load.force + Rotate(axes, Cross(turn, own));
    if (!IsZero(load.torque))
      bending += Rotate(axes, Scale(body.inverse_moments, Unrotate(axes, load.torque)));
    // The mean over the two ways in which a turn can move the anchor.
    const float squared = LengthSquared(own);
    const float turning = Dot(body.inverse_moments, Splat(squared) - Scale(own, own)) / 2;
    if (squared > 0) whip = Max(whip, force * turning / std::sqrt(squared));
  }

  const SubstepSettings& settings = state.substep_settings;
  const float h = state.tick_seconds() / static_cast<float>(settings.substeps);
  const float give =
      (1 - settings.damping) /
      (Max(settings.tau, 1e-6F) * static_cast<float>(state.groups[joint.group].multiplier));
  const float lever = Min(Length(load.torque) / Max(force, 1e-10F), extent);
  const float gap = Length(opening) / kLoadShare;
  const float bend =
      Length(bending) * Max(lever / kBendShare, 1 / (kLoadShare * kAnglePerTolerance));
  const float share = h * h * give / tolerance;
  // This way round, a NaN from an overflow is dropped.
  strain_ = Max(Max(share * Max(gap, bend), h * h * whip / kMaxWhip), strain_);
  work_ += share * (Dot(load.force, opening) + Dot(load.torque, bending)) / kLoadShare;
  force_ = Max(force_, force);
}

void Demand::AddContact(const State& state, uint32_t a, uint32_t b, float force, float tolerance) {
  const float sinking = force * SinkingPerLoad(state) *
                        (state.bodies[a].inverse_mass + state.bodies[b].inverse_mass) /
                        static_cast<float>(state.groups[GroupOfContact(state, a, b)].multiplier);
  strain_ = Max(sinking / (kContactShare * tolerance), strain_);
}

}  // namespace taut

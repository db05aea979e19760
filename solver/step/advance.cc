#include "solver/step/advance.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "solver/broad_phase/bounds.h"
#include "solver/continuous/static_sweep.h"
#include "solver/continuous/stops.h"
#include "solver/islands/sleep.h"
#include "solver/islands/substeps.h"
#include "solver/scalar/row.h"
#include "solver/state/object_hash.h"
#include "taut/assert.h"

namespace taut {
namespace {

// In one tick. Beyond it a float cannot say where in the circle the turn ends.
constexpr float kMaxTurn = 1e6F;  // rad

// As FlushedToZero does for lanes, and within the limit, so that the API would take it back.
Vec3 StorableVelocity(Float4 v, float length, float limit) {
  if (length > limit) v *= 0.99999F * limit / length;
  return Unpacked(Blend(Abs(v) < 1e-15F, Float4{}, v));
}

Float4 LengthsOf(Float4 a, Float4 b, Float4 c, Float4 d) {
  const Float4 xy_ab = Shuffle<0, 4, 1, 5>(a, b), xy_cd = Shuffle<0, 4, 1, 5>(c, d);
  const Vec3x4 v = {Shuffle<0, 1, 4, 5>(xy_ab, xy_cd), Shuffle<2, 3, 6, 7>(xy_ab, xy_cd),
                    Shuffle<0, 2, 4, 6>(Shuffle<2, 2, 6, 6>(a, b), Shuffle<2, 2, 6, 6>(c, d))};
  return Sqrt(Dot(v, v));
}

// Its contacts were found along the forecast path, and it has ended well off that. Or it was put
// where it began, perhaps inside a body that a soft contact cannot stop it at. A jointed body is
// left out, since stopping it alone would tear its rig.
bool IsUnforeseen(const State& state, uint32_t slot, const Vec3& shift) {
  const Vec3& forecast = state.proxies[slot].next.shift;
  const float along = Clamp(Dot(shift, forecast) / Max(LengthSquared(forecast), 1e-12F), 0, 1);
  const bool placed = state.proxies[slot].last.turn == kInfinity;
  const float stray = Length(placed ? shift : shift - along * forecast);
  return stray > ContactMargin(state) && IsFast(state.bodies[slot], stray) &&
         state.joints.Degree(slot) == 0;
}

inline void Conclude(State& state, uint32_t slot, BodyMotion& motion, AdvanceResult& outcome) {
  const Position& p = motion.center;
  if (std::max({std::fabs(p.x), std::fabs(p.y), std::fabs(p.z)}) > state.settings.max_distance) {
    outcome.lost.push_back({slot, EventKind::kBodyOutOfBounds});
  }
  outcome.hash_gain += ReplaceHash(motion.hash, HashBody(state, slot));
}

}  // namespace

void AdvanceDynamic(const SolveContext& context, TreeQuery query, uint32_t row,
                    const Vec3& held_spin, AdvanceResult& outcome) {
  State& state = *context.state;
  const uint32_t slot = context.rows.slots[row];
  TAUT_ASSERT(state.bodies[slot].dynamic() && state.bodies[slot].awake());
  const Body& body = state.bodies[slot];
  const TwistRow& travel = context.rows.travel[row];
  const auto velocity = std::bit_cast<PackedTwist>(context.rows.velocity[row]);
  const auto [moved, turned_by] = std::bit_cast<PackedTwist>(travel);
  const Float4 lengths = LengthsOf(velocity.linear, velocity.angular, moved, turned_by);
  const float speed = lengths[0], spin = lengths[1], distance = lengths[2], angle = lengths[3];
  Quat rotation = context.rows.pose[row].rotation;
  // A turn that overflows leaves a rotation of zeros or NaNs.
  const bool turned = LaneBits(Abs(std::bit_cast<Float4>(rotation)) > 0.25F) != 0;
  if (!turned || LaneBits(lengths < Float4{kInfinity, kInfinity, kInfinity, kMaxTurn}) != 15) {
    outcome.lost.push_back({slot, EventKind::kBodyNotFinite});
    return;
  }

  Travel made = {travel.linear, TurnTravel(body, rotation, travel.angular, angle)};
  bool stopped = false;
  if (IsFast(body, distance + made.turn)) {
    // A tumbling body does not turn about one axis, and a compound's children would end elsewhere.
    const Vec3 turn = body.geometry->kind == ShapeKind::kCompound
                          ? ToRotationVector(rotation * Conjugate(state.motions[slot].rotation))
                          : travel.angular;
    const float share = FreeShareOfMotion(state, query, slot, travel.linear, turn, outcome.hits);
    // Whether or not anything is swept, or a continuous body elsewhere would change this one's
    // path.
    const Vec3 shift = share * travel.linear;
    outcome.fast.push_back({slot, state.motions[slot].center, shift, state.motions[slot].rotation,
                            share * turn, IsUnforeseen(state, slot, shift)});
    stopped = share < 1;
    if (stopped) {
      outcome.stopped.push_back(slot);
      made = {share * travel.linear, kInfinity};
      rotation = Normalized(FromRotationVector(share * turn) * state.motions[slot].rotation);
    }
  }
  state.proxies.Edit(slot).last = made;

  BodyMotion& motion = state.motions.Edit(slot);
  const Vec3 velocity_before = motion.linear_velocity;
  motion.center = motion.center + made.shift;
  motion.rotation = rotation;
  motion.linear_velocity = StorableVelocity(velocity.linear, speed, limits::kMaxSpeed);
  motion.angular_velocity = StorableVelocity(velocity.angular, spin, limits::kMaxSpin);
  if (stopped) TakeBackFall(state, slot, travel.linear - made.shift);
  motion.force = {};
  motion.torque = {};
  motion.held_spin = held_spin;

  // Being pushed out of an overlap moves a body without giving it speed, so both are checked.
  const float pace = Max(speed + spin * body.outer_radius,
                         (distance + angle * body.outer_radius) / state.tick_seconds());
  CountStillTime(state, body, pace, velocity_before, motion);
  const uint8_t factor =
      NextSubstepFactor(body.substep_factor, context.rows.strain[row], motion.substep_hold);
  if (factor != body.substep_factor) state.bodies.Edit(slot).substep_factor = factor;
  Conclude(state, slot, motion, outcome);
}

void SteerKinematic(State& state, uint32_t slot) {
  if (state.motions[slot].target == TargetPhase::kNone) return;
  BodyMotion& motion = state.motions.Edit(slot);
  if (motion.target == TargetPhase::kReached) {
    motion.linear_velocity = motion.angular_velocity = {};
    motion.target = TargetPhase::kNone;
    return;
  }
  const BodyDetails& details = state.details[slot];
  const auto rate = static_cast<float>(state.settings.tick_rate);
  const Vec3 linear = rate * (TargetCenter(state.bodies[slot], details) - motion.center);
  const Vec3 angular =
      rate * ToRotationVector(details.target_rotation * Conjugate(motion.rotation));
  motion.linear_velocity = StorableVelocity(Packed(linear), Length(linear), limits::kMaxSpeed);
  motion.angular_velocity =
      details.target_rotation == motion.rotation
          ? Vec3{}
          : StorableVelocity(Packed(angular), Length(angular), limits::kMaxSpin);
}

void AdvanceKinematic(State& state, uint32_t slot, AdvanceResult& outcome) {
  TAUT_ASSERT(state.bodies[slot].motion == Motion::kKinematic);
  const Body& body = state.bodies[slot];
  BodyMotion& motion = state.motions.Edit(slot);
  const Vec3 shift = state.tick_seconds() * motion.linear_velocity;
  const Vec3 turn = state.tick_seconds() * motion.angular_velocity;
  const Travel made = state.proxies.Edit(slot).last = {shift, TurnTravel(body, Length(turn))};
  if (IsFast(body, Length(shift) + made.turn)) {
    outcome.fast.push_back({slot, motion.center, shift, motion.rotation, turn});
  }
  if (motion.target == TargetPhase::kPending) {
    motion.center = TargetCenter(body, state.details[slot]);
    motion.rotation = state.details[slot].target_rotation;
    motion.target = TargetPhase::kReached;
  } else {
    motion.center = motion.center + shift;
    if (turn != Vec3{}) motion.rotation = Normalized(FromRotationVector(turn) * motion.rotation);
  }
  Conclude(state, slot, motion, outcome);
}

}  // namespace taut

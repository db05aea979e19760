// A body is one slot in several arrays, split by which stages read them and how often they change.
#ifndef TAUT_SOLVER_STATE_BODY_RECORDS_H_
#define TAUT_SOLVER_STATE_BODY_RECORDS_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "solver/narrow_phase/collide.h"
#include "taut/body.h"

namespace taut {

// The fixed world has a slot too, so that a joint always has two bodies.
inline constexpr uint32_t kWorldSlot = 0;

// Which tree of bounds holds the body. kFixed is for what cannot move by itself. The first three
// hold the solid bodies.
enum class BroadPhaseLayer : uint8_t { kFixed, kSleeping, kMoving, kSensors, kQueryOnly, kNowhere };
inline constexpr size_t kBroadPhaseLayers = static_cast<size_t>(BroadPhaseLayer::kNowhere);

// AxisLocks, one bit each.
struct LockSet {
  bool any() const { return bits != 0; }
  bool any_linear() const { return (bits & 7) != 0; }
  bool linear(int axis) const { return (bits >> axis & 1) != 0; }
  bool angular(int axis) const { return linear(3 + axis); }
  int angular_count() const { return std::popcount(static_cast<uint8_t>(bits >> 3)); }

  // The vector without its locked components.
  Vec3 FreeShift(const Vec3& v) const {
    return {linear(0) ? 0 : v.x, linear(1) ? 0 : v.y, linear(2) ? 0 : v.z};
  }
  Vec3 FreeTurn(const Vec3& v) const {
    return {angular(0) ? 0 : v.x, angular(1) ? 0 : v.y, angular(2) ? 0 : v.z};
  }

  uint8_t bits = 0;
};

inline LockSet LockSetOf(const AxisLocks& locks) {
  LockSet set;
  for (const bool locked : {locks.angular_z, locks.angular_y, locks.angular_x, locks.linear_z,
                            locks.linear_y, locks.linear_x}) {
    set.bits = 2 * set.bits + (locked ? 1 : 0);
  }
  return set;
}

// What a tick reads and seldom changes. Kernels load the first three groups of four floats.
struct alignas(64) Body {
  Vec3 inverse_moments;  // about the principal axes; like the mass, zero unless dynamic
  float inverse_mass = 0;
  Quat principal_axes;
  float linear_damping = 0, angular_damping = 0, gravity_scale = 0, friction = 0;

  Vec3 local_center;  // of mass
  float restitution = 0;

  const Geometry* geometry = nullptr;  // immutable, and kept alive by ShapeOf
  uint64_t layers = 0, mask = 0;
  uint64_t definition_hash = 0;
  BodyId id = 0;
  uint32_t no_collide_group = 0;
  float outer_radius = 0;  // about the centre of mass
  float turn_radius = 0;   // the farthest that a turn of one radian moves the surface
  Motion motion = Motion::kStatic;
  Activity activity = Activity::kAsleep;
  BroadPhaseLayer broad_phase_layer = BroadPhaseLayer::kNowhere;
  bool allow_sleep = true;
  bool listed = false;  // in State::awake_bodies
  bool fresh = false;   // created since the last tick, so other creations leave it asleep
  Presence presence = Presence::kSolid;
  LockSet locks;  // none unless it is dynamic
  bool continuous = false;
  bool listens = false;  // for contacts or hits
  bool reports_sleep = false;
  uint8_t substep_factor = 1;  // on the world's sub-steps, that its loaded contacts ask for
  CombineRule friction_combine = CombineRule::kDefault;
  CombineRule restitution_combine = CombineRule::kDefault;
  // Which of its rarer properties it has. Their values are in BodyDetails.
  bool belt : 1 = false, resists_rolling : 1 = false, one_way : 1 = false;
  bool thrusts : 1 = false, volume : 1 = false, vehicle : 1 = false;
  bool brittle : 1 = false;  // a hit can shed its children

  bool solid() const { return presence == Presence::kSolid; }
  bool dynamic() const { return motion == Motion::kDynamic; }
  bool awake() const { return activity == Activity::kAwake; }
};

static_assert(sizeof(Body) == 128);

enum class TargetPhase : uint8_t { kNone, kPending, kReached };

// What every tick changes. Kernels load each vector here as four floats, and drop the last.
struct alignas(64) BodyMotion {
  Position center;  // of mass
  Quat rotation;
  Vec3 linear_velocity;
  Vec3 angular_velocity;
  Vec3 force;  // for the coming tick
  Vec3 torque;
  float still_seconds = 0;
  TargetPhase target = TargetPhase::kNone;
  uint8_t substep_hold = 0;  // calm ticks before Body::substep_factor descends
  Vec3 steady_acceleration;  // that it has kept up while still; zero if it has not
  Vec3 held_spin;            // rad/s^2 that constraints gave it as the tick ended, if it spins fast
  uint64_t hash = 0;         // the body's part of the world's
};

// How far a body moves in one tick: its centre's shift, and a bound on what turning adds.
struct Travel {
  Vec3 shift;
  float turn = 0;
};

// All that deciding whether a pair needs another look takes, in one cache line.
struct alignas(64) Proxy {
  Travel last;           // `turn` is infinite after a jump or an edit
  Travel next;           // a forecast
  Aabb bounds;           // with room to move; two bodies have a pair while these overlap
  bool crowded = false;  // it lacks some of those pairs
  float probe = 0;       // how far up and down a character needs pairs
};

// What only edits and reads use.
struct BodyDetails {
  BodyProperties properties;
  MassProperties mass;
  Position target_position;
  Quat target_rotation;
  uint32_t earlier_sleepers = 0;  // State::fresh_sleepers when it was created
  // What its sleep events last said, or else how it was when it first asked for them.
  std::optional<Activity> announced;
  std::shared_ptr<const Shape> derived_shape;  // by its scale, its children or its patches
};

inline bool Moves(const BodyMotion& motion) {
  return !IsZero(motion.linear_velocity) || !IsZero(motion.angular_velocity);
}

inline Position Origin(const Body& body, const BodyMotion& motion) {
  return motion.center - Rotate(motion.rotation, body.local_center);
}

inline Position TargetCenter(const Body& body, const BodyDetails& details) {
  return details.target_position + Rotate(details.target_rotation, body.local_center);
}

// The body's shape, relative to `origin`.
inline PlacedShape Place(const Body& body, const BodyMotion& motion, const Position& origin) {
  Vec3 position = motion.center - origin;
  if (!IsZero(body.local_center)) position -= Rotate(motion.rotation, body.local_center);
  return {body.geometry, position, motion.rotation};
}

// Where a body was before an edit, and how many had been created asleep by then.
struct VacatedBox {
  Aabb box;
  uint32_t sleepers = 0;
};

struct AwakeBody {
  BodyId id = 0;
  uint32_t slot = 0;
  bool operator<(const AwakeBody& other) const { return id < other.id; }
};

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_BODY_RECORDS_H_

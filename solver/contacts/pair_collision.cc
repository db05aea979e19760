#include "solver/contacts/pair_collision.h"

#include <algorithm>
#include <optional>
#include <span>

#include "solver/broad_phase/bounds.h"
#include "solver/contacts/turning.h"
#include "solver/narrow_phase/bounded_list.h"
#include "solver/narrow_phase/compound_pair.h"

namespace taut {
namespace {

// Turns in a tick, in radians. Up to the first, a point moves along a straight line to within a
// thousandth of its arm. Between dynamic bodies, which give way, half a hundredth will do. A turn
// that a rider shares with its platform counts sooner, because its error adds up.
constexpr float kStraightTurn = 0.04F, kStraightDynamicTurn = 0.1F;
constexpr float kSharedTurn = 0.002F;
// Beyond these, other features may meet than those that face each other now. A kinematic body must
// miss nothing, and there are few of them.
constexpr float kFarTurn = 0.3F, kFarKinematicTurn = 0.05F;
// So they may sooner, at the end of a slender body that sweeps this share of its inner radius.
constexpr float kFarSweep = 0.4F;
constexpr int kMaxSearchSteps = 48;

// Whether the body's surface moves by a turn of more than `angle`.
bool TurnsPast(const Body& body, const Vec3& turn, float angle) {
  return body.turn_radius > 0 && LengthSquared(turn) > angle * angle;
}

bool Turns(const PairFrame& frame) {
  if (!frame.a.dynamic() && !IsZero(frame.turn_a)) return true;
  const float straight = frame.a.dynamic() ? kStraightDynamicTurn : kStraightTurn;
  if (TurnsPast(frame.a, frame.turn_a, straight) || TurnsPast(frame.b, frame.turn_b, straight))
    return true;
  const auto [small, large] = std::minmax(frame.a.outer_radius, frame.b.outer_radius);
  const float shared = Dot(frame.turn_a, frame.turn_b);
  return large > 2 * small && shared > kSharedTurn * kSharedTurn &&
         LengthSquared(frame.turn_a - frame.turn_b) < 0.25F * shared;
}

bool TurnsFar(const Body& body, const Vec3& turn, bool sweeps) {
  if (!body.dynamic()) return TurnsPast(body, turn, kFarKinematicTurn);
  return TurnsPast(body, turn, sweeps ? kStraightDynamicTurn : kFarTurn);
}

// A floor meets all of a body's underside at once, and a pair of compounds is dear to search.
bool TurnsFar(const PairFrame& frame, const Travel& next_a, const Travel& next_b) {
  const Geometry& a = *frame.a.geometry;
  const Geometry& b = *frame.b.geometry;
  const bool searched = frame.a.dynamic() && (IsConvex(a.kind) || IsConvex(b.kind));
  return TurnsFar(frame.a, frame.turn_a, searched && next_a.turn > kFarSweep * a.inner_radius) ||
         TurnsFar(frame.b, frame.turn_b, searched && next_b.turn > kFarSweep * b.inner_radius);
}

// No face carries the normal where a round body is met at one point. If it was found before the end
// of a rod had swept up to the other body, it would lean by that sweep over their radii.
bool SweepsAtAPoint(const PairFrame& frame, float sweep, const Collision& collision) {
  constexpr float kMaxLean = 0.1F;  // rad
  const Geometry& a = *frame.a.geometry;
  const Geometry& b = *frame.b.geometry;
  const float radii = a.rounding + a.core.disc_radius + b.rounding + b.core.disc_radius;
  return radii > 0 && sweep > kMaxLean * radii && !IsSurface(a.kind) && collision.count == 1 &&
         collision.manifolds[0].count == 1;
}

// As the query begins.
float Distance(const CollideQuery& query, const Collision& collision) {
  if (collision.count == 0) return Max(collision.clearance, query.margin);
  float least = kInfinity;
  for (const LocalManifold& local : std::span(collision.manifolds).first(collision.count)) {
    least = Min(least, std::ranges::min(std::span(local.separations).first(local.count)) -
                           local.time * Dot(local.normal, query.travel));
  }
  return least;
}

// The two bodies on their way through the tick, at steady velocities. Times are shares of the way.
class Paths {
 public:
  Paths(const State& state, const AwakePair& pair, const PairFrame& frame, float seconds)
      : a_(state.motions[pair.a]), b_(state.motions[pair.b]), frame_(frame), seconds_(seconds) {
    const float reach = Length(frame.center_a) + Length(frame.travel) + frame.b.outer_radius;
    radius_a_ = Min(frame.a.turn_radius, reach);
  }

  CollideQuery At(float time) const {
    const auto place = [&](const Body& body, const BodyMotion& motion, const Vec3& center) {
      const Quat rotation = SteadyPose(motion, time * seconds_).rotation;
      return PlacedShape{body.geometry, center - Rotate(rotation, body.local_center), rotation};
    };
    return {place(frame_.a, a_, frame_.center_a), place(frame_.b, b_, time * frame_.travel)};
  }

  // Conservative advancement (Mirtich) to within `margin`. `found` is for the start, `distance`
  // apart.
  std::optional<float> TimeOfApproach(float distance, float margin, Collision& found) const {
    CollideCache cache;
    float time = 0;
    for (int step = 0; step < kMaxSearchSteps && distance > margin; ++step) {
      const float speed = ClosingSpeed(found);
      if (distance >= (1 - time) * speed) return std::nullopt;
      time += distance / speed;
      CollideQuery query = At(time);
      query.margin = Max(2 * margin, 2 * distance);
      Collide(query, cache, found);
      distance = Distance(query, found);
    }
    return time;
  }

 private:
  // A bound. Convex shapes have a plane between them, and only what moves across that counts.
  float ClosingSpeed(const Collision& found) const {
    const float radius_b = frame_.b.turn_radius;
    if (found.count == 0 || !IsConvex(frame_.a.geometry->kind) ||
        !IsConvex(frame_.b.geometry->kind)) {
      return Length(frame_.travel) + Length(frame_.turn_a) * radius_a_ +
             Length(frame_.turn_b) * radius_b;
    }
    const Vec3& normal = found.manifolds[0].normal;
    return Length(Cross(normal, frame_.turn_a)) * frame_.a.turn_radius +
           Length(Cross(normal, frame_.turn_b)) * radius_b - Dot(normal, frame_.travel);
  }

  const BodyMotion& a_;
  const BodyMotion& b_;
  const PairFrame& frame_;
  float seconds_;
  float radius_a_;  // of the part of A that can reach B
};

// The far end of a large shape may sweep through metres. Near B, its turn is mostly a shift.
void TakeTurnAsShift(const PairFrame& frame, float turn_travel, CollideQuery& query) {
  const Vec3 carried = Cross(frame.center_a, frame.turn_a);
  const float rest =
      Length(frame.turn_a) * (frame.b.outer_radius + Length(carried) + Length(frame.travel));
  if (rest >= turn_travel) return;
  query.travel -= carried;
  query.margin += rest - turn_travel;
}

// For the poses that the tick begins with.
void CollideChildren(State& state, const AwakePair& pair, const PairFrame& frame,
                     Collision& collision) {
  constexpr int kMaxNormals = 32;  // each pair of children looks through them all
  BoundedList<CompoundHints::Normal, kMaxNormals> normals;
  uint32_t slot = IsSurface(frame.a.geometry->kind) ? kNone : pair.manifold;
  for (; slot != kNone && !normals.full(); slot = state.manifolds[slot].next) {
    const Manifold& old = state.manifolds[slot];
    normals.Add({old.part_a, old.part_b, old.normal});
  }
  const Travel& next_b = state.proxies[pair.b].next;
  CollideCompounds(frame.query,
                   {normals, frame.turn_b, next_b.turn, pair.slack,
                    RelativeTravel(state.proxies[pair.a].next, next_b)},
                   state.pairs.Edit(pair.slot).cache, collision);
}

}  // namespace

// The tick's last pass limits the velocity for the sub-step after it.
CollisionHorizon::CollisionHorizon(const State& state)
    : margin(ContactMargin(state)),
      ticks(1 + 1.0F / static_cast<float>(state.substep_settings.substeps)),
      seconds(ticks * state.tick_seconds()) {}

PairFrame CollidePair(State& state, const AwakePair& pair, const CollisionHorizon& horizon,
                      PairNeighbors& neighbors, CollideQuery& query, Collision& collision) {
  const Body& a = state.bodies[pair.a];
  const Body& b = state.bodies[pair.b];
  const BodyMotion& motion_a = state.motions[pair.a];
  const BodyMotion& motion_b = state.motions[pair.b];
  const Travel& next_a = state.proxies[pair.a].next;
  const Travel& next_b = state.proxies[pair.b].next;
  const auto [margin, ticks, seconds] = horizon;
  const Vec3 travel = ticks * (next_b.shift - next_a.shift);
  query = {Place(a, motion_a, motion_b.center), Place(b, motion_b, motion_b.center), travel,
           margin + next_a.turn + next_b.turn};
  PairFrame frame = {a,
                     b,
                     motion_a.center - motion_b.center,
                     travel,
                     seconds * motion_a.angular_velocity,
                     seconds * motion_b.angular_velocity,
                     query};
  const auto collide = [&](bool by_children) {
    if (next_a.turn > 0 && !IsConvex(a.geometry->kind)) TakeTurnAsShift(frame, next_a.turn, query);
    neighbors.AttachTo(query, state, pair);
    if (by_children) return CollideChildren(state, pair, frame, collision);
    Collide(query, state.pairs.Edit(pair.slot).cache, collision);
  };
  collide(a.geometry->kind == ShapeKind::kCompound || b.geometry->kind == ShapeKind::kCompound);
  if (collision.count == 0) return frame;
  frame.turns = Turns(frame);
  const bool far = (frame.turns && TurnsFar(frame, next_a, next_b)) ||
                   SweepsAtAPoint(frame, next_a.turn + next_b.turn, collision);
  const float distance = far ? Distance(query, collision) : 0;
  if (distance <= margin) return frame;

  const Paths paths(state, pair, frame, seconds);
  const std::optional<float> time = paths.TimeOfApproach(distance, margin, collision);
  collision.count = 0;
  collision.clearance = 0;
  if (!time) return frame;
  frame.turns = true;
  frame.time = static_cast<uint16_t>(*time * ticks * ManifoldEdges::kTimeSteps);
  const float share = static_cast<float>(frame.time) / (ticks * ManifoldEdges::kTimeSteps);
  frame.advance = share * frame.travel;
  query = paths.At(share);
  query.travel = frame.travel - frame.advance;
  query.margin = margin + next_a.turn + next_b.turn;
  collide(/*by_children=*/false);
  return frame;
}

}  // namespace taut

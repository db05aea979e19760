// Conservative advancement (Mirtich) on the signed distance, against one convex piece at a time.
//
// The shape may sink a quarter of its inner radius deeper than it starts, so it always gets some
// way. Once it starts half that radius deep, only a small ball about its centroid is held back.
// Each child of a compound is such a shape, with its own radius and centroid.
#include "solver/narrow_phase/time_of_impact.h"

#include <optional>

#include "solver/core/work_meter.h"
#include "solver/geometry/compound.h"
#include "solver/geometry/surface.h"
#include "solver/narrow_phase/core_pair.h"
#include "solver/narrow_phase/separating_planes.h"

namespace taut {
namespace {

constexpr int kMaxSteps = 64;
// Shares of the inner radius.
constexpr float kSkin = 0.25F;
constexpr float kDeepStart = 0.5F;
// The ball is at most half as large as the centroid's distance, so that there is room to move,
// until it is so small that halving it tick after tick would let the centroid through.
constexpr float kInnerBall = 0.25F, kLeastBall = 0.04F;
// Up to this many radians, a shape that touches is judged by where it ends. The solver has turned
// it about the point of contact, and the straight path of its pivot cuts that arc short.
constexpr float kRollingTurn = 1;

// Of a convex shape. A compound's child may swing about a pivot far outside it.
struct PartSweep : Sweep {
  bool of_child = false;
};

struct SweptPose {
  Mat3 rotation;
  Vec3 origin;
};

// The sweep along the obstacle's axes, measured from where the pivot starts.
class LocalSweep {
 public:
  LocalSweep(const PartSweep& sweep, const Quat& axes, float latest)
      : geometry_(*sweep.geometry),
        local_pivot_(sweep.local_pivot),
        rotation_(Conjugate(axes) * sweep.rotation),
        travel_(Unrotate(axes, sweep.travel)),
        turn_(Unrotate(axes, sweep.turn)),
        of_child_(sweep.of_child),
        latest_(latest),
        angle_(latest * Length(turn_)),
        start_(PoseOf(rotation_, 0)),
        end_(At(latest)) {
    const Vec3 local_turn = Unrotate(start_.rotation, turn_);
    Float4 fastest = {};
    for (const Vec3x4& group : geometry_.core.vertex_lanes) {
      const Vec3x4 velocity = Cross(Splat4(local_turn), group - Splat4(local_pivot_));
      fastest = Max(fastest, Dot(velocity, velocity));
    }
    rim_speed_ = std::sqrt(MaxAcross(fastest)[0]);
    // A child far from the pivot may dip through a wall and come back.
    const float dip = Length(geometry_.centroid - local_pivot_) * angle_ * angle_ / 8;
    may_roll_ = angle_ <= kRollingTurn && !(of_child_ && dip > kSkin * geometry_.inner_radius);
    wobble_ = Length(Vec3{local_turn.x, 0, local_turn.z});
  }

  const Geometry& geometry() const { return geometry_; }
  bool of_child() const { return of_child_; }
  const SweptPose& start() const { return start_; }
  Vec3 start_centroid() const {
    return start_.origin + Rotate(start_.rotation, geometry_.centroid);
  }

  SweptPose At(float time) const {
    if (time == 0 || angle_ == 0) return PoseOf(rotation_, time);
    return PoseOf(FromRotationVector(time * turn_) * rotation_, time);
  }

  // The least Dot(normal, p) over the shape.
  float Lowest(const SweptPose& pose, const Vec3& normal) const {
    return Dot(normal, pose.origin) - geometry_.rounding -
           SupportDistance(geometry_.core, Unrotate(pose.rotation, -normal));
  }

  // As it starts.
  Vec3 LowestPoint(const Vec3& normal) const {
    const Vec3 of_core = SupportPoint(geometry_.core, Unrotate(start_.rotation, -normal));
    return start_.origin + Rotate(start_.rotation, of_core) - geometry_.rounding * normal;
  }

  // Whether the shape, which starts `separation` above a plane, stays above `floor`. A point on an
  // arc of radius r and angle a strays at most r a^2 / 8 from its chord.
  bool StaysAbove(const Vec3& normal, float separation, float floor) const {
    const float at_end = separation + (Lowest(end_, normal) - Lowest(start_, normal));
    const bool rolls = may_roll_ && separation < kSkin * geometry_.inner_radius;
    const float stray = rolls ? 0 : latest_ * TurningSpeed(normal) * Min(angle_ / 8, 1);
    return Min(separation, at_end) - stray > floor;
  }

  // No point of the shape moves against `normal` faster than this, per tick.
  float ClosingSpeed(const Vec3& normal) const {
    return TurningSpeed(normal) - Dot(normal, travel_);
  }

 private:
  SweptPose PoseOf(const Quat& rotation, float time) const {
    const Mat3 matrix = ToMatrix(rotation);
    return {matrix, time * travel_ - Rotate(matrix, local_pivot_)};
  }

  float TurningSpeed(const Vec3& normal) const {
    if (angle_ == 0) return 0;
    const float across = Length(Cross(normal, turn_));
    // A cylinder's spin about its own axis moves nothing. The factor covers StaysAbove, whose bound
    // is for a point on an arc.
    return rim_speed_ * across * (latest_ / angle_) +
           geometry_.core.disc_radius * Min(across, 4 * wobble_);
  }

  const Geometry& geometry_;
  Vec3 local_pivot_;
  Quat rotation_;
  Vec3 travel_;
  Vec3 turn_;
  bool of_child_;
  float latest_;
  float angle_;  // by the latest time
  SweptPose start_, end_;
  float rim_speed_ = 0;  // of the core's vertex furthest from the axis
  bool may_roll_ = false;
  float wobble_ = 0;  // the part of the turn that is not about the shape's own Y axis
};

// The least separation allowed to a shape that starts at `separation`.
float FloorFor(const Geometry& geometry, float separation) {
  return Clamp(separation, -kDeepStart * geometry.inner_radius, 0) - kSkin * geometry.inner_radius;
}

// The separations that a sweep counts as starting from.
struct Heights {
  float shape;
  float centroid = kInfinity;  // if less than its distance
};

// One convex piece of the obstacle against the shape, or against its centroid.
class Advancement {
 public:
  Advancement(const LocalSweep& sweep, const CorePair& pair, const Vec3& first_normal)
      : sweep_(sweep), pair_(pair), origin_a_(pair.origin_a), hint_{first_normal} {}

  ShapeDistance GapAt(const SweptPose& pose) {
    pair_.origin_a = origin_a_ - pose.origin;
    pair_.rotation_b = pose.rotation;
    return FindDistance(pair_, {{}, kInfinity}, hint_);
  }

  // `gap` is that at the start.
  float Stop(const ShapeDistance& gap, const Heights& start, float latest) {
    const float inner_radius = sweep_.geometry().inner_radius;
    if (start.shape > -kDeepStart * inner_radius) {
      const std::optional<float> time = Advance(gap, FloorFor(sweep_.geometry(), start.shape),
                                                0.5F * kSkin * inner_radius, latest);
      if (time) return *time;
    }
    return StopCentroid(start.centroid, latest);
  }

 private:
  // The first time that the separation is within `tolerance` of `floor`, or `latest`. Gives up on a
  // shape that spins just clear of the piece.
  std::optional<float> Advance(ShapeDistance gap, float floor, float tolerance, float latest) {
    float time = 0;
    for (int step = 0; step < kMaxSteps; ++step) {
      const float room = gap.separation - floor;
      const float speed = sweep_.ClosingSpeed(gap.normal);
      if (speed * (latest - time) <= Max(room, 0)) return latest;
      if (room <= tolerance) return time;
      time += room / speed;
      gap = GapAt(sweep_.At(time));
      if (gap.separation >= 0 || gap.separation - floor > tolerance) continue;
      // That depth is along the way in. A shape that slides over a seam has a shorter way out.
      hint_ = {};
      gap = GapAt(sweep_.At(time));
    }
    reached_ = time;
    return std::nullopt;
  }

  float StopCentroid(float height, float latest) {
    const Geometry& geometry = sweep_.geometry();
    const Vec3x4 lanes = Splat4(geometry.centroid);
    const Polytope centroid = {{&lanes, 1}, {&geometry.centroid, 1}};
    pair_.b = &centroid;
    pair_.rounding_b = 0;
    hint_ = {};
    const ShapeDistance gap = GapAt(sweep_.start());
    float time = latest;
    if (gap.separation > 0) {
      const float start = Min(gap.separation, height);
      const float radius = Min(start, Clamp(0.5F * start, kLeastBall * geometry.inner_radius,
                                            kInnerBall * geometry.inner_radius));
      const std::optional<float> stop = Advance(gap, radius, 0.25F * radius, latest);
      time = stop.value_or(sweep_.of_child() ? reached_ : latest);
    }
    pair_.b = &geometry.core;
    return time;
  }

  const LocalSweep& sweep_;
  CorePair pair_;
  Vec3 origin_a_;
  SimplexCache hint_;
  float reached_ = 0;  // where Advance last gave up
};

// Most sweeps are over the face of a floor or a wall, which settles them with no search.
bool StaysOverFace(const LocalSweep& sweep, const Polytope& obstacle, const Vec3& pivot) {
  if (obstacle.faces.empty()) return false;
  const PolytopeFace& face =
      obstacle.faces[FacingFace(obstacle, {}, pivot + sweep.start_centroid(), 0)];
  const float separation =
      sweep.Lowest(sweep.start(), face.normal) + (Dot(face.normal, pivot) - face.offset);
  const float skin = kSkin * sweep.geometry().inner_radius;
  // StaysAbove takes a shape so near the plane to be rolling on the face.
  if (separation < skin &&
      HeightOverFaces(obstacle, pivot + sweep.LowestPoint(face.normal)) >= skin)
    return false;
  return separation > -skin / 2 &&
         sweep.StaysAbove(face.normal, separation, FloorFor(sweep.geometry(), 0));
}

float AgainstConvex(const LocalSweep& sweep, const Geometry& obstacle, const Vec3& pivot,
                    float latest) {
  if (StaysOverFace(sweep, obstacle.core, pivot)) return latest;
  Advancement advancement(sweep, PairOf(obstacle, sweep.geometry(), -pivot, {}), {});
  const ShapeDistance gap = advancement.GapAt(sweep.start());
  if (sweep.StaysAbove(gap.normal, gap.separation, FloorFor(sweep.geometry(), gap.separation))) {
    return latest;
  }
  return advancement.Stop(gap, {gap.separation}, latest);
}

// Depth is measured from the triangle's plane, so that a shape sunk into a floor is as deep in the
// triangles ahead of it as in those it is on.
float AgainstTriangle(const LocalSweep& sweep, const std::array<Vec3, 3>& corners,
                      const Vec3& normal, float latest, SeparatingPlanes& planes) {
  const float level = Dot(normal, corners[0]);
  const float centroid_height = Dot(normal, sweep.start_centroid()) - level;
  if (centroid_height < 0) return latest;
  const float separation = sweep.Lowest(sweep.start(), normal) - level;
  if (sweep.StaysAbove(normal, separation, FloorFor(sweep.geometry(), separation))) return latest;
  const TrianglePolytope triangle(corners, normal);
  Advancement advancement(sweep, PairOf(triangle, sweep.geometry(), {}), normal);
  const ShapeDistance gap = advancement.GapAt(sweep.start());
  planes.Learn(gap.normal);
  return advancement.Stop(gap, {separation, centroid_height}, latest);
}

// Holds a convex shape however far it has turned, in the obstacle's frame.
struct MovingBall {
  MovingBall(const Sweep& sweep, const Quat& axes, const Vec3& pivot, float latest)
      : center(pivot), travel(latest * Unrotate(axes, sweep.travel)) {
    const Vec3 arm = sweep.geometry->centroid - sweep.local_pivot;
    const float angle = latest * Length(sweep.turn);
    radius = sweep.geometry->outer_radius + Min(angle, 1) * Length(arm);
    if (angle < 1 && arm != Vec3{}) center += Unrotate(axes, Rotate(sweep.rotation, arm));
  }

  Aabb Bounds() const { return Swept(Grown({center, center}, radius), travel); }

  Vec3 center, travel;
  float radius;
};

// What must come within reach of the shape as it starts, if it is to be stopped. The margin allows
// for the turn, less the depth that never stops it.
ContactReach ReachOfSweep(const Sweep& sweep, const Quat& axes, float latest) {
  const Geometry& geometry = *sweep.geometry;
  const Vec3 turn = latest * sweep.turn;
  const Vec3 shift = Cross(turn, Rotate(sweep.rotation, geometry.centroid - sweep.local_pivot));
  return {Unrotate(axes, latest * sweep.travel + shift),
          Length(turn) * (geometry.outer_radius - geometry.rounding + Length(shift) / 2) -
              kSkin / 2 * geometry.inner_radius};
}

float AgainstSurface(const PartSweep& sweep, const PlacedShape& obstacle, const Vec3& pivot,
                     const MovingBall& ball, float latest) {
  const Surface surface(*obstacle.geometry);
  const Quat turned = Conjugate(obstacle.rotation) * sweep.rotation;
  const Mat3 rotation = ToMatrix(turned);
  const Vec3 origin = pivot - Rotate(rotation, sweep.local_pivot);
  const ContactReach reach = ReachOfSweep(sweep, obstacle.rotation, latest);
  const Aabb box = Swept(Grown(RotatedBounds(*sweep.geometry, turned), reach.margin), reach.travel);
  const Aabb most = ball.Bounds();
  SeparatingPlanes planes(*sweep.geometry, origin, rotation, reach);
  std::optional<LocalSweep> local;  // most sweeps come near no triangle
  float time = latest;
  const auto visit = [&](const MeshTriangle& triangle, uint32_t /*item*/) {
    const auto [a, b, c] = surface.Corners(triangle);
    const Vec3& normal = triangle.normal;
    const float height = Dot(normal, ball.center - a);
    if (Min(Dot(normal, ball.travel), 0) + height > ball.radius) return;
    if (planes.knows_axes() && planes.AxesExclude({a, b, c})) return;
    if (!local) local.emplace(sweep, obstacle.rotation, latest);
    time = AgainstTriangle(*local, {a - pivot, b - pivot, c - pivot}, normal, time, planes);
  };
  surface.Query({Max(box.min + origin, most.min), Min(box.max + origin, most.max)}, planes, visit);
  return time;
}

float OfConvex(const PartSweep& sweep, const PlacedShape& obstacle, float latest) {
  const Geometry& geometry = *obstacle.geometry;
  const Vec3 pivot = Unrotate(obstacle.rotation, sweep.pivot - obstacle.position);
  SpendWork(2);
  const MovingBall ball(sweep, obstacle.rotation, pivot, latest);
  if (!Overlap(ball.Bounds(), geometry.bounds)) return latest;
  if (IsSurface(geometry.kind)) return AgainstSurface(sweep, obstacle, pivot, ball, latest);
  if (IsConvex(geometry.kind)) {
    return AgainstConvex(LocalSweep(sweep, obstacle.rotation, latest), geometry, pivot, latest);
  }
  geometry.compound->Query(ball.Bounds(), [&](uint32_t part) {
    latest = OfConvex(sweep, PlacePart(obstacle, part), latest);
  });
  return latest;
}

}  // namespace

float TimeOfImpact(const Sweep& sweep, const PlacedShape& obstacle, float latest) {
  if (IsConvex(sweep.geometry->kind)) return OfConvex({sweep}, obstacle, latest);
  if (IsSurface(sweep.geometry->kind)) return latest;
  for (const Compound::Child& child : sweep.geometry->compound->children) {
    Sweep part = sweep;
    part.geometry = &child.geometry;
    part.local_pivot = Unrotate(child.rotation, sweep.local_pivot - child.position);
    part.rotation = sweep.rotation * child.rotation;
    latest = OfConvex({part, /*of_child=*/true}, obstacle, latest);
  }
  return latest;
}

}  // namespace taut

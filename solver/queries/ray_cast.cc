// Rays against each kind of shape, in closed form.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "solver/geometry/surface.h"
#include "solver/queries/shape_parts.h"

namespace taut {
namespace {

constexpr double kNever = kInfinity;
constexpr double kOnSurface = 1e-9;  // m

struct Ray {
  WideVec origin, direction;
  WideVec At(double distance) const { return origin + distance * direction; }
};

// The stretch of a ray that is within a solid, as each of the solid's bounds cuts it down.
struct Span {
  double enter = -kNever, leave = kNever;
  WideVec normal = {};  // where it enters

  bool IsHit() const { return enter <= leave && leave >= 0; }
  void Clear() { leave = -kNever; }
  void Keep(double from, double to, const WideVec& entry_normal) {
    leave = std::min(leave, to);
    if (from <= enter) return;
    enter = from;
    normal = entry_normal;
  }
};

// Where a ray enters and leaves the slab within `half` of the origin.
std::pair<double, double> CrossingsOfSlab(double start, double speed, double half) {
  if (std::fabs(speed) < 1e-100) return {-kNever, std::fabs(start) > half ? -kNever : kNever};
  const double side = std::copysign(half, speed);
  return {(-side - start) / speed, (side - start) / speed};
}

void ClipToCaps(const Ray& ray, double half_height, Span& span) {
  const auto [enter, leave] = CrossingsOfSlab(ray.origin.y, ray.direction.y, half_height);
  span.Keep(enter, leave, {0, -std::copysign(1.0, ray.direction.y), 0});
}

// To the points within `radius` of the origin. The direction has any length. Working from the
// nearest point keeps the precision when the ray starts far off.
void ClipToBall(const Ray& ray, double radius, Span& span) {
  const double speed_squared = Dot(ray.direction, ray.direction);
  if (speed_squared < 1e-100) {
    if (Dot(ray.origin, ray.origin) > radius * radius) span.Clear();
    return;
  }
  const double middle = -Dot(ray.origin, ray.direction) / speed_squared;
  const WideVec nearest = ray.At(middle);
  const double room = radius * radius - Dot(nearest, nearest);
  if (room < 0) return span.Clear();
  const double half = std::sqrt(room / speed_squared);
  span.Keep(middle - half, middle + half, (1 / radius) * (nearest - half * ray.direction));
}

void ClipToTube(const Ray& ray, double radius, Span& span) {
  ClipToBall({{ray.origin.x, 0, ray.origin.z}, {ray.direction.x, 0, ray.direction.z}}, radius,
             span);
}

// Where the ray comes into the endless tube tells which of the three pieces it can meet first.
void ClipToCapsule(const Ray& ray, double radius, double half_height, Span& span) {
  Span tube;
  ClipToTube(ray, radius, tube);
  if (!tube.IsHit()) return span.Clear();
  const double height = ray.At(std::max(tube.enter, 0.0)).y;
  if (std::fabs(height) <= half_height && tube.enter > 0) {
    span = tube;
    return;
  }
  const WideVec center = {0, std::clamp(height, -half_height, half_height), 0};
  ClipToBall({ray.origin - center, ray.direction}, radius, span);
}

// The planes are floats, so nothing is lost by working in floats from a start near the hull.
void ClipToHull(const Ray& ray, const Geometry& hull, Span& span) {
  const double skipped = std::max(
      Dot(Widen(hull.centroid) - ray.origin, ray.direction) - 1.01 * hull.outer_radius, 0.0);
  const Vec3 start = Narrow(ray.At(skipped));
  const Vec3 direction = Narrow(ray.direction);
  Float4 enter = Splat4(-kInfinity);
  Float4 leave = Splat4(kInfinity);
  Int4 entered = {};
  Int4 group = {};
  Int4 outside = {};
  for (const Planes4& planes : hull.core.plane_lanes) {
    const Float4 depth = planes.offset - Dot(planes.normal, start);
    const Float4 speed = Dot(planes.normal, direction);
    const Float4 crossing = depth / speed;
    const Int4 later = (speed < 0) & (crossing > enter);
    enter = Blend(later, crossing, enter);
    entered = Blend(later, group, entered);
    leave = Blend((speed > 0) & (crossing < leave), crossing, leave);
    outside |= (speed >= 0) & (depth < 0);
    group += 4;
  }
  if (LaneBits(outside) != 0) return span.Clear();
  const int lane = LargestLane(enter);
  span.Keep(skipped + enter[lane], skipped + MinAcross(leave)[0],
            Widen(LaneOf(hull.core.plane_lanes[entered[lane] / 4].normal, lane)));
}

// All three slabs at once: which is entered last is too hard to predict to branch on.
void ClipToBox(const Ray& ray, const Vec3& half, Span& span) {
  const std::array<double, 3> starts = {ray.origin.x, ray.origin.y, ray.origin.z};
  const std::array<double, 3> speeds = {ray.direction.x, ray.direction.y, ray.direction.z};
  std::array<double, 3> enters;
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; ++axis) {
    const auto [enter, leave] = CrossingsOfSlab(starts[axis], speeds[axis], Component(half, axis));
    enters[axis] = enter;
    span.enter = std::max(span.enter, enter);
    span.leave = std::min(span.leave, leave);
  }
  if (!span.IsHit()) return;
  const int past_x = enters[0] < span.enter ? 1 : 0, past_y = enters[1] < span.enter ? 1 : 0;
  const int axis = past_x + (past_x & past_y);
  constexpr std::array<WideVec, 3> kAxes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  span.normal = -std::copysign(1.0, speeds[axis]) * kAxes[axis] + WideVec{};
}

Span SpanWithin(const Ray& ray, const Geometry& solid) {
  const Vec3& half = solid.half_extents;
  Span span;
  switch (solid.kind) {
    case ShapeKind::kSphere:
      ClipToBall(ray, solid.rounding, span);
      break;
    case ShapeKind::kCapsule:
      ClipToCapsule(ray, solid.rounding, half.y, span);
      break;
    case ShapeKind::kBox:
      ClipToBox(ray, half, span);
      break;
    case ShapeKind::kCylinder:
      ClipToCaps(ray, half.y, span);
      ClipToTube(ray, half.x, span);
      break;
    default:
      ClipToHull(ray, solid, span);
  }
  return span;
}

// After Woop, Benthin and Wald (2013). Each corner is put on the plane across the ray by itself, so
// triangles that share it agree on where it is. Rounding can turn the sign of an edge's product to
// zero, which counts as inside, but cannot reverse it. So no ray passes between two triangles.
class TriangleTest {
 public:
  explicit TriangleTest(const Ray& ray)
      : ray_(ray), right_(Across(ray.direction)), up_(Cross(right_, ray.direction)) {}

  // Across the ray, and then along it.
  WideVec Project(const WideVec& point) const {
    const WideVec offset = point - ray_.origin;
    return {Dot(offset, right_), Dot(offset, up_), Dot(offset, ray_.direction)};
  }
  std::array<WideVec, 3> Project(const Corners& corners) const {
    return {Project(Widen(corners[0])), Project(Widen(corners[1])), Project(Widen(corners[2]))};
  }

  // Infinite for a miss.
  double Distance(const Corners& corners) const {
    const auto [a, b, c] = Project(corners);
    return Distance(a, b, c);
  }
  // Of corners that are projected.
  static double Distance(const WideVec& a, const WideVec& b, const WideVec& c) {
    WideVec weights = {Area(b, c), Area(c, a), Area(a, b)};
    if (std::min({weights.x, weights.y, weights.z}) < 0) return kNever;
    const double size = Spread(a) + Spread(b) + Spread(c);
    if (SumOfMagnitudes(weights) < kEdgeOn * size * size) {
      weights = {ExactArea(b, c), ExactArea(c, a), ExactArea(a, b)};
      if (std::min({weights.x, weights.y, weights.z}) < 0) return kNever;
    }
    const double total = SumOfMagnitudes(weights);
    if (total == 0) return kNever;
    const double distance = Dot(weights, {a.z, b.z, c.z}) / total;
    return distance < -kOnSurface ? kNever : std::max(distance, 0.0);
  }

 private:
  // A triangle that looks thinner than this has weights that are largely rounding error.
  static constexpr double kEdgeOn = 1e-6;

  static double Spread(const WideVec& p) { return std::fabs(p.x) + std::fabs(p.y); }
  static double Area(const WideVec& p, const WideVec& q) { return p.x * q.y - p.y * q.x; }
  // Kahan's difference of products, which has the true sign.
  static double ExactArea(const WideVec& p, const WideVec& q) {
    const double second = p.y * q.x;
    return std::fma(p.x, q.y, -second) - std::fma(p.y, q.x, -second);
  }

  Ray ray_;
  WideVec right_, up_;
};

Ray RayIn(const WideFrame& frame, const Ray& ray) {
  return {frame.PointIn(ray.origin), frame.VectorIn(ray.direction)};
}

void CastAtConvex(const Ray& ray, const Geometry& solid, const WideFrame& frame, uint32_t part,
                  NearestHit& nearest) {
  const Span span = SpanWithin(RayIn(frame, ray), solid);
  if (!span.IsHit()) return;
  if (span.enter < 0) return nearest.Offer(0, part, {}, -1 * ray.direction);
  nearest.Offer(span.enter, part, span.enter * ray.direction, frame.VectorOut(span.normal));
}

void CastAtCompound(const Ray& ray, const Compound& compound, const WideFrame& frame,
                    NearestHit& nearest) {
  const Ray local = RayIn(frame, ray);
  const SweepProbe probe(local.origin, {}, local.direction);
  WalkTree(compound.tree, probe, nearest.reach(), [&](uint32_t item) {
    const uint32_t part = compound.parts[item];
    const Compound::Child& child = compound.children[part];
    CastAtConvex(ray, child.geometry, frame.Out(FrameOf(child)), part, nearest);
  });
}

void CastAtSurface(const Ray& ray, const Geometry& surface, const WideFrame& frame,
                   NearestHit& nearest) {
  const Ray local = RayIn(frame, ray);
  const SweepProbe probe(local.origin, {}, local.direction);
  const TriangleTest test(local);
  WalkTriangles(surface, probe, nearest.reach(), [&](const Corners& corners, uint32_t part) {
    const double distance = test.Distance(corners);
    if (distance == kNever || !nearest.Wants(distance, part)) return;
    nearest.Offer(distance, part, distance * ray.direction,
                  frame.VectorOut(Convex(corners).Normal()));
  });
}

// The box round each of four rays, as a sieve for Surface::Query.
class RayBoxes {
 public:
  explicit RayBoxes(const std::array<Aabb, 4>& boxes)
      : min_(Gather4(boxes[0].min, boxes[1].min, boxes[2].min, boxes[3].min)),
        max_(Gather4(boxes[0].max, boxes[1].max, boxes[2].max, boxes[3].max)) {}

  // One bit for each ray that may meet the triangle.
  unsigned Near(const Corners& corners) const {
    const auto& [a, b, c] = corners;
    return LaneBits(Overlaps(Splat4(Min(a, Min(b, c))), Splat4(Max(a, Max(b, c)))));
  }
  static bool Excludes(const Corners& /*corners*/) { return false; }
  Int4 Excludes(const Vec3x4& min, const Vec3x4& max, Int4 asked) const {
    for (int lane = 0; lane < 4; ++lane) {
      if (LaneBits(Overlaps(Splat4(LaneOf(min, lane)), Splat4(LaneOf(max, lane)))) != 0)
        asked[lane] = 0;
    }
    return asked;
  }

 private:
  Int4 Overlaps(const Vec3x4& min, const Vec3x4& max) const {
    const Vec3x4 above = min - max_, below = min_ - max;
    return Max(Max(Max(above.x, below.x), Max(above.y, below.y)), Max(above.z, below.z)) <= 0;
  }

  Vec3x4 min_, max_;
};

// One walk finds the triangles for all, and each is projected once.
FourHits CastFourAtSurface(std::span<const Vec3> origins, const WideVec& direction,
                           float max_distance, const Placement& target) {
  const WideFrame frame = FrameOf(target);
  const Ray middle = RayIn(frame, {{}, direction});
  const TriangleTest test(middle);
  const WideVec half = 0.5 * max_distance * middle.direction;
  std::array<WideVec, 4> offsets;
  std::array<Aabb, 4> boxes;
  for (size_t i = 0; i < 4; ++i) {
    const WideVec origin = frame.PointIn(Widen(origins[std::min(i, origins.size() - 1)]));
    offsets[i] = test.Project(origin);
    boxes[i] = ProbeBox(origin + half, Abs(Narrow(half)));
  }
  const RayBoxes sieve(boxes);
  const Surface surface(*target.geometry);
  const NearestHit none(max_distance);
  std::array nearest = {none, none, none, none};
  const auto visit = [&](const MeshTriangle& triangle, uint32_t item) {
    const Corners corners = surface.Corners(triangle);
    unsigned near = sieve.Near(corners) & ((1U << origins.size()) - 1);
    if (near == 0) return;
    const auto [a, b, c] = test.Project(corners);
    for (; near != 0; near &= near - 1) {
      const int i = std::countr_zero(near);
      const double distance =
          TriangleTest::Distance(a - offsets[i], b - offsets[i], c - offsets[i]);
      if (distance == kNever) continue;
      nearest[i].Offer(distance, surface.PartOf(item), distance * direction,
                       frame.VectorOut(Widen(triangle.normal)));
    }
  };
  surface.Query(Union(Union(boxes[0], boxes[1]), Union(boxes[2], boxes[3])), sieve, visit);
  return {nearest[0].Result(), nearest[1].Result(), nearest[2].Result(), nearest[3].Result()};
}

}  // namespace

FourHits CastRays(std::span<const Vec3> origins, const WideVec& direction, float max_distance,
                  const Placement& target) {
  if (IsSurface(target.geometry->kind))
    return CastFourAtSurface(origins, direction, max_distance, target);
  FourHits hits;
  for (size_t i = 0; i < origins.size(); ++i) {
    hits[i] = CastRay(direction, max_distance,
                      {target.geometry, target.position - Widen(origins[i]), target.rotation});
  }
  return hits;
}

// Hits are made along world axes, so that the point is exactly on the ray.
std::optional<ShapeHit> CastRay(const WideVec& direction, float max_distance,
                                const Placement& target) {
  const Ray ray = {{}, direction};
  const Geometry& geometry = *target.geometry;
  NearestHit nearest(max_distance);
  if (IsConvex(geometry.kind)) {
    CastAtConvex(ray, geometry, FrameOf(target), 0, nearest);
  } else if (IsSurface(geometry.kind)) {
    CastAtSurface(ray, geometry, FrameOf(target), nearest);
  } else {
    CastAtCompound(ray, *geometry.compound, FrameOf(target), nearest);
  }
  return nearest.Result();
}

}  // namespace taut

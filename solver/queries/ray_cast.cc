// Rays against each kind of shape, in closed form.
#include <algorithm>
#include <cmath>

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

template <double WideVec::*kAxis>
void ClipToSlab(const Ray& ray, double half, Span& span) {
  const double start = ray.origin.*kAxis;
  const double speed = ray.direction.*kAxis;
  if (std::fabs(speed) < 1e-100) {
    if (std::fabs(start) > half) span.Clear();
    return;
  }
  WideVec normal = {};
  normal.*kAxis = -std::copysign(1.0, speed);
  const double side = normal.*kAxis * half;
  span.Keep((side - start) / speed, (-side - start) / speed, normal);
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
      ClipToSlab<&WideVec::x>(ray, half.x, span);
      ClipToSlab<&WideVec::y>(ray, half.y, span);
      ClipToSlab<&WideVec::z>(ray, half.z, span);
      break;
    case ShapeKind::kCylinder:
      ClipToSlab<&WideVec::y>(ray, half.y, span);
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

  // Infinite for a miss.
  double Distance(const Corners& corners) const {
    const WideVec a = Project(corners[0]);
    const WideVec b = Project(corners[1]);
    const WideVec c = Project(corners[2]);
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

  WideVec Project(const Vec3& corner) const {
    const WideVec offset = Widen(corner) - ray_.origin;
    return {Dot(offset, right_), Dot(offset, up_), Dot(offset, ray_.direction)};
  }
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

}  // namespace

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

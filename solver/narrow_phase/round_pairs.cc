// The pairs whose nearest points have a closed form.
#include "solver/narrow_phase/approach.h"
#include "solver/narrow_phase/pair_routines.h"
#include "solver/narrow_phase/segments.h"

namespace taut {
namespace {

// Cores closer than this share of the radii give no direction.
constexpr float kCoincident = 1e-4F;
// Capsules lie along each other up to about 11 degrees.
constexpr float kAlongCosine = 0.98F;
// Shares of the radii: the shortest overlap worth two points, and how much deeper than both of its
// ends the nearest point must be to stay as a third.
constexpr float kLeastOverlap = 0.05F;
constexpr float kDeeperMiddle = 1e-3F;

void AddPoint(const Vec3& point, float separation, LocalManifold& manifold) {
  manifold.points[manifold.count] = point;
  manifold.separations[manifold.count++] = separation;
}

// Gives a meeting's one point to the result, and returns whether it has one.
bool Report(const ClosestApproach& approach, float rounding_a, Collision& result) {
  result.clearance = approach.clearance;
  if (!approach.found) return false;
  result.count = 1;
  LocalManifold& manifold = result.manifolds[0];
  manifold.normal = approach.gap.normal;
  manifold.time = approach.time;
  manifold.part_a = manifold.part_b = 0;
  manifold.count = 0;
  AddPoint(approach.gap.point + rounding_a * manifold.normal, approach.gap.separation, manifold);
  return true;
}

template <typename Fallback>
ShapeDistance GapBetween(const Vec3& a, const Vec3& b, float radii, Fallback any_normal) {
  const float distance = Length(b - a);
  return {distance > kCoincident * radii ? (1 / distance) * (b - a) : any_normal(),
          distance - radii, a};
}

CenteredSegment CoreOf(const PlacedShape& shape) {
  return {shape.position, ToMatrix(shape.rotation).y, shape.geometry->half_extents.y};
}

// Replaces the manifold's point by the ends of the stretch along which the capsules lie side by
// side.
void SpreadAlong(const CenteredSegment& a, const CenteredSegment& b, float radius_a, float radii,
                 float limit, LocalManifold& manifold) {
  const float middle = Dot(b.center - a.center, a.axis);
  const float half = b.half_length * std::fabs(Dot(a.axis, b.axis));
  const float low = Max(middle - half, -a.half_length);
  const float high = Min(middle + half, a.half_length);
  if (high - low < kLeastOverlap * radii) return;
  const Vec3 nearest = manifold.points[0];
  const float least = manifold.separations[0];
  float least_at_ends = kInfinity;
  manifold.count = 0;
  for (const float place : {low, high}) {
    const Vec3 on_a = a.At(place);
    const float separation = Max(Length(b.Nearest(on_a) - on_a) - radii, least);
    if (separation > limit) continue;
    least_at_ends = Min(least_at_ends, separation);
    AddPoint(on_a + radius_a * manifold.normal, separation, manifold);
  }
  if (least_at_ends <= least + kDeeperMiddle * radii) return;
  for (int i = 0; i < manifold.count; ++i) {
    if (Length(manifold.points[i] - nearest) < 0.5F * kLeastOverlap * radii) {
      manifold.points[i] = nearest;
      manifold.separations[i] = least;
      return;
    }
  }
  AddPoint(nearest, least, manifold);
}

// From a box about the origin to a sphere.
[[gnu::always_inline]] inline ShapeDistance BoxGap(const Vec3& half, const Vec3& center,
                                                   float radius) {
  const Vec3 nearest = Min(Max(center, -half), half);
  const float distance = Length(center - nearest);
  if (distance > 1e-12F) return {(1 / distance) * (center - nearest), distance - radius, nearest};
  const Vec3 heights = Abs(center) - half;
  const int axis = LargestAxis(heights);
  const float height = Component(heights, axis);
  const float sign = Component(center, axis) < 0 ? -1 : 1;
  const Vec3 normal = {axis == 0 ? sign : 0, axis == 1 ? sign : 0, axis == 2 ? sign : 0};
  return {normal, height - radius, center - height * normal};
}

// In the plane through its axis and the sphere, a cylinder is a rectangle.
[[gnu::noinline]] ShapeDistance CylinderGap(const Vec3& half, const Vec3& center, float radius) {
  const Vec3 across = {center.x, 0, center.z};
  const float distance = Length(across);
  const Vec3 outward = distance > 1e-12F ? (1 / distance) * across : Vec3{1, 0, 0};
  const ShapeDistance flat = BoxGap({half.x, half.y, kInfinity}, {distance, center.y, 0}, radius);
  const auto turned = [&](const Vec3& v) { return v.x * outward + Vec3{0, v.y, 0}; };
  return {turned(flat.normal), flat.separation, turned(flat.point)};
}

}  // namespace

void CollideSpheres(const CollideQuery& query, Collision& result) {
  const float radii = query.a.geometry->rounding + query.b.geometry->rounding;
  const auto measure = [&](float time, const ContactReach&) {
    return GapBetween(query.a.position, query.b.position + time * query.travel, radii, [] {
      return Vec3{0, 1, 0};
    });
  };
  Report(Approach<DistanceKind::kShortest>({query.travel, query.margin}, measure),
         query.a.geometry->rounding, result);
}

void CollideCapsules(const CollideQuery& query, Collision& result) {
  const float radius_a = query.a.geometry->rounding;
  const float radii = radius_a + query.b.geometry->rounding;
  const CenteredSegment a = CoreOf(query.a);
  CenteredSegment b = CoreOf(query.b);
  const auto across_both = [&] {
    const Vec3 across = Cross(a.axis, b.axis);
    return LengthSquared(across) > 1e-8F ? Normalized(across) : Perpendicular(a.axis);
  };
  const auto measure = [&](float time, const ContactReach&) {
    b.center = query.b.position + time * query.travel;
    const SegmentPlaces places = NearestPlaces(a, b);
    return GapBetween(a.At(places.a), b.At(places.b), radii, across_both);
  };
  const ContactReach reach = {query.travel, query.margin};
  const ClosestApproach approach = Approach<DistanceKind::kShortest>(reach, measure);
  if (Report(approach, radius_a, result) && std::fabs(Dot(a.axis, b.axis)) > kAlongCosine) {
    SpreadAlong(a, b, radius_a, radii, reach.After(approach.time).Along(approach.gap.normal),
                result.manifolds[0]);
  }
}

void CollideBlockAndSphere(const CollideQuery& query, Collision& result) {
  const bool block_is_a = query.a.geometry->kind != ShapeKind::kSphere;
  const PlacedShape& block = block_is_a ? query.a : query.b;
  const PlacedShape& sphere = block_is_a ? query.b : query.a;
  const float radius = sphere.geometry->rounding;
  const Mat3 rotation = ToMatrix(block.rotation);
  const Vec3 center = Unrotate(rotation, sphere.position - block.position);
  const Vec3 travel = Unrotate(rotation, block_is_a ? query.travel : -query.travel);
  const auto measure = [&](float time, const ContactReach&) {
    const Vec3& half = block.geometry->half_extents;
    return block.geometry->kind == ShapeKind::kBox
               ? BoxGap(half, center + time * travel, radius)
               : CylinderGap(half, center + time * travel, radius);
  };
  ClosestApproach approach = Approach<DistanceKind::kShortest>({travel, query.margin}, measure);
  ShapeDistance& gap = approach.gap;
  gap.normal = Rotate(rotation, block_is_a ? gap.normal : -gap.normal);
  // The sphere's centre is known more precisely than a point of a large box.
  gap.point = block_is_a ? sphere.position + approach.time * query.travel -
                               (radius + gap.separation) * gap.normal
                         : sphere.position;
  Report(approach, query.a.geometry->rounding, result);
}

}  // namespace taut

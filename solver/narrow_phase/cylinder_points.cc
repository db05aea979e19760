// A cylinder meets another shape with a line on its side or with a cap. The line is clipped as a
// capsule's core is. A cap is a true disc, so a small body can stand right at its rim.
#include <cmath>

#include "solver/narrow_phase/cylinder.h"
#include "solver/narrow_phase/segments.h"

namespace taut {
namespace {

constexpr float kHalfRoot = 0.70710678F;  // the cosine of 45 degrees
// Up to about this tilt, in radians, the points round a cap keep their places on it. Rounding
// would otherwise move them every time.
constexpr float kLevel = 1e-4F;
// Up to this tilt the whole rim bears on its ground, or soon will.
constexpr float kLeaning = 0.01F;
// Lines lie along each other up to about 11 degrees.
constexpr float kAlongCosine = 0.98F;

// When a leaning disc rocks by a small angle, its lowest point runs far round the rim. A contact
// that stays where that point was lags behind it, and so feeds the rocking. Two more points, to
// either side and made as low, let the load shift within a tick, as it does on the edge of a box.
struct FlatSpot {
  float cosine = 1, sine = 0;  // of their angle from the lowest point
  float drop = 0;              // along the axis
};

FlatSpot FlatSpotOf(float radius, const Vec3& direction) {
  constexpr float kMaxSag = 1e-3F;      // m; about a tick's fall, below which rocking is unresolved
  constexpr float kMaxVersine = 0.06F;  // 20 degrees
  const float rise = radius * Length(Vec3{direction.x, 0, direction.z});
  const float versine = Min(kMaxSag / rise, kMaxVersine);
  return {1 - versine, std::sqrt(versine * (2 - versine)), versine * rise / direction.y};
}

// The part of a core that faces the other, in the pair's frame.
struct Facet {
  Facet(const CorePair& pair, const ShapeDistance& gap, bool of_a) {
    const Polytope& core = of_a ? *pair.a : *pair.b;
    const Mat3 rotation = of_a ? Mat3{} : pair.rotation_b;
    const Vec3 origin = of_a ? pair.origin_a : Vec3{};
    const Vec3 direction = Unrotate(rotation, of_a ? gap.normal : -gap.normal);
    const auto add = [&](const Vec3& corner) { corners.Add(origin + Rotate(rotation, corner)); };
    if (core.disc_radius > 0) {
      for (const Vec3& corner : OutlineTowards(core, direction)) add(corner);
      if (corners.size() == 2) return;
      normal = std::copysign(1.0F, direction.y) * rotation.y;
      center = origin + core.vertices[1].y * normal;
      radius = core.disc_radius;
    } else if (core.faces.empty()) {
      for (const Vec3& vertex : core.vertices) add(vertex);
    } else {
      const float across = of_a ? 0 : gap.separation + pair.rounding_a + pair.rounding_b;
      const Vec3 point = Unrotate(rotation, gap.point + across * gap.normal - origin);
      const PolytopeFace& face = core.faces[FacingFace(core, direction, point, FaceSlack(pair))];
      for (int i = 0; i < face.count; ++i) add(core.vertices[core.corners[face.first + i]]);
      normal = Rotate(rotation, face.normal);
      center = corners[0];
    }
  }

  // How far `point` is from the plane, along `up`.
  float HeightOf(const Vec3& point, const Vec3& up) const {
    return Dot(normal, point - center) / Dot(normal, up);
  }

  // Of a point in the plane, with the facet widened by `rim`.
  bool Holds(const Vec3& point, float rim) const {
    if (radius > 0) return Length(point - center) <= radius + rim;
    const Vec3* from = &corners[corners.size() - 1];
    for (const Vec3& to : corners) {
      if (Dot(Cross(to - *from, point - *from), normal) < -rim * Length(to - *from)) return false;
      from = &to;
    }
    return true;
  }

  BoundedList<Vec3, limits::kMaxHullVertices> corners;
  Vec3 normal;  // zero for a line
  Vec3 center;
  float radius = 0;  // of a cap
};

// Calls add(point on the cap, height) for the corners of what the two share, seen along `up`.
template <typename Add>
void OverlapCap(const Facet& cap, const Facet& other, const Vec3& up, float rim, Add add) {
  const int count = other.corners.size();
  const float radius = cap.radius + rim;
  for (int i = 0; i < (count == 2 ? 1 : count); ++i) {
    const Vec3& from = other.corners[i];
    const Vec3& to = other.corners[(i + 1) % count];
    const float height = cap.HeightOf(from, up);
    const float rise = cap.HeightOf(to, up) - height;
    const Vec3 start = from - height * up;
    const Vec3 step = (to - from) - rise * up;
    const float step_squared = Max(LengthSquared(step), 1e-20F);
    const float nearest = Dot(cap.center - start, step) / step_squared;
    const float room = radius * radius - LengthSquared(start + nearest * step - cap.center);
    if (room < 0) continue;
    const float half_chord = std::sqrt(room / step_squared);
    const float enter = Max(nearest - half_chord, 0);
    const float leave = Min(nearest + half_chord, 1);
    if (enter > leave) continue;
    add(start + enter * step, height + enter * rise);
    if (leave < 1 || count == 2) add(start + leave * step, height + leave * rise);
  }
  if (-Dot(other.normal, up) < kLeastFaceAlignment) return;
  for (const Vec3& corner : cap.corners) {
    const float height = -other.HeightOf(corner, up);
    if (other.Holds(corner + height * up, rim)) add(corner, height);
  }
}

CenteredSegment LineOf(const Facet& facet) {
  const Vec3 step = facet.corners[1] - facet.corners[0];
  const float length = Max(Length(step), 1e-10F);
  return {facet.corners[0] + 0.5F * step, (1 / length) * step, 0.5F * length};
}

// The ends of the stretch along which two round sides lie together. Where the lines are a distance
// w to the side of each other, the surfaces have curved apart by w^2 / 2(r1 + r2).
template <typename Add>
void OverlapLines(const CenteredSegment& a, const CenteredSegment& b, const Vec3& up, float radii,
                  Add add) {
  const float cosine = std::fabs(Dot(a.axis, b.axis));
  const float middle = Dot(b.center - a.center, a.axis);
  const float low = Max(middle - cosine * b.half_length, -a.half_length);
  const float high = Min(middle + cosine * b.half_length, a.half_length);
  const Vec3 across = Cross(b.axis, up);
  if (Min(cosine, Length(across)) < kAlongCosine || low >= high) return;
  const Vec3 aside = Normalized(across);
  for (const Vec3& on_a : {a.At(low), a.At(high)}) {
    const Vec3 between = b.Nearest(on_a) - on_a;
    const float w = Dot(between, aside);
    add(on_a, Dot(between, Cross(aside, b.axis)) + w * w / (2 * radii));
  }
}

void ClipSideToFace(CorePair pair, const ShapeDistance& gap, float limit, ManifoldPoints& points) {
  const bool of_a = pair.a->disc_radius > 0;
  const Polytope*& cylinder = of_a ? pair.a : pair.b;
  const CylinderOutline ends =
      OutlineTowards(*cylinder, of_a ? gap.normal : Unrotate(pair.rotation_b, -gap.normal));
  const Vec3x4 quad = Gather4(ends[0], ends[1], ends[0], ends[1]);
  const Polytope line = {.vertices = ends, .quads = &quad};
  cylinder = &line;
  AddFacePoints(pair, gap, kRoundRim * pair.size, limit, points);
}

}  // namespace

CylinderOutline OutlineTowards(const Polytope& cylinder, const Vec3& direction) {
  const bool cap = std::fabs(direction.y) > kHalfRoot;
  Vec3 across = {direction.x, 0, direction.z};
  const bool leans = LengthSquared(across) > kLeaning * kLeaning;
  if (cap && LengthSquared(across) < kLevel * kLevel) across = {1, 0, 0};
  const Vec3 u = cylinder.disc_radius * Normalized(across);
  CylinderOutline outline;
  if (!cap) {
    for (const Vec3& end : cylinder.vertices) outline.Add(end + u);
    return outline;
  }
  const Vec3& center = cylinder.vertices[direction.y > 0 ? 1 : 0];
  const Vec3 v = {u.z, 0, -u.x};
  const Vec3 first = kHalfRoot * (u + v);
  const Vec3 second = kHalfRoot * (v - u);
  const FlatSpot flat = leans ? FlatSpotOf(cylinder.disc_radius, direction) : FlatSpot{};
  const Vec3 middle = center + flat.cosine * u + Vec3{0, flat.drop, 0};
  outline.Add(center + u);
  if (leans) outline.Add(middle + flat.sine * v);
  for (const Vec3& spoke : {first, v, second, -u, -first, -v, -second}) outline.Add(center + spoke);
  if (leans) outline.Add(middle - flat.sine * v);
  return outline;
}

void AddCylinderPoints(const CorePair& pair, const ShapeDistance& gap, float limit,
                       ManifoldPoints& points) {
  const Facet a(pair, gap, true);
  const Facet b(pair, gap, false);
  const bool on_a = a.radius >= b.radius;
  const float rounding = pair.rounding_a + pair.rounding_b;
  const auto add = [&](const Vec3& on_base, float height) {
    if (height - rounding > limit) return;
    points.Add({on_base + (pair.rounding_a - (on_a ? 0 : height)) * gap.normal,
                Max(height - rounding, gap.separation)});
  };
  if (a.radius + b.radius > 0) {
    OverlapCap(on_a ? a : b, on_a ? b : a, on_a ? gap.normal : -gap.normal, kFlatRim * pair.size,
               add);
  } else if (a.corners.size() == 2 && b.corners.size() == 2) {
    OverlapLines(LineOf(a), LineOf(b), gap.normal,
                 rounding + pair.a->disc_radius + pair.b->disc_radius, add);
  } else {
    ClipSideToFace(pair, gap, limit, points);
  }
}

}  // namespace taut

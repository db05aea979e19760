#include "solver/volumes/submersion.h"

#include <array>
#include <span>

#include "solver/geometry/compound.h"

namespace taut {
namespace {

// By the divergence theorem, each is an integral over the shadow of the wet surface.
class WetSurface {
 public:
  explicit WetSurface(float level) : level_(level) {}

  // Counter-clockwise from outside.
  void AddTriangle(const std::array<Vec3, 3>& corners) {
    std::array<Vec3, 4> wet;
    size_t count = 0;
    for (size_t i = 0; i < 3; ++i) {
      const Vec3 from = corners[i] - Vec3{0, 0, level_},
                 to = corners[(i + 1) % 3] - Vec3{0, 0, level_};
      if (from.z < 0) wet[count++] = from;
      if ((from.z < 0) != (to.z < 0))
        wet[count++] = from + (from.z / (from.z - to.z)) * (to - from);
    }
    for (size_t i = 2; i < count; ++i) AddWet(wet[0], wet[i - 1], wet[i]);
  }

  Submersion Sum() const {
    Submersion sum = sum_;
    sum.moment.z += level_ * sum.volume;
    return sum;
  }

 private:
  // Over a triangle, the integral of f g is area (sum of f_i g_i + sum of f_i sum of g_i) / 12.
  void AddWet(const Vec3& a, const Vec3& b, const Vec3& c) {
    const float area = -Cross(b - a, c - a).z / 2;
    const Vec3 sum = a + b + c;
    const Vec3 times_z = (area / 12) * (a.z * a + b.z * b + c.z * c + sum.z * sum);
    sum_.volume -= area * sum.z / 3;
    sum_.moment -= Scale(times_z, {1, 1, 0.5F});
    sum_.area += area;
    sum_.area_moment += (area / 3) * sum;
    sum_.area_inertia += (area / 12) * (Scale(a, a) + Scale(b, b) + Scale(c, c) + Scale(sum, sum));
  }

  float level_;
  Submersion sum_;
};

// A cap of height d has the volume pi d^2 (3 r - d) / 3.
Submersion OfSphere(const Vec3& center, float radius, float level) {
  const float depth = level - (center.z - radius);
  const float volume = kPi * depth * depth * (radius - depth / 3);
  const float squared = depth * (2 * radius - depth);  // the section's radius
  const float area = kPi * squared;
  return {volume, volume * center - Vec3{0, 0, area * squared / 4}, area, area * center,
          area * (Scale(center, center) + Splat(squared / 4))};
}

Submersion OfPolytope(const PlacedShape& shape, float level) {
  const Polytope& core = shape.geometry->core;
  const Mat3 axes = ToMatrix(shape.rotation);
  WetSurface surface(level);
  for (const PolytopeFace& face : core.faces) {
    const auto corner = [&](int i) {
      return shape.position + Rotate(axes, core.vertices[core.corners[face.first + i]]);
    };
    for (int i = 2; i < face.count; ++i) surface.AddTriangle({corner(0), corner(i - 1), corner(i)});
  }
  return surface.Sum();
}

// Its corners are set round from the lowest line, so that rolling changes nothing.
Submersion OfLathe(const PlacedShape& shape, float level) {
  constexpr int kSides = 24, kRingsOfCap = kSides / 4;
  constexpr float kCosine = 0.96592583F, kSine = 0.25881905F;  // of a side's angle
  const auto turned = [](const Vec3& v) {
    return Vec3{kCosine * v.x - kSine * v.y, kSine * v.x + kCosine * v.y, 0};
  };
  const Geometry& geometry = *shape.geometry;
  const bool round = geometry.kind == ShapeKind::kCapsule;
  const float radius = round ? geometry.rounding : geometry.core.disc_radius;
  // Radii and heights, from the lower pole to the upper one.
  std::array<Vec3, 2 * kRingsOfCap + 2> profile;
  const size_t half = round ? kRingsOfCap + 1 : 2;
  Vec3 outward = {0, -1, 0};
  for (size_t i = 0; i < half; ++i, outward = turned(outward)) {
    profile[i] = (round ? radius * outward : Vec3{i == 0 ? 0 : radius, 0, 0}) -
                 Vec3{0, geometry.half_extents.y, 0};
    profile[2 * half - 1 - i] = Scale(profile[i], {1, -1, 0});
  }
  float volume = 0;
  for (size_t i = 1; i < 2 * half; ++i) {
    const Vec3 &p = profile[i - 1], &q = profile[i];
    volume += (kSides * kSine / 6) * (q.y - p.y) * (p.x * p.x + p.x * q.x + q.x * q.x);
  }
  const float widening = std::sqrt(geometry.volume / volume);

  const Vec3 axis = ToMatrix(shape.rotation).y;
  const Vec3 level_across = Cross(axis, {0, 0, 1});
  const Vec3 u =
      LengthSquared(level_across) > 1e-8F ? Normalized(level_across) : Perpendicular(axis);
  const Vec3 v = Cross(u, axis);
  WetSurface surface(level);
  Vec3 around = {widening, 0, 0};
  for (int side = 0; side < kSides; ++side) {
    const Vec3 first = around.x * u + around.y * v;
    around = side + 1 < kSides ? turned(around) : Vec3{widening, 0, 0};
    const Vec3 second = around.x * u + around.y * v;
    const auto at = [&](size_t i, const Vec3& spoke) {
      return shape.position + profile[i].x * spoke + profile[i].y * axis;
    };
    for (size_t i = 1; i < 2 * half; ++i) {
      surface.AddTriangle({at(i - 1, first), at(i, first), at(i, second)});
      surface.AddTriangle({at(i - 1, first), at(i, second), at(i - 1, second)});
    }
  }
  return surface.Sum();
}

Submersion OfConvex(const PlacedShape& shape, float level) {
  const Geometry& geometry = *shape.geometry;
  const Aabb bounds = RotatedBounds(geometry, shape.rotation);
  if (!(level > shape.position.z + bounds.min.z)) return {};
  if (level >= shape.position.z + bounds.max.z)
    return {geometry.volume,
            geometry.volume * (shape.position + Rotate(shape.rotation, geometry.centroid))};
  SpendWork(kWorkOfAConvexPair);
  if (geometry.kind == ShapeKind::kSphere)
    return OfSphere(shape.position, geometry.rounding, level);
  const bool lathed = geometry.kind == ShapeKind::kCapsule || geometry.kind == ShapeKind::kCylinder;
  return lathed ? OfLathe(shape, level) : OfPolytope(shape, level);
}

}  // namespace

Submersion SubmersionOf(const PlacedShape& shape, float level) {
  if (shape.geometry->kind != ShapeKind::kCompound) return OfConvex(shape, level);
  SpendWork(shape.geometry->compound->children.size());
  Submersion sum;
  for (const Compound::Child& child : shape.geometry->compound->children) {
    sum.Add(1, OfConvex({&child.geometry, shape.position + Rotate(shape.rotation, child.position),
                         shape.rotation * child.rotation},
                        level));
  }
  return sum;
}

}  // namespace taut

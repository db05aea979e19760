// Any two convex shapes, each a polytope grown by a radius.
#ifndef TAUT_SOLVER_NARROW_PHASE_CORE_PAIR_H_
#define TAUT_SOLVER_NARROW_PHASE_CORE_PAIR_H_

#include <array>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "solver/geometry/geometry.h"
#include "solver/narrow_phase/approach.h"

namespace taut {

// Overlap up to this share of a shape's inner radius is shallow: the way out is the way it came in.
inline constexpr float kShallowShare = 0.25F;

// Vectors run along A's axes, from B's origin.
struct CorePair {
  const Polytope* a = nullptr;
  const Polytope* b = nullptr;
  Vec3 origin_a;
  Mat3 rotation_b;
  float rounding_a = 0;
  float rounding_b = 0;
  float size = 0;        // the smaller inner radius, which tolerances are shares of
  float noise = 0;       // the rounding error of a float as large as the shapes
  float rim_radius = 0;  // for the choice of points
};

inline bool HasCylinder(const CorePair& pair) {
  return pair.a->disc_radius + pair.b->disc_radius > 0;
}

// The radius of a cylinder, or of a flat hull that is as good as one; otherwise 0. A disc's volume
// is 2 pi inner outer^2, and a rod's far less.
inline float RimRadius(const Geometry& shape) {
  if (shape.core.vertices.size() <= 8) return shape.core.disc_radius;
  const float outer = shape.outer_radius;
  const bool flat =
      outer > 3 * shape.inner_radius && shape.volume > 3 * shape.inner_radius * outer * outer;
  return flat ? outer : 0;
}

// The smaller of two, but not 0 unless both are.
inline float RimRadius(float a, float b) { return a > 0 && b > 0 ? Min(a, b) : a + b; }

inline float NoiseAt(float magnitude) { return 2e-7F * magnitude; }

inline CorePair PairOf(const Geometry& a, const Geometry& b, const Vec3& origin_a,
                       const Mat3& rotation_b) {
  const auto extent = [](const Geometry& g) {
    return g.outer_radius + Dot(Abs(g.centroid), Splat(1));
  };
  return {&a.core,
          &b.core,
          origin_a,
          rotation_b,
          a.rounding,
          b.rounding,
          Min(a.inner_radius, b.inner_radius),
          NoiseAt(extent(a) + extent(b)),
          RimRadius(RimRadius(a), RimRadius(b))};
}

// With A a triangle, whose vertices should be given from a point near B.
inline CorePair PairOf(const TrianglePolytope& a, const Geometry& b, const Mat3& rotation_b) {
  const Vec3x4& vertices = a.view().vertex_lanes[0];
  const float extent = MaxAcross(Abs(vertices.x) + Abs(vertices.y) + Abs(vertices.z))[0];
  return {&a.view(),
          &b.core,
          {},
          rotation_b,
          0,
          b.rounding,
          b.inner_radius,
          NoiseAt(extent + b.outer_radius),
          RimRadius(b)};
}

// Where the last search ended. Any values are safe, and those for a nearby pose are quick.
struct SimplexCache {
  Vec3 normal;  // ignored unless it is a unit vector
  int count = 0;
  std::array<uint8_t, 3> a = {}, b = {};  // the nearest features, as pairs of vertices
};

// The shortest way between the shapes, or out of their overlap. It may stop early at a gap that
// `reach` excludes, whose point then means nothing.
ShapeDistance FindDistance(const CorePair& pair, const ContactReach& reach, SimplexCache& hint);

// The direction, of those allowed, in which overlapping cores part soonest, and their separation
// along it: the separating axis test. It finds no point, and passes over the directions that only
// a cylinder's rim gives.
ShapeDistance MinimumPenetration(const CorePair& pair,
                                 absl::FunctionRef<bool(const Vec3&)> allowed);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_CORE_PAIR_H_

// Queries of one shape. They need no world, and allocate nothing.
//
// Vectors run along world axes, from an origin that the caller puts near the query. The work is
// done in double. Ties between parts go to the lower number.
#ifndef TAUT_SOLVER_QUERIES_SHAPE_QUERIES_H_
#define TAUT_SOLVER_QUERIES_SHAPE_QUERIES_H_

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "solver/geometry/wide_vec.h"
#include "solver/narrow_phase/collide.h"

namespace taut {

// A PlacedShape that may be far from the origin.
struct Placement {
  Placement(const Geometry* shape, const WideVec& at, const Quat& turn)
      : geometry(shape), position(at), rotation(turn) {}
  Placement(const PlacedShape& shape)  // NOLINT(google-explicit-constructor): it only widens
      : Placement(shape.geometry, Widen(shape.position), shape.rotation) {}

  const Geometry* geometry;
  WideVec position;
  Quat rotation;
};

struct ShapeHit {
  float distance = 0;
  uint32_t part = 0;         // of the target: its child or its triangle, as the user numbers them
  WideVec point = {};        // on the target
  Vec3 normal;               // unit, out of the target
  bool within_face = false;  // a cast has found it well inside a triangle
};

// In all of these, a shorter `max_distance` can only take the hit away, and never changes it.

// A ray from the origin, along a unit vector.
std::optional<ShapeHit> CastRay(const WideVec& direction, float max_distance,
                                const Placement& target);

// The same for up to four short rays that run side by side. Each hit's point is from its own
// origin.
using FourHits = std::array<std::optional<ShapeHit>, 4>;
FourHits CastRays(std::span<const Vec3> origins, const WideVec& direction, float max_distance,
                  const Placement& target);

// A cast that starts within this of a surface, either way, touches it.
inline constexpr double kCastTouch = 1e-5;  // m
// Lifted this far off what it touches, a shape is clear of all that is flush with that.
inline constexpr double kCastLift = 5e-5;  // m
inline constexpr int kMaxCastLifts = 4;

struct CastOptions {
  float skin = 0;  // stop this far from the target, as if the shape were so much larger
  // Pass what the shape starts in or within the skin of, if it moves along that or away from it,
  // and what would only graze the skin. Otherwise any overlap at the start is a hit at distance 0.
  bool sliding = false;
  bool* starts_touching = nullptr;  // is set if the shape starts on the surface of a part
};

// Moves `shape`, which is convex or a compound, along `direction`, which is a unit vector. A
// triangle does not stop a shape whose centre is behind it, and the edges within a flat surface
// stop nothing.
std::optional<ShapeHit> CastShape(const Placement& shape, const WideVec& direction,
                                  float max_distance, const Placement& target,
                                  const CastOptions& options = {});

// The same for a shape that starts on other bodies, and is clear of them when moved by `lift`. The
// edges of a target that is flush with those stop nothing.
std::optional<ShapeHit> CastShapeAcrossSeams(const Placement& shape, const WideVec& lift,
                                             const WideVec& direction, float max_distance,
                                             const Placement& target);

// The normal of the target's own surface at a hit. Where faces meet there, it is that of the one
// that most opposes `direction`: at the edge of a step, the tread's for a cast down and the riser's
// for a cast forward.
Vec3 FaceNormal(const Placement& target, const ShapeHit& hit, const Vec3& direction);

struct OverlapOptions {
  float margin = 0;         // also report a gap up to this wide
  bool front_only = false;  // pass the triangles that the shape's centre is behind, as casts do
};

// The part of the target that `shape` is deepest in. The distance is minus the depth, and moving
// the shape by the depth along the normal takes it out of that part.
std::optional<ShapeHit> DeepestOverlap(const Placement& shape, const Placement& target,
                                       const OverlapOptions& options = {});

// The point of the target that is nearest the origin.
std::optional<ShapeHit> ClosestPoint(float max_distance, const Placement& target);

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_SHAPE_QUERIES_H_

// Where two shapes touch, or will within the coming tick.
#ifndef TAUT_SOLVER_NARROW_PHASE_COLLIDE_H_
#define TAUT_SOLVER_NARROW_PHASE_COLLIDE_H_

#include <array>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "solver/geometry/geometry.h"

namespace taut {

inline constexpr int kMaxManifoldPoints = 4;
inline constexpr int kMaxSurfaceManifolds = 8;  // of a convex shape on a surface
inline constexpr int kMaxCompoundManifolds = 256;

// All vectors here run along world axes, from an origin that the caller puts near the contact.
struct PlacedShape {
  const Geometry* geometry = nullptr;
  Vec3 position;
  Quat rotation;
};

// A child of a compound. Any other shape is its own only part.
PlacedShape PlacePart(const PlacedShape& shape, uint32_t part);

class FixedNeighbors;

struct CollideQuery {
  PlacedShape a;
  PlacedShape b;
  Vec3 travel;       // how far B will move relative to A in the coming tick
  float margin = 0;  // also report points that are, or that `travel` brings, this close
  FixedNeighbors* neighbors = nullptr;  // if A is static or kinematic
  const Vec3* center_b = nullptr;       // if B is a child: the centroid of its compound
};

// Points that share a normal.
struct LocalManifold {
  Vec3 normal;  // unit, from A to B
  // The manifold holds for B moved by this share of `travel`. It is 0 unless the shapes are apart
  // and the travel takes B across the plane that is between them now.
  float time = 0;
  int count = 0;                                // at least 1
  std::array<Vec3, kMaxManifoldPoints> points;  // on A's surface
  std::array<float, kMaxManifoldPoints>
      separations;  // to B's along the normal; negative if they overlap
  // The child, or the triangle by the user's number; otherwise 0. Of several, the nearest.
  uint32_t part_a = 0, part_b = 0;
};

struct Collision {
  int count = 0;  // more than 1 only with a surface or a compound
  // The first `count` are in use. Only a compound makes the list grow, and it never shrinks.
  absl::InlinedVector<LocalManifold, kMaxSurfaceManifolds> manifolds =
      decltype(manifolds)(kMaxSurfaceManifolds);
  float clearance = 0;  // with no manifold: the shapes are at least this far apart now
};

// What one call leaves to speed up the next for the same pair. It starts as zeros, and is part of
// the world's state.
struct CollideCache {
  std::array<uint32_t, 4> words = {};
};

// A pair that `travel` carries past each other without touching gets no manifold that would push.
// Two surfaces never touch.
void Collide(const CollideQuery& query, CollideCache& cache, Collision& result);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_COLLIDE_H_

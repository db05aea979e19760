// Candidates for a manifold, and the choice of the few that it keeps.
#ifndef TAUT_SOLVER_NARROW_PHASE_CONTACT_POINTS_H_
#define TAUT_SOLVER_NARROW_PHASE_CONTACT_POINTS_H_

#include <span>

#include "solver/narrow_phase/collide.h"
#include "taut/assert.h"

namespace taut {

struct ManifoldPoint {
  Vec3 point;
  float separation = 0;
};

struct PointChoice {
  float tie = 1;  // a factor on the slope that decides among nearly equal depths
  // Of a round or many-sided face, which has far more corners than a manifold has points. It may
  // tip any way within a tick, so the points must span it however it is tilted.
  float rim_radius = 0;
};

// Moves the best points, at most kMaxManifoldPoints and no two alike, to the front and returns how
// many they are: a deepest one, and those that span the most area with it. `size` is the smaller
// shape's inner radius.
int KeepBestPoints(std::span<ManifoldPoint> points, const Vec3& normal, float size,
                   PointChoice choice = {});

// The frame that a routine works in, as the query sees it.
struct WorkFrame {
  Mat3 rotation;
  Vec3 origin;
};

inline void AddManifold(const WorkFrame& frame, const Vec3& normal, float time,
                        std::span<const ManifoldPoint> points, Collision& result) {
  TAUT_ASSERT(!points.empty() && points.size() <= kMaxManifoldPoints);
  TAUT_ASSERT(result.count < std::ssize(result.manifolds));
  LocalManifold& manifold = result.manifolds[result.count++];
  manifold.normal = Rotate(frame.rotation, normal);
  manifold.time = time;
  manifold.part_a = manifold.part_b = 0;
  manifold.count = static_cast<int>(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    manifold.points[i] = frame.origin + Rotate(frame.rotation, points[i].point);
    manifold.separations[i] = points[i].separation;
  }
}

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_CONTACT_POINTS_H_

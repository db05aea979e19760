// Candidates for a patch, and the choice of the few that it keeps.
#ifndef TAUT_SOLVER_COLLISION_NARROW_CONTACT_POINTS_H_
#define TAUT_SOLVER_COLLISION_NARROW_CONTACT_POINTS_H_

#include <span>

#include "solver/collision/narrow/collide.h"

namespace taut {

struct PatchPoint {
  Vec3 point;
  float separation = 0;
};

// Factors on the tolerances by which points are chosen.
struct PointChoice {
  float tie = 1;     // on the slope that decides among nearly equal depths
  float height = 1;  // on the height above the deepest at which a point counts half
};

// Four points spread round a cap carry a load only 71% of the way to its rim. So as soon as it
// tilts, three gather on its low side.
inline constexpr PointChoice kRimPoints = {.height = 0.01F};

// Moves the best points, at most kMaxPatchPoints and no two alike, to the front and returns how
// many they are: a deepest one, and those that span the most area with it. `size` is the smaller
// shape's inner radius.
int KeepBestPoints(std::span<PatchPoint> points, const Vec3& normal, float size,
                   PointChoice choice = {});

// The frame that a routine works in, as the query sees it.
struct WorkFrame {
  Mat3 rotation;
  Vec3 origin;
};

inline void AddPatch(const WorkFrame& frame, const Vec3& normal, float time,
                     std::span<const PatchPoint> points, Collision& result) {
  Patch& patch = result.patches[result.count++];
  patch.normal = Rotate(frame.rotation, normal);
  patch.time = time;
  patch.part_a = patch.part_b = 0;
  patch.count = static_cast<int>(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    patch.points[i] = frame.origin + Rotate(frame.rotation, points[i].point);
    patch.separations[i] = points[i].separation;
  }
}

}  // namespace taut

#endif  // TAUT_SOLVER_COLLISION_NARROW_CONTACT_POINTS_H_

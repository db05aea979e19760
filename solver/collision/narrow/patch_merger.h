// Gathers the contacts with many triangles into a few patches.
#ifndef TAUT_SOLVER_COLLISION_NARROW_PATCH_MERGER_H_
#define TAUT_SOLVER_COLLISION_NARROW_PATCH_MERGER_H_

#include <array>
#include <span>

#include "solver/collision/narrow/bounded_list.h"
#include "solver/collision/narrow/contact_points.h"

namespace taut {

class PatchMerger {
 public:
  PatchMerger(const Geometry& body, const Vec3& travel);

  // Takes at least one point on the mesh, measured from the body's origin at `time`.
  void Add(const Vec3& normal, float time, std::span<const PatchPoint> points);
  // Of all points so far, each at its own time.
  float least_separation() const { return least_separation_; }
  // `frame` has its origin at the body's at time 0.
  void Finish(const WorkFrame& frame, Collision& result);

 private:
  struct Heading {
    Vec3 normal;      // of its first contact
    Vec3 normal_sum;  // weighted towards those that touch
    float least_end;  // the least separation after the travel
    float time;
  };
  // On the body, with their separations at time 0.
  using Points = BoundedList<PatchPoint, 24>;

  int SlotFor(const Vec3& normal, float least_end);
  int SlotToGiveUp(const Vec3& normal, float least_end) const;

  Vec3 travel_;
  float size_;
  float merge_cosine_;
  bool one_point_;
  float least_separation_ = kInfinity;
  BoundedList<Heading, kMaxPatches> headings_;
  std::array<Points, kMaxPatches> points_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_COLLISION_NARROW_PATCH_MERGER_H_

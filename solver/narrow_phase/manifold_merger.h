// Gathers the contacts with many triangles into a few manifolds.
#ifndef TAUT_SOLVER_NARROW_PHASE_MANIFOLD_MERGER_H_
#define TAUT_SOLVER_NARROW_PHASE_MANIFOLD_MERGER_H_

#include <array>
#include <span>

#include "solver/narrow_phase/approach.h"
#include "solver/narrow_phase/bounded_list.h"
#include "solver/narrow_phase/contact_points.h"

namespace taut {

inline constexpr float kMergeCosine = 0.998F;  // 3.6 degrees
// A ball on two points with one normal would resist rolling, as would a cylinder on two lines, so
// what may roll merges only what is the same.
inline constexpr float kRollingMergeCosine = 0.99995F;

// A fast body would be pushed by the difference between the normals.
inline bool NormalsMayMerge(const Vec3& one, const Vec3& other, const Vec3& travel,
                            float least_cosine = kMergeCosine) {
  return Dot(one, other) >= least_cosine && std::fabs(Dot(one - other, travel)) <= kTouchDistance;
}

class ManifoldMerger {
 public:
  ManifoldMerger(const Geometry& surface, const Geometry& body, const Vec3& travel);

  // Takes at least one point on a triangle, measured from the body's origin at `time`.
  void Add(uint32_t item, const Vec3& normal, float time, std::span<const ManifoldPoint> points);
  // Of all points so far, each at its own time.
  float least_separation() const { return least_separation_; }
  // Whether any contact so far pushes the other way.
  bool Opposes(const Vec3& normal) const;

  // `frame` has its origin at the body's at time 0.
  void Finish(const WorkFrame& frame, Collision& result);

 private:
  struct Heading {
    Vec3 normal;      // of its first contact
    Vec3 normal_sum;  // weighted towards those that touch
    float least_end;  // the least separation after the travel
    float time;
    const Material* material;  // null if the surface has but one
    uint32_t item;             // the triangle with `least_end`
  };
  // On the body, with their separations at time 0.
  using Points = BoundedList<ManifoldPoint, 24>;

  int SlotFor(const Heading& newcomer);
  int MakeRoom(const Heading& newcomer);
  void Absorb(int slot, const Heading& other);
  void Keep(int slot, const ManifoldPoint& point);

  const Geometry& surface_;
  Vec3 travel_;
  float size_;
  PointChoice choice_;
  float merge_cosine_;
  bool one_point_;
  float least_separation_ = kInfinity;
  BoundedList<Heading, kMaxSurfaceManifolds> headings_;
  std::array<Points, kMaxSurfaceManifolds> points_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_MANIFOLD_MERGER_H_

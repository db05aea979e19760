// Planes that touch a convex body, and rule out the triangles beyond them.
//
// A triangle's own plane says little when the triangle is smaller than the body: on a curved
// surface it runs through some far part of the body. The body's faces say much, and so does an axis
// that a search has found for a neighbour. Four planes are tried at once.
#ifndef TAUT_SOLVER_NARROW_PHASE_SEPARATING_PLANES_H_
#define TAUT_SOLVER_NARROW_PHASE_SEPARATING_PLANES_H_

#include <array>
#include <optional>

#include "solver/geometry/geometry.h"
#include "solver/narrow_phase/approach.h"

namespace taut {

// Vectors run along the triangles' axes, from the body's origin.
class SeparatingPlanes {
 public:
  SeparatingPlanes(const Geometry& body, const Mat3& rotation, const ContactReach& reach)
      : body_(body), rotation_(rotation), reach_(reach) {}

  // Counts a triangle, and says whether there have been enough for the planes to pay.
  bool IsWorthAsking() {
    if (++triangles_ == kFewTriangles) AddFaces();
    return triangles_ >= kFewTriangles;
  }

  // The triangle's least distance, if some plane keeps it out of reach.
  std::optional<float> Exclude(const std::array<Vec3, 3>& corners) const {
    Float4 widest = Splat4(-kInfinity);
    Int4 excluded = {};
    for (int i = first_; i < end_; ++i) {
      const Group& group = groups_[i];
      const Float4 gaps = Min(Min(Dot(group.outward, corners[0]), Dot(group.outward, corners[1])),
                              Dot(group.outward, corners[2])) -
                          group.offset;
      widest = Max(gaps, widest);
      excluded |= gaps > group.reach;
    }
    if (LaneBits(excluded) == 0) return std::nullopt;
    return MaxAcross(widest)[0];
  }

  // Adds the plane that touches the body from below, in place of the oldest of four.
  void Learn(const Vec3& up) {
    const float offset = SupportDistance(body_.core, Unrotate(rotation_, -up)) + body_.rounding;
    Group& group = groups_[0];
    if (first_ > 0) group = {Splat4(-up), Splat4(offset), Splat4(reach_.Along(up))};
    first_ = 0;
    const int lane = learned_++ % 4;
    SetLane(group.outward, lane, -up);
    group.offset[lane] = offset;
    group.reach[lane] = reach_.Along(up);
  }

 private:
  static constexpr int kFewTriangles = 5;
  // A hull with more faces is nearly round, and the triangles' own planes do as well.
  static constexpr size_t kMaxFaceGroups = 4;

  struct Group {
    Vec3x4 outward;
    Float4 offset, reach;
  };

  void AddFaces() {
    if (body_.core.plane_lanes.size() > kMaxFaceGroups) return;
    for (const Planes4& planes : body_.core.plane_lanes) {
      const Vec3x4 outward = Rotate(rotation_, planes.normal);
      groups_[end_++] = {outward, planes.offset,
                         reach_.margin + Max(Dot(outward, reach_.travel), Splat4(0))};
    }
  }

  const Geometry& body_;
  const Mat3& rotation_;
  const ContactReach reach_;
  std::array<Group, 1 + kMaxFaceGroups> groups_;  // the learned planes, then the faces
  int first_ = 1, end_ = 1;
  int triangles_ = 0, learned_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_SEPARATING_PLANES_H_

// Planes that touch a convex body, and rule out the triangles beyond them.
//
// A triangle's own plane says little when the triangle is smaller than the body: on a curved
// surface it runs through some far part of the body. The body's faces say much, and so does an axis
// that a search has found for a neighbour. Four planes are tried at once.
#ifndef TAUT_SOLVER_NARROW_PHASE_SEPARATING_PLANES_H_
#define TAUT_SOLVER_NARROW_PHASE_SEPARATING_PLANES_H_

#include <array>
#include <span>

#include "solver/geometry/geometry.h"
#include "solver/narrow_phase/approach.h"

namespace taut {

// Vectors run along the triangles' axes.
class SeparatingPlanes {
 public:
  // `position` is the body's, in the frame of the corners that it will be given.
  SeparatingPlanes(const Geometry& body, const Vec3& position, const Mat3& rotation,
                   const ContactReach& reach)
      : body_(body), position_(position), rotation_(rotation), reach_(reach) {}

  // Whether one of the body's faces keeps the triangle out of reach.
  bool FacesExclude(const std::array<Vec3, 3>& corners) {
    if (face_groups_ < 0) [[unlikely]]
      AddFaces();
    return Exclude(std::span(faces_).first(face_groups_), corners);
  }

  // The same for the planes that it has learned, if any.
  bool knows_axes() const { return learned_ > 0; }
  bool AxesExclude(const std::array<Vec3, 3>& corners) { return Exclude({&axes_, 1}, corners); }

  // Adds the plane that touches the body from below, in place of the oldest of four.
  void Learn(const Vec3& up) {
    const float offset = SupportDistance(body_.core, Unrotate(rotation_, -up)) + body_.rounding;
    const Int4 lane = learned_ == 0 ? ~Int4{} : Int4{0, 1, 2, 3} == learned_ % 4;
    const auto set = [&](float value, Float4& lanes) { lanes = Blend(lane, Splat4(value), lanes); };
    set(-up.x, axes_.outward.x);
    set(-up.y, axes_.outward.y);
    set(-up.z, axes_.outward.z);
    set(offset - Dot(up, position_), axes_.offset);
    set(reach_.Along(up), axes_.reach);
    ++learned_;
  }

  // No triangle that was excluded is nearer.
  float clearance() const { return clearance_[0]; }

 private:
  // A hull with more faces is nearly round, and the triangles' own planes do as well.
  static constexpr size_t kMaxFaceGroups = 4;

  struct Group {
    Vec3x4 outward;
    Float4 offset, reach;
  };

  void AddFaces() {
    face_groups_ = 0;
    if (body_.core.plane_lanes.size() > kMaxFaceGroups) return;
    for (const Planes4& planes : body_.core.plane_lanes) {
      const Vec3x4 outward = Rotate(rotation_, planes.normal);
      faces_[face_groups_++] = {outward, planes.offset + Dot(outward, position_),
                                reach_.margin + Max(Dot(outward, reach_.travel), Splat4(0))};
    }
  }

  bool Exclude(std::span<const Group> groups, const std::array<Vec3, 3>& corners) {
    Float4 widest = Splat4(-kInfinity);
    for (const Group& group : groups) {
      const Float4 gaps = Min(Min(Dot(group.outward, corners[0]), Dot(group.outward, corners[1])),
                              Dot(group.outward, corners[2])) -
                          (group.offset + noise_);
      widest = Blend(gaps > group.reach, Max(gaps, widest), widest);
    }
    widest = MaxAcross(widest);
    const Int4 excluded = widest > -kInfinity;
    clearance_ = Blend(excluded, Min(widest, clearance_), clearance_);
    return excluded[0] != 0;
  }

  const Geometry& body_;
  const Vec3 position_;
  const Mat3& rotation_;
  const ContactReach& reach_;
  const float noise_ = 4e-7F * Dot(Abs(position_), Splat(1));
  std::array<Group, kMaxFaceGroups> faces_;
  Group axes_ = {};
  Float4 clearance_ = Splat4(kInfinity);
  int face_groups_ = -1;  // until they are first needed
  int learned_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_SEPARATING_PLANES_H_

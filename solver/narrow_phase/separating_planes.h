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
#include "solver/narrow_phase/segments.h"

namespace taut {

// Vectors run along the triangles' axes.
class SeparatingPlanes {
 public:
  // `position` is the body's, in the frame of the corners that it will be given.
  SeparatingPlanes(const Geometry& body, const Vec3& position, const Mat3& rotation,
                   const ContactReach& reach)
      : body_(body), position_(position), rotation_(rotation), reach_(reach) {}

  // Whether the triangle is out of reach, by one of the body's faces or the capsule round it.
  bool Excludes(const std::array<Vec3, 3>& corners) {
    if (face_groups_ < 0) [[unlikely]]
      Prepare();
    if (face_groups_ > 0) return Exclude(std::span(faces_).first(face_groups_), corners);
    const auto& [a, b, c] = corners;
    const Group tangents = TangentsFacing(Gather4(a, b, c, (1.0F / 3) * (a + b + c)));
    return Exclude({&tangents, 1}, corners);
  }

  // The same for those of four boxes that are `asked` of.
  Int4 Excludes(const Vec3x4& min, const Vec3x4& max, Int4 asked) {
    if (face_groups_ < 0) [[unlikely]]
      Prepare();
    const Vec3x4 center = Splat4(0.5F) * (min + max), half = Splat4(0.5F) * (max - min);
    Float4 widest = Splat4(-kInfinity);
    const auto measure = [&](const Group& planes) {
      const Vec3x4& outward = planes.outward;
      const Float4 gaps = Dot(outward, center) - (planes.offset + 2 * noise_) -
                          Dot({Abs(outward.x), Abs(outward.y), Abs(outward.z)}, half);
      widest = Blend(gaps > planes.reach, Max(gaps, widest), widest);
    };
    if (face_groups_ == 0) measure(TangentsFacing(center));
    for (Group group : std::span(faces_).first(face_groups_)) {
#pragma GCC unroll 4
      for (int turn = 0; turn < 4; ++turn, group = Turned(group)) measure(group);
    }
    const Int4 excluded = asked & (widest > -kInfinity);
    clearance_ = Min(MinAcross(Blend(excluded, widest, clearance_)), clearance_);
    return excluded;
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
  // A hull with more faces is nearly round, and is taken for a ball.
  static constexpr size_t kMaxFaceGroups = 16;

  struct Group {
    Vec3x4 outward;
    Float4 offset, reach;
  };

  void Prepare() {
    face_groups_ = 0;
    const bool ball = body_.core.plane_lanes.size() > kMaxFaceGroups;
    if (ball || body_.core.faces.empty()) {
      core_ = {position_ + Rotate(rotation_, body_.centroid), rotation_.y,
               ball ? 0 : body_.half_extents.y};
      radius_ = ball ? body_.outer_radius : body_.rounding + body_.core.disc_radius;
      return;
    }
    for (const Planes4& planes : body_.core.plane_lanes) {
      const Vec3x4 outward = Rotate(rotation_, planes.normal);
      faces_[face_groups_++] = {outward, planes.offset + Dot(outward, position_),
                                reach_.margin + Max(Dot(outward, reach_.travel), Splat4(0))};
    }
  }

  // Each plane moves on by a lane.
  static Group Turned(const Group& group) {
    const auto next = [](Float4 v) { return Shuffle<1, 2, 3, 0>(v); };
    return {{next(group.outward.x), next(group.outward.y), next(group.outward.z)},
            next(group.offset),
            next(group.reach)};
  }

  // The capsule's planes that face four points.
  Group TangentsFacing(const Vec3x4& points) const {
    const Vec3x4 aims = points - Splat4(core_.center);
    const Float4 places =
        Min(Max(Dot(aims, core_.axis), Splat4(-core_.half_length)), Splat4(core_.half_length));
    const Vec3x4 way = aims - places * Splat4(core_.axis);
    const Vec3x4 outward = (1 / Sqrt(Dot(way, way) + 1e-30F)) * way;
    return {
        outward,
        Dot(outward, core_.center) + core_.half_length * Abs(Dot(outward, core_.axis)) + radius_,
        reach_.margin + Max(Dot(outward, reach_.travel), Splat4(0))};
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
  CenteredSegment core_;  // of the capsule, if there are no faces
  float radius_ = 0;
  Group axes_ = {};
  Float4 clearance_ = Splat4(kInfinity);
  int face_groups_ = -1;  // until they are first needed
  int learned_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_SEPARATING_PLANES_H_

// The flat-sided core of a convex shape: a point, a segment, a triangle, a box or a hull. A
// cylinder's is a segment that sweeps a disc.
#ifndef TAUT_SOLVER_GEOMETRY_POLYTOPE_H_
#define TAUT_SOLVER_GEOMETRY_POLYTOPE_H_

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/core/float4.h"
#include "taut/embed/aabb.h"
#include "taut/limits.h"

namespace taut {

static_assert(limits::kMaxHullVertices <= 256, "a vertex index is one byte");

struct PolytopeFace {
  Vec3 normal;  // unit, outward
  float offset = 0;
  // Its run of Polytope::corners, counter-clockwise from outside.
  uint16_t first = 0;
  uint16_t count = 0;
};

struct PolytopeEdge {
  uint8_t from, to;
  // A vertex off the edge in each of its faces. A plane through the edge touches the polytope only
  // there if both are behind it.
  std::array<uint8_t, 2> wings;
};

struct Planes4 {
  Vec3x4 normal;
  Float4 offset;
};

// A view. The spare lanes of a last group repeat element 0.
struct Polytope {
  std::span<const Vec3x4> vertex_lanes;
  std::span<const Vec3> vertices;
  std::span<const Planes4> plane_lanes;
  std::span<const PolytopeFace> faces;  // none for a point or a segment
  const uint8_t* corners = nullptr;
  std::span<const PolytopeEdge> edges;
  // Each face's first four corners; a triangle's fourth is its first. A segment has its ends in
  // turn.
  const Vec3x4* quads = nullptr;
  // Of a cylinder. The members above then describe only its axis, which runs along Y.
  float disc_radius = 0;
};

struct PolytopeArrays {
  std::vector<Vec3> vertices;
  std::vector<PolytopeFace> faces;
  std::vector<uint8_t> corners;
  std::vector<PolytopeEdge> edges;
  float disc_radius = 0;
};

// Along Y; a point if `half_length` is 0.
PolytopeArrays SegmentParts(float half_length);
PolytopeArrays BoxParts(const Vec3& half_extents);

class PolytopeStorage {
 public:
  explicit PolytopeStorage(PolytopeArrays parts);
  Polytope view() const;

 private:
  PolytopeArrays parts_;
  std::vector<Vec3x4> vertex_lanes_;
  std::vector<Planes4> plane_lanes_;
  std::vector<Vec3x4> quads_;
};

// One triangle, on the stack. It has only its front face.
class TrianglePolytope {
 public:
  TrianglePolytope(const std::array<Vec3, 3>& vertices, const Vec3& normal);
  TrianglePolytope(const TrianglePolytope&) = delete;
  TrianglePolytope& operator=(const TrianglePolytope&) = delete;

  const Polytope& view() const { return view_; }

 private:
  std::array<Vec3, 3> vertices_;
  Vec3x4 vertex_lanes_;
  PolytopeFace face_;
  Planes4 plane_lanes_;
  Polytope view_;
};

// The element with the highest score. A tie goes to the lowest lane, so never to a spare one.
template <typename Group, typename Score>
inline int BestOfLanes(std::span<const Group> groups, Score score) {
  Float4 best = score(groups[0]);
  Int4 best_group = {};
  Int4 group = {};
  for (size_t i = 1; i < groups.size(); ++i) {
    const Float4 value = score(groups[i]);
    group += 4;
    best_group = Blend(value > best, group, best_group);
    best = Max(value, best);
  }
  const int lane = LargestLane(best);
  return best_group[lane] + lane;
}

inline int SupportVertex(std::span<const Vec3x4> vertices, const Vec3& direction) {
  return BestOfLanes(vertices, [&](const Vec3x4& group) { return Dot(group, direction); });
}

// The largest Dot(vertex, direction).
inline float SupportDistance(std::span<const Vec3x4> vertices, const Vec3& direction) {
  Float4 best = Dot(vertices[0], direction);
  for (const Vec3x4& group : vertices.subspan(1)) best = Max(Dot(group, direction), best);
  return MaxAcross(best)[0];
}

// Of `count` vertices, those with Dot(up, p) <= level, as far as the list has room.
void ListVerticesUpTo(std::span<const Vec3x4> vertices, size_t count, const Vec3& up, float level,
                      auto& indices) {
  for (size_t group = 0; group < vertices.size(); ++group) {
    for (unsigned bits = LaneBits(Dot(vertices[group], up) <= level); bits != 0; bits &= bits - 1) {
      const size_t index = 4 * group + std::countr_zero(bits);
      if (index < count) indices.Add(static_cast<uint8_t>(index));
    }
  }
}

// The support of any core, a cylinder's too.
inline Vec3 SupportPoint(const Polytope& core, const Vec3& direction) {
  const Vec3& vertex = core.vertices[SupportVertex(core.vertex_lanes, direction)];
  if (core.disc_radius == 0) return vertex;
  const Vec3 across = {direction.x, 0, direction.z};
  const float length = Length(across);
  return length > 1e-15F ? vertex + (core.disc_radius / length) * across : vertex;
}
inline float SupportDistance(const Polytope& core, const Vec3& direction) {
  const float reach = SupportDistance(core.vertex_lanes, direction);
  if (core.disc_radius == 0) return reach;
  return reach + core.disc_radius * Length(Vec3{direction.x, 0, direction.z});
}

// The greatest distance of any point of the core from `center`.
float FurthestFrom(const Vec3& center, const Polytope& core);

// How far `point` is outside the face plane that it is furthest outside.
inline float HeightOverFaces(const Polytope& polytope, const Vec3& point) {
  Float4 best = Splat4(-kInfinity);
  for (const Planes4& planes : polytope.plane_lanes) {
    best = Max(Dot(planes.normal, point) - planes.offset, best);
  }
  return MaxAcross(best)[0];
}

// Of the faces at `point`, the one that looks most nearly along `direction`. The best-aligned face
// of all need not touch the point, so a face also loses 1 for each `slack` of its distance from it.
inline int FacingFace(const Polytope& polytope, const Vec3& direction, const Vec3& point,
                      float slack) {
  const Vec3 probe = point + slack * direction;
  return BestOfLanes(polytope.plane_lanes, [&](const Planes4& planes) {
    return Dot(planes.normal, probe) - planes.offset;
  });
}

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_POLYTOPE_H_

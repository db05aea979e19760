#include "solver/geometry/polytope.h"

#include <utility>

namespace taut {
namespace {

constexpr std::array<uint8_t, 3> kTriangleCorners = {0, 1, 2};
constexpr std::array<PolytopeEdge, 3> kTriangleEdges = {
    {{0, 1, {2, 2}}, {1, 2, {0, 0}}, {2, 0, {1, 1}}}};

size_t GroupsFor(size_t count) { return (count + 3) / 4; }

}  // namespace

PolytopeArrays SegmentParts(float half_length) {
  if (half_length == 0) return {.vertices = {Vec3{}}};
  return {.vertices = {{0, -half_length, 0}, {0, half_length, 0}}, .edges = {{0, 1, {0, 0}}}};
}

// Bit k of a vertex's index is set if it lies on the positive side of axis k.
PolytopeArrays BoxParts(const Vec3& half_extents) {
  const auto bit = [](int index, int axis) { return static_cast<float>(index >> axis & 1); };
  const auto unit = [&](int index) { return Vec3{bit(index, 0), bit(index, 1), bit(index, 2)}; };
  PolytopeArrays box;
  for (int i = 0; i < 8; ++i) box.vertices.push_back(Scale(2 * unit(i) - Splat(1), half_extents));
  for (int axis = 0; axis < 3; ++axis) {
    const int along = 1 << axis;
    const int u = 1 << (axis + 1) % 3;
    const int v = 1 << (axis + 2) % 3;
    const float offset = Component(half_extents, axis);
    box.faces.push_back({unit(along), offset, static_cast<uint16_t>(8 * axis), 4});
    box.faces.push_back({-unit(along), offset, static_cast<uint16_t>(8 * axis + 4), 4});
    for (const int corner : {0, u, u | v, v}) box.corners.push_back(corner | along);
    for (const int corner : {0, v, u | v, u}) {
      box.corners.push_back(corner);
      box.edges.push_back({static_cast<uint8_t>(corner),
                           static_cast<uint8_t>(corner | along),
                           {static_cast<uint8_t>(corner ^ u), static_cast<uint8_t>(corner ^ v)}});
    }
  }
  return box;
}

float FurthestFrom(const Vec3& center, const Polytope& core) {
  float furthest = 0;
  for (const Vec3& vertex : core.vertices) {
    Vec3 offset = vertex - center;
    if (core.disc_radius > 0) {
      offset = {Length(Vec3{offset.x, 0, offset.z}) + core.disc_radius, offset.y, 0};
    }
    furthest = Max(furthest, LengthSquared(offset));
  }
  return std::sqrt(furthest);
}

PolytopeStorage::PolytopeStorage(PolytopeArrays parts)
    : parts_(std::move(parts)),
      vertex_lanes_(GroupsFor(parts_.vertices.size())),
      plane_lanes_(GroupsFor(parts_.faces.size())) {
  for (size_t i = 0; i < 4 * vertex_lanes_.size(); ++i) {
    SetLane(vertex_lanes_[i / 4], i % 4, parts_.vertices[i < parts_.vertices.size() ? i : 0]);
  }
  for (size_t i = 0; i < 4 * plane_lanes_.size(); ++i) {
    const PolytopeFace& face = parts_.faces[i < parts_.faces.size() ? i : 0];
    SetLane(plane_lanes_[i / 4].normal, i % 4, face.normal);
    plane_lanes_[i / 4].offset[i % 4] = face.offset;
  }
  for (const PolytopeFace& face : parts_.faces) {
    const auto corner = [&](int i) {
      return parts_.vertices[parts_.corners[face.first + i % face.count]];
    };
    quads_.push_back(Gather4(corner(0), corner(1), corner(2), corner(3)));
  }
  if (parts_.faces.empty()) {
    const Vec3& from = parts_.vertices.front();
    const Vec3& to = parts_.vertices.back();
    quads_.push_back(Gather4(from, to, from, to));
  }
}

Polytope PolytopeStorage::view() const {
  return {vertex_lanes_,         parts_.vertices, plane_lanes_,  parts_.faces,
          parts_.corners.data(), parts_.edges,    quads_.data(), parts_.disc_radius};
}

TrianglePolytope::TrianglePolytope(const std::array<Vec3, 3>& vertices, const Vec3& normal)
    : vertices_(vertices),
      vertex_lanes_(Gather4(vertices[0], vertices[1], vertices[2], vertices[0])),
      face_{normal, Dot(normal, vertices[0]), 0, 3},
      plane_lanes_{Splat4(normal), Splat4(face_.offset)},
      view_{{&vertex_lanes_, 1},     vertices_,      {&plane_lanes_, 1}, {&face_, 1},
            kTriangleCorners.data(), kTriangleEdges, &vertex_lanes_} {}

}  // namespace taut

#include "server/simulation/drawing/canvas.h"

#include <array>
#include <cmath>
#include <initializer_list>

namespace taut::drawing {
namespace {

constexpr float kShortestArrow = 1e-6F;  // m
constexpr float kHeadWidth = 0.35F;      // its radius, over its length

void Add(v1::Primitives& list, std::initializer_list<Vec3> vertices, Color color) {
  for (const Vec3& vertex : vertices) {
    for (const float coordinate : {vertex.x, vertex.y, vertex.z}) list.add_vertices(coordinate);
  }
  list.add_colors(static_cast<uint32_t>(color));
}

void Keep(v1::Primitives& list, int count, int vertices_each) {
  list.mutable_colors()->Truncate(count);
  list.mutable_vertices()->Truncate(3 * vertices_each * count);
}

}  // namespace

Pose Facing(const Vec3& origin, const Vec3& direction) {
  // Scaled first, so that the square of a tiny one is not zero.
  const float size = Component(Abs(direction), LargestAxis(Abs(direction)));
  return {origin, TowardsDirection({direction.x / size, direction.y / size, direction.z / size})};
}

Canvas::Canvas(const Style& style, v1::DrawResponse& response)
    : style_(style), lines_(*response.mutable_lines()), triangles_(*response.mutable_triangles()) {}

bool Canvas::Fit(absl::FunctionRef<void()> draw) {
  const int lines = lines_.colors_size();
  const int triangles = triangles_.colors_size();
  draw();
  if (lines_.colors_size() + triangles_.colors_size() <= kMaxPrimitives) return true;
  Keep(lines_, lines, 2);
  Keep(triangles_, triangles, 3);
  return false;
}

void Canvas::Line(const Vec3& from, const Vec3& to, Color color) {
  if (from != to) Add(lines_, {from, to}, color);
}

void Canvas::Facet(const Vec3& a, const Vec3& b, const Vec3& c, Color color) {
  if (!style_.solid) return Line(a, b, color);
  Add(triangles_, {a, b, c}, color);
}

void Canvas::Curve(float angle, absl::FunctionRef<Vec3(float)> point, Color color) {
  const float pieces = Max(std::ceil(std::fabs(angle) / (2 * kPi) * (4 * style_.segments)), 1);
  Vec3 previous = point(0);
  for (float piece = 1; piece <= pieces; ++piece) {
    const Vec3 next = point(piece / pieces);
    Line(previous, next, color);
    previous = next;
  }
}

void Canvas::Arc(const Pose& pose, float radius, float from, float to, Color color) {
  const auto point = [&](float t) { return pose.Round(from + t * (to - from), radius); };
  Curve(to - from, point, color);
}

void Canvas::Box(const Vec3& min, const Vec3& max, Color color) {
  const auto corner = [&](int bits) {
    return Vec3{(bits & 1) != 0 ? max.x : min.x, (bits & 2) != 0 ? max.y : min.y,
                (bits & 4) != 0 ? max.z : min.z};
  };
  for (int bits = 0; bits < 8; ++bits) {
    for (const int axis : {1, 2, 4}) Line(corner(bits), corner(bits | axis), color);
  }
}

// An octahedron.
void Canvas::Marker(const Vec3& at, Color color) {
  const float r = style_.point_radius;
  const std::array<Vec3, 4> ring = {{{r, 0, 0}, {0, r, 0}, {-r, 0, 0}, {0, -r, 0}}};
  const Vec3 pole = {0, 0, r};
  for (size_t i = 0; i < ring.size(); ++i) {
    const Vec3 here = at + ring[i];
    const Vec3 next = at + ring[(i + 1) % ring.size()];
    Facet(at + pole, here, next, color);
    Facet(at - pole, next, here, color);
    if (!style_.solid) Line(here, next, color);
  }
}

void Canvas::Arrow(const Vec3& from, const Vec3& to, Color color) {
  const float length = Length(to - from);
  if (length < kShortestArrow) return;
  const float head = Min(style_.arrow_head_size, length / 2);
  const float shaft = style_.arrow_shaft_radius;
  const float width = style_.solid ? Max(kHeadWidth * head, shaft) : kHeadWidth * head;
  const Pose tail = Facing(from, to - from);
  const Pose neck = tail.Moved(length - head);
  if (!style_.solid) Line(from, to, color);
  for (int side = 0; side < style_.segments; ++side) {
    const float here = 2 * kPi * side / style_.segments;
    const float next = 2 * kPi * (side + 1) / style_.segments;
    Facet(to, neck.Round(here, width), neck.Round(next, width), color);
    Facet(neck.Round(next, width), neck.Round(here, width), neck.origin, color);
    if (!style_.solid) continue;
    Facet(tail.Round(here, shaft), tail.Round(next, shaft), neck.Round(next, shaft), color);
    Facet(tail.Round(here, shaft), neck.Round(next, shaft), neck.Round(here, shaft), color);
  }
}

}  // namespace taut::drawing

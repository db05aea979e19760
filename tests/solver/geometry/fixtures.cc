#include "tests/solver/geometry/fixtures.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "solver/geometry/wide_vec.h"

namespace taut::fixtures {
namespace {

struct Wireframe {
  std::vector<WideVec> vertices;
  std::vector<WideVec> normals;
  std::vector<std::pair<WideVec, WideVec>> edges;  // a start and a step
  double rounding = 0;
};

Wireframe WireframeOf(const Polytope& core, const Vec3& position, const Quat& rotation,
                      float rounding) {
  Wireframe frame = {.rounding = rounding};
  for (const Vec3& vertex : core.vertices) {
    frame.vertices.push_back(Widen(position) + Widen(Rotate(rotation, vertex)));
  }
  for (const PolytopeFace& face : core.faces) {
    frame.normals.push_back(Widen(Rotate(rotation, face.normal)));
  }
  for (const PolytopeEdge& edge : core.edges) {
    frame.edges.emplace_back(frame.vertices[edge.from],
                             frame.vertices[edge.to] - frame.vertices[edge.from]);
  }
  return frame;
}

Wireframe WireframeOf(const PlacedShape& shape) {
  return WireframeOf(shape.geometry->core, shape.position, shape.rotation,
                     shape.geometry->rounding);
}

std::pair<double, double> Shadow(const Wireframe& frame, const WideVec& axis) {
  std::pair<double, double> shadow = {kInfinity, -kInfinity};
  for (const WideVec& vertex : frame.vertices) {
    const double place = Dot(vertex, axis);
    shadow = {std::min(shadow.first, place), std::max(shadow.second, place)};
  }
  return shadow;
}

float Separation(const Wireframe& a, const Wireframe& b, Vec3* normal) {
  double best = -kInfinity;
  const auto offer = [&](const WideVec& direction) {
    if (Dot(direction, direction) < 1e-30) return;
    const WideVec axis = Normalized(direction);
    const auto [a_low, a_high] = Shadow(a, axis);
    const auto [b_low, b_high] = Shadow(b, axis);
    const double gap = std::max(b_low - a_high, a_low - b_high);
    if (gap <= best) return;
    best = gap;
    if (normal != nullptr) *normal = Narrow(gap == b_low - a_high ? axis : -1 * axis);
  };
  offer({1, 0, 0});
  for (const auto& [one, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    for (const WideVec& face : one->normals) offer(face);
    for (const auto& [start, step] : one->edges) {
      for (const WideVec& vertex : other->vertices) offer(Cross(Cross(vertex - start, step), step));
    }
  }
  for (const WideVec& p : a.vertices) {
    for (const WideVec& q : b.vertices) offer(p - q);
  }
  for (const auto& e : a.edges) {
    for (const auto& f : b.edges) offer(Cross(e.second, f.second));
  }
  return static_cast<float>(best - a.rounding - b.rounding);
}

}  // namespace

const Geometry* Make(ShapeDef def) {
  static std::vector<std::shared_ptr<const Shape>> shapes;
  auto shape = Shape::Create(std::move(def));
  if (!shape.ok()) throw std::invalid_argument(shape.status().ToString());
  return &shapes.emplace_back(*std::move(shape))->geometry();
}

std::string Refusal(ShapeDef def) {
  const absl::Status status = Shape::Create(std::move(def)).status();
  return absl::IsInvalidArgument(status) ? std::string{status.message()} : "accepted";
}

std::vector<Vec3> BoxCorners(const Vec3& half) { return BoxParts(half).vertices; }

std::vector<Vec3> Prism(int sides, float radius, float half_height) {
  std::vector<Vec3> points;
  for (int i = 0; i < sides; ++i) {
    const Vec3 rim = Rotate(FromRotationVector((2 * kPi * i / sides) * kUp), {radius, 0, 0});
    points.insert(points.end(), {rim + half_height * kUp, rim - half_height * kUp});
  }
  return points;
}

MeshDef Terrain(int cells, float cell_size, const std::function<float(float, float)>& height) {
  MeshDef mesh;
  const uint32_t side = cells + 1;
  for (uint32_t i = 0; i < side * side; ++i) {
    const uint32_t row = i / side;
    const float x = (static_cast<float>(i % side) - 0.5F * cells) * cell_size;
    const float z = (static_cast<float>(row) - 0.5F * cells) * cell_size;
    mesh.vertices.push_back({x, height(x, z), z});
    if (i % side + 1 == side || row + 1 == side) continue;
    mesh.indices.insert(mesh.indices.end(), {i, i + side, i + 1, i + 1, i + side, i + side + 1});
  }
  return mesh;
}

MeshDef FlatGround(int cells, float cell_size) {
  return Terrain(cells, cell_size, [](float, float) { return 0.0F; });
}

MeshDef SurfaceOf(const Geometry& solid) {
  MeshDef mesh = {{solid.core.vertices.begin(), solid.core.vertices.end()}};
  for (const PolytopeFace& face : solid.core.faces) {
    const uint8_t* corners = solid.core.corners + face.first;
    for (int i = 2; i < face.count; ++i) {
      mesh.indices.insert(mesh.indices.end(), {corners[0], corners[i - 1], corners[i]});
    }
  }
  return mesh;
}

MeshDef Unshared(const MeshDef& mesh) {
  MeshDef soup;
  for (const uint32_t index : mesh.indices) {
    soup.indices.push_back(soup.vertices.size());
    soup.vertices.push_back(mesh.vertices[index]);
  }
  return soup;
}

MeshDef MeshOf(const HeightFieldDef& field) {
  MeshDef mesh = {.materials = field.materials, .triangle_materials = field.triangle_materials};
  const uint32_t side = field.columns;
  for (uint32_t row = 0; row < field.rows; ++row) {
    for (uint32_t column = 0; column < side; ++column) {
      const uint32_t i = row * side + column;
      mesh.vertices.push_back({static_cast<float>(column) * field.spacing_x, field.heights[i],
                               static_cast<float>(row) * field.spacing_z});
      if (column + 1 == side || row + 1 == field.rows) continue;
      mesh.indices.insert(mesh.indices.end(), {i, i + side, i + 1, i + 1, i + side, i + side + 1});
    }
  }
  for (const size_t cell : field.holes) std::fill_n(&mesh.indices[6 * cell], 6, 0);
  return mesh;
}

HeightFieldDef Dice::Field(uint32_t columns, uint32_t rows, float roughness) {
  HeightFieldDef field = {columns, rows, 0.5F, 0.7F};
  for (uint32_t i = 0; i < columns * rows; ++i) field.heights.push_back(Between(0, roughness));
  for (uint32_t cell = 0; cell < (columns - 1) * (rows - 1); ++cell) {
    if (Between(0, 1) < 0.1F) field.holes.push_back(cell);
  }
  return field;
}

float Dice::Between(float low, float high) {
  return low + (high - low) * static_cast<float>(bits_() >> 8) / (1 << 24);
}

Vec3 Dice::InCube(float half) {
  return {Between(-half, half), Between(-half, half), Between(-half, half)};
}

Vec3 Dice::Direction() {
  Vec3 v;
  while (Length(v) > 1 || Length(v) < 0.1F) v = InCube(1);
  return Normalized(v);
}

Quat Dice::Rotation() {
  const Vec3 v = InCube(1);
  return Normalized(Quat{v.x, v.y, v.z, Between(-1, 1)});
}

std::vector<Vec3> Dice::OnSphere(int count, float radius) {
  std::vector<Vec3> points(count);
  for (Vec3& point : points) point = radius * Direction();
  return points;
}

const Geometry* Dice::Convex(ShapeKind kind, float size) {
  const Vec3 half = size * (Splat(0.6F) + InCube(0.4F));
  if (kind == ShapeKind::kSphere) return Make(SphereDef{half.x});
  if (kind == ShapeKind::kCapsule) return Make(CapsuleDef{0.6F * half.x, half.y});
  if (kind == ShapeKind::kBox) return Make(BoxDef{half});
  std::vector<Vec3> points = OnSphere(12, 1.3F);
  for (Vec3& point : points) point = Scale(point, half) + Vec3{0.1F * size, 0, 0};
  return Make(ConvexHullDef{points});
}

Collision CollideOnce(const PlacedShape& a, const PlacedShape& b, const Vec3& travel) {
  CollideCache cache;
  Collision collision;
  Collide({a, b, travel, kMargin}, cache, collision);
  return collision;
}

PlacedShape Moved(PlacedShape shape, const Vec3& by) {
  shape.position += by;
  return shape;
}

float Extent(const PlacedShape& shape, const Vec3& direction) {
  return static_cast<float>(Shadow(WireframeOf(shape), Widen(direction)).second) +
         shape.geometry->rounding;
}

float TrueSeparation(const PlacedShape& a, const PlacedShape& b, Vec3* normal) {
  return Separation(WireframeOf(a), WireframeOf(b), normal);
}

float DistanceToPoint(const PlacedShape& shape, const Vec3& point) {
  return Separation(WireframeOf(shape), {.vertices = {Widen(point)}}, nullptr);
}

float TrueSeparation(const MeshDef& mesh, const PlacedShape& b) {
  const Wireframe body = WireframeOf(b);
  float least = kInfinity;
  for (size_t i = 0; i < mesh.indices.size(); i += 3) {
    const auto at = [&](int corner) { return mesh.vertices[mesh.indices[i + corner]]; };
    const float span = Length(at(1) - at(0)) + Length(at(2) - at(0));
    if (Length(at(0) - b.position) - span - 2 * b.geometry->outer_radius > Max(least, 0)) continue;
    const TrianglePolytope triangle({at(0), at(1), at(2)},
                                    Normalized(Cross(at(1) - at(0), at(2) - at(0))));
    least = Min(least, Separation(WireframeOf(triangle.view(), {}, {}, 0), body, nullptr));
  }
  return least;
}

float LeastSeparation(const Collision& collision, const Vec3& travel, float time) {
  float least = kInfinity;
  for (const LocalManifold& manifold : ManifoldsOf(collision)) {
    for (const float separation : std::span(manifold.separations).first(manifold.count)) {
      least = Min(least, separation + (time - manifold.time) * Dot(manifold.normal, travel));
    }
  }
  return least;
}

}  // namespace taut::fixtures

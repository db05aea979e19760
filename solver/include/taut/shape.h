#ifndef TAUT_SHAPE_H_
#define TAUT_SHAPE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "taut/fields.h"
#include "taut/limits.h"
#include "taut/types.h"

namespace taut {

struct SphereDef {
  float radius = 0;

  static constexpr const char* kName = "sphere";
  static constexpr void ListFields(auto& field) { field("radius", &SphereDef::radius); }
};

struct BoxDef {
  Vec3 half_extents;

  static constexpr const char* kName = "box";
  static constexpr void ListFields(auto& field) { field("half_extents", &BoxDef::half_extents); }
};

// Runs along the local Y axis. `half_height` is half the length of the cylinder, and may be 0.
struct CapsuleDef {
  float radius = 0;
  float half_height = 0;

  static constexpr const char* kName = "capsule";
  static constexpr void ListFields(auto& field) {
    field("radius", &CapsuleDef::radius);
    field("half_height", &CapsuleDef::half_height);
  }
};

// The smallest convex solid that holds the points.
struct ConvexHullDef {
  std::vector<Vec3> points;

  static constexpr const char* kName = "convex_hull";
  static constexpr void ListFields(auto& field) { field("points", &ConvexHullDef::points); }
};

// Runs along the local Y axis, with flat ends.
struct CylinderDef {
  float radius = 0;
  float half_height = 0;

  static constexpr const char* kName = "cylinder";
  static constexpr void ListFields(auto& field) {
    field("radius", &CylinderDef::radius);
    field("half_height", &CylinderDef::half_height);
  }
};

// Runs along the local Y axis, with flat ends. One radius may be 0, for a cone. It is a hull of 64
// sides.
struct TaperedCylinderDef {
  float top_radius = 0, bottom_radius = 0;
  float half_height = 0;

  static constexpr const char* kName = "tapered_cylinder";
  static constexpr void ListFields(auto& field) {
    using T = TaperedCylinderDef;
    field("top_radius", &T::top_radius);
    field("bottom_radius", &T::bottom_radius);
    field("half_height", &T::half_height);
  }
};

// What lies between two spheres, `half_height` above and below the origin. It is a hull of 18
// sides.
struct TaperedCapsuleDef {
  float top_radius = 0, bottom_radius = 0;
  float half_height = 0;

  static constexpr const char* kName = "tapered_capsule";
  static constexpr void ListFields(auto& field) {
    using T = TaperedCapsuleDef;
    field("top_radius", &T::top_radius);
    field("bottom_radius", &T::bottom_radius);
    field("half_height", &T::half_height);
  }
};

// The solid below y = 0, as far as `half_extent` along each axis.
struct PlaneDef {
  float half_extent = 1000;

  static constexpr const char* kName = "plane";
  static constexpr void ListFields(auto& field) { field("half_extent", &PlaneDef::half_extent); }
};

// The surface of a triangle or a child. What is left out is the body's.
struct Material {
  std::optional<uint32_t> id;  // the user's own, which hits and contacts carry
  std::optional<float> friction;
  std::optional<float> restitution;

  static constexpr void ListFields(auto& field) {
    using T = Material;
    field("id", &T::id);
    field("friction", &T::friction);
    field("restitution", &T::restitution);
  }
};

// For static and kinematic bodies. Three indices make a triangle, which collides on the side from
// which it is wound counter-clockwise.
struct MeshDef {
  std::vector<Vec3> vertices;
  std::vector<uint32_t> indices;
  std::vector<Material> materials;
  // A place in `materials` for each triangle. If this is empty, all have the first, if any.
  std::vector<uint32_t> triangle_materials;

  static constexpr void ListFields(auto& field) {
    using T = MeshDef;
    field("vertices", &T::vertices);
    field("indices", &T::indices);
    field("materials", &T::materials);
    field("triangle_materials", &T::triangle_materials);
  }
};

// For static and kinematic bodies; it collides from above. Sample (column, row) lies at
// (column * spacing_x, heights[row * columns + column], row * spacing_z). The cell that it begins
// has the number c = row * (columns - 1) + column, and is cut from (column + 1, row) to
// (column, row + 1) into triangles 2c, which has the sample, and 2c + 1.
struct HeightFieldDef {
  uint32_t columns = 0, rows = 0;
  float spacing_x = 1, spacing_z = 1;
  std::vector<float> heights;
  std::vector<uint32_t> holes;  // cells without triangles
  std::vector<Material> materials;
  std::vector<uint32_t> triangle_materials;  // as in a mesh

  static constexpr void ListFields(auto& field) {
    using T = HeightFieldDef;
    field("columns", &T::columns);
    field("rows", &T::rows);
    field("spacing_x", &T::spacing_x);
    field("spacing_z", &T::spacing_z);
    field("heights", &T::heights);
    field("holes", &T::holes);
    field("materials", &T::materials);
    field("triangle_materials", &T::triangle_materials);
  }
};

// New heights for a rectangle of a height field's samples, from (column, row) on.
struct HeightPatch {
  uint32_t column = 0, row = 0;
  uint32_t columns = 0;
  std::vector<float> heights;  // row after row

  static constexpr void ListFields(auto& field) {
    using T = HeightPatch;
    field("column", &T::column);
    field("row", &T::row);
    field("columns", &T::columns);
    field("heights", &T::heights, {.max_items = limits::kMaxPatchedSamples});
  }
};

// Later ones lie over earlier ones.
struct HeightPatches {
  std::vector<HeightPatch> patches;

  static constexpr void ListFields(auto& field) {
    field("patches", &HeightPatches::patches, {.max_items = limits::kMaxHeightPatches});
  }
};

using ConvexDef = std::variant<SphereDef, BoxDef, CapsuleDef, ConvexHullDef, CylinderDef,
                               TaperedCylinderDef, TaperedCapsuleDef, PlaneDef>;

struct CompoundChild {
  ConvexDef shape;  // errors name its members without this prefix
  Vec3 position;
  Quat rotation;
  Material material;
  float relative_density = 1;  // a factor on the body's density

  static constexpr void ListFields(auto& field) {
    using T = CompoundChild;
    field("shape", &T::shape, {.flattened = true});
    field("position", &T::position);
    field("rotation", &T::rotation);
    field("material", &T::material, {.omit_if_empty = true});
    field("relative_density", &T::relative_density);
  }
};

// Children may overlap; each then counts whole towards the mass.
struct CompoundDef {
  std::vector<CompoundChild> children;

  static constexpr void ListFields(auto& field) { field("children", &CompoundDef::children); }
};

using ShapeDef =
    std::variant<SphereDef, BoxDef, CapsuleDef, ConvexHullDef, MeshDef, CylinderDef, HeightFieldDef,
                 CompoundDef, TaperedCylinderDef, TaperedCapsuleDef, PlaneDef>;

struct Geometry;

// Immutable, so any number of bodies, worlds and threads can share one.
class Shape {
 public:
  // Errors name the field from the kind down: "sphere.radius", "convex_hull.points[3].x".
  static absl::StatusOr<std::shared_ptr<const Shape>> Create(ShapeDef def);

  Shape(const Shape&) = delete;
  Shape& operator=(const Shape&) = delete;
  ~Shape();

  const ShapeDef& def() const { return def_; }
  uint64_t content_hash() const { return content_hash_; }
  // Of a mesh: those without area, which were left out. The others keep their numbers.
  uint32_t dropped_triangles() const;
  // Internal: it may change in any release.
  const Geometry& geometry() const { return *geometry_; }

 private:
  friend class DerivedShapes;
  Shape(ShapeDef def, std::unique_ptr<const Geometry> geometry);

  ShapeDef def_;
  std::unique_ptr<const Geometry> geometry_;
  uint64_t content_hash_;
};

}  // namespace taut

#endif  // TAUT_SHAPE_H_

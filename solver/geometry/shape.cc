#include "taut/shape.h"

#include <utility>

#include "solver/geometry/compound.h"
#include "solver/geometry/convex_shapes.h"
#include "solver/geometry/surface_shapes.h"
#include "solver/geometry/triangle_mesh.h"
#include "taut/embed/checks.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/hash.h"

namespace taut {
namespace {

template <typename Value>
void AddList(const std::vector<Value>& values, Hasher& hasher) {
  hasher.Add(values.size());
  for (const Value& value : values) hasher.Add(value);
}

void AddMaterial(const Material& material, Hasher& hasher) {
  hasher.Add(material.id, material.friction, material.restitution);
}

template <typename SurfaceDef>
void AddMaterials(const SurfaceDef& def, Hasher& hasher) {
  if (def.materials.empty()) return;
  hasher.Add(def.materials.size());
  for (const Material& material : def.materials) AddMaterial(material, hasher);
  AddList(def.triangle_materials, hasher);
}

void AddFields(const SphereDef& def, Hasher& hasher) { hasher.Add(def.radius); }
void AddFields(const CapsuleDef& def, Hasher& hasher) { hasher.Add(def.radius, def.half_height); }
void AddFields(const CylinderDef& def, Hasher& hasher) { hasher.Add(def.radius, def.half_height); }
void AddFields(const BoxDef& def, Hasher& hasher) { hasher.Add(def.half_extents); }
void AddFields(const ConvexHullDef& def, Hasher& hasher) { AddList(def.points, hasher); }
void AddFields(const MeshDef& def, Hasher& hasher) {
  AddList(def.vertices, hasher);
  AddList(def.indices, hasher);
  AddMaterials(def, hasher);
}
void AddFields(const HeightFieldDef& def, Hasher& hasher) {
  hasher.Add(def.columns, def.rows, def.spacing_x, def.spacing_z);
  AddList(def.heights, hasher);
  AddList(def.holes, hasher);
  AddMaterials(def, hasher);
}
void AddFields(const CompoundDef& def, Hasher& hasher) {
  hasher.Add(def.children.size());
  for (const CompoundChild& child : def.children) {
    hasher.Add(child.shape.index(), child.position, child.rotation, child.relative_density);
    std::visit([&](const auto& fields) { AddFields(fields, hasher); }, child.shape);
    AddMaterial(child.material, hasher);
  }
}

uint64_t ContentHash(const ShapeDef& def) {
  Hasher hasher(def.index());
  std::visit([&](const auto& fields) { AddFields(fields, hasher); }, def);
  return hasher.value();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Shape>> Shape::Create(ShapeDef def) {
  const StandardFloatEnvironment environment;
  auto geometry = std::make_unique<Geometry>();
  TAUT_RETURN_IF_ERROR(
      std::visit([&](const auto& fields) { return BuildGeometry(fields, *geometry); }, def));
  // The geometry may point into the lists of the definition, which a move leaves where they are.
  return std::shared_ptr<const Shape>(new Shape(std::move(def), std::move(geometry)));
}

Shape::Shape(ShapeDef def, std::unique_ptr<const Geometry> geometry)
    : def_(std::move(def)), geometry_(std::move(geometry)), content_hash_(ContentHash(def_)) {}

Shape::~Shape() = default;

uint32_t Shape::dropped_triangles() const {
  const auto* mesh = std::get_if<MeshDef>(&def_);
  return mesh == nullptr ? 0 : mesh->indices.size() / 3 - geometry_->mesh->triangles.size();
}

}  // namespace taut

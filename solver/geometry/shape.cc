#include "taut/shape.h"

#include <utility>

#include "solver/geometry/compound.h"
#include "solver/geometry/convex_shapes.h"
#include "solver/geometry/hull_shapes.h"
#include "solver/geometry/surface_shapes.h"
#include "solver/geometry/triangle_mesh.h"
#include "taut/embed/checks.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/hash.h"

namespace taut {
namespace {

template <typename Def>
void AddKind(const Def& def, Hasher& hasher) {
  if constexpr (requires { def.materials; }) {
    hasher.AddFields(def, &Def::materials, &Def::triangle_materials);
    if (!def.materials.empty()) hasher.Add(def.materials, def.triangle_materials);
  } else {
    hasher.Add(def);
  }
}

void AddKind(const CompoundDef& def, Hasher& hasher) {
  hasher.AddFields(def, &CompoundDef::children).Add(def.children.size());
  for (const CompoundChild& child : def.children) {
    hasher.Add(child.shape.index())
        .AddFields(child, &CompoundChild::shape, &CompoundChild::material);
    std::visit([&](const auto& kind) { hasher.Add(kind); }, child.shape);
    hasher.Add(child.material);
  }
}

uint64_t ContentHash(const ShapeDef& def) {
  Hasher hasher(def.index());
  std::visit([&](const auto& kind) { AddKind(kind, hasher); }, def);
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

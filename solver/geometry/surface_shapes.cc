#include "solver/geometry/surface_shapes.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "solver/geometry/height_field.h"
#include "solver/geometry/shape_checks.h"
#include "solver/geometry/triangle_mesh.h"
#include "taut/embed/checks.h"
#include "taut/limits.h"

namespace taut {
namespace {

absl::Status CheckPlaces(absl::string_view field, std::span<const uint32_t> places, size_t count,
                         absl::string_view things) {
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] < count) continue;
    return FieldError(
        absl::StrCat(field, "[", i, "]"),
        absl::StrCat("must be below the number of ", things, ", ", count, ", but is ", places[i]));
  }
  return absl::OkStatus();
}

absl::Status SetMaterials(std::span<const Material> materials, std::span<const uint32_t> places,
                          size_t triangles, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(CheckCount("materials", materials.size(), 0, limits::kMaxMaterials));
  for (size_t i = 0; i < materials.size(); ++i) {
    TAUT_RETURN_IF_ERROR(Within(absl::StrCat("materials[", i, "]"), CheckMaterial(materials[i])));
  }
  if (!places.empty() && places.size() != triangles) {
    return FieldError("triangle_materials",
                      absl::StrCat("must be empty or number one for each triangle, ", triangles,
                                   ", but number ", places.size()));
  }
  TAUT_RETURN_IF_ERROR(CheckPlaces("triangle_materials", places, materials.size(), "materials"));
  if (!materials.empty()) geometry.materials = materials.data();
  if (!places.empty()) geometry.triangle_materials = places.data();
  return absl::OkStatus();
}

absl::Status BuildMesh(const MeshDef& def, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(CheckCount("vertices", def.vertices.size(), 3, limits::kMaxMeshVertices));
  TAUT_RETURN_IF_ERROR(CheckPoints("vertices", def.vertices));
  TAUT_RETURN_IF_ERROR(CheckCount("indices", def.indices.size(), 3, 3 * limits::kMaxMeshTriangles));
  if (def.indices.size() % 3 != 0) {
    return FieldError("indices",
                      absl::StrCat("must come in threes, but number ", def.indices.size()));
  }
  TAUT_RETURN_IF_ERROR(CheckPlaces("indices", def.indices, def.vertices.size(), "vertices"));
  TAUT_RETURN_IF_ERROR(
      SetMaterials(def.materials, def.triangle_materials, def.indices.size() / 3, geometry));
  geometry.kind = ShapeKind::kMesh;
  geometry.mesh = std::make_shared<const TriangleMesh>(BuildTriangleMesh(def));
  if (geometry.mesh->triangles.empty()) {
    return FieldError("indices", "must make at least one triangle that has an area");
  }
  geometry.bounds = geometry.mesh->bounds;
  geometry.outer_radius = FurthestFrom({}, Polytope{.vertices = geometry.mesh->vertices});
  return absl::OkStatus();
}

absl::Status CheckSpacing(absl::string_view field, float spacing, uint32_t samples) {
  return CheckRange(field, spacing, limits::kMinLength,
                    limits::kMaxLength / static_cast<float>(samples - 1));
}

absl::Status CheckGrid(const HeightFieldDef& def) {
  TAUT_RETURN_IF_ERROR(CheckCount("columns", def.columns, 2, HeightField::kMaxSide));
  TAUT_RETURN_IF_ERROR(CheckCount("rows", def.rows, 2, HeightField::kMaxSide));
  const size_t samples = size_t{def.columns} * def.rows;
  if (samples > limits::kMaxHeightFieldSamples) {
    return FieldError("rows", absl::StrCat("must make at most ", limits::kMaxHeightFieldSamples,
                                           " samples with the columns, but make ", samples));
  }
  TAUT_RETURN_IF_ERROR(CheckSpacing("spacing_x", def.spacing_x, def.columns));
  TAUT_RETURN_IF_ERROR(CheckSpacing("spacing_z", def.spacing_z, def.rows));
  if (def.heights.size() != samples) {
    return FieldError("heights", absl::StrCat("must number columns times rows, ", samples,
                                              ", but number ", def.heights.size()));
  }
  for (size_t i = 0; i < samples; ++i) {
    if (std::fabs(def.heights[i]) <= limits::kMaxLength) continue;
    return CheckRange(absl::StrCat("heights[", i, "]"), def.heights[i], -limits::kMaxLength,
                      limits::kMaxLength);
  }
  return absl::OkStatus();
}

absl::Status BuildHeightField(const HeightFieldDef& def, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(CheckGrid(def));
  const size_t cells = size_t{def.columns - 1} * (def.rows - 1);
  TAUT_RETURN_IF_ERROR(CheckCount("holes", def.holes.size(), 0, cells));
  TAUT_RETURN_IF_ERROR(CheckPlaces("holes", def.holes, cells, "cells"));
  TAUT_RETURN_IF_ERROR(SetMaterials(def.materials, def.triangle_materials, 2 * cells, geometry));
  geometry.kind = ShapeKind::kHeightField;
  geometry.height_field = std::make_shared<const HeightField>(def);
  geometry.bounds = geometry.height_field->bounds();
  if (geometry.bounds.min.y > geometry.bounds.max.y) {
    return FieldError("holes", "must leave at least one cell");
  }
  geometry.outer_radius = Length(Max(Abs(geometry.bounds.min), Abs(geometry.bounds.max)));
  return absl::OkStatus();
}

}  // namespace

absl::Status BuildGeometry(const MeshDef& def, Geometry& geometry) {
  return Within("mesh", BuildMesh(def, geometry));
}

absl::Status BuildGeometry(const HeightFieldDef& def, Geometry& geometry) {
  return Within("height_field", BuildHeightField(def, geometry));
}

}  // namespace taut

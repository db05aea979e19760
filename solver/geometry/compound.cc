#include "solver/geometry/compound.h"

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "solver/geometry/convex_shapes.h"
#include "solver/geometry/shape_checks.h"
#include "solver/geometry/wide_vec.h"
#include "taut/embed/checks.h"

namespace taut {
namespace {

constexpr float kMinRelativeDensity = 1e-6F, kMaxRelativeDensity = 1e6F;

absl::Status BuildChild(const CompoundChild& def, Compound::Child& child) {
  TAUT_RETURN_IF_ERROR(std::visit(
      [&](const auto& shape) { return BuildGeometry(shape, child.geometry); }, def.shape));
  TAUT_RETURN_IF_ERROR(CheckComponents("position", def.position, limits::kMaxLength));
  TAUT_RETURN_IF_ERROR(CheckRotation("rotation", def.rotation));
  TAUT_RETURN_IF_ERROR(Within("material", CheckMaterial(def.material)));
  TAUT_RETURN_IF_ERROR(CheckRange("relative_density", def.relative_density, kMinRelativeDensity,
                                  kMaxRelativeDensity));
  child.position = def.position;
  child.rotation = Normalized(def.rotation);
  const Aabb bounds = RotatedBounds(child.geometry, child.rotation);
  child.bounds = {bounds.min + child.position, bounds.max + child.position};
  child.material = def.material;
  return absl::OkStatus();
}

WideVec CentroidOf(const Compound::Child& child) {
  return Widen(child.position) + Widen(Rotate(child.rotation, child.geometry.centroid));
}

// Each child adds R I R^T and, by the parallel axis theorem, |d|^2 - d d^T.
void SetMass(const CompoundDef& def, const Compound& compound, Geometry& geometry) {
  const auto weight = [&](size_t i) {
    return double{def.children[i].relative_density} * compound.children[i].geometry.volume;
  };
  double total = 0;
  WideVec moment = {};
  for (size_t i = 0; i < compound.children.size(); ++i) {
    total += weight(i);
    moment = moment + weight(i) * CentroidOf(compound.children[i]);
  }
  const WideVec centroid = (1 / total) * moment;
  constexpr std::array<Vec3, 3> kAxes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  std::array<WideVec, 3> columns = {};
  for (size_t i = 0; i < compound.children.size(); ++i) {
    const Compound::Child& child = compound.children[i];
    const WideVec d = CentroidOf(child) - centroid;
    for (int k = 0; k < 3; ++k) {
      const Vec3 own =
          Rotate(child.rotation, child.geometry.unit_inertia * Unrotate(child.rotation, kAxes[k]));
      columns[k] =
          columns[k] + (weight(i) / total) * (Widen(own) + Cross(d, Cross(Widen(kAxes[k]), d)));
    }
  }
  const Vec3 x = Narrow(columns[0]);
  const Vec3 y = Narrow(columns[1]);
  geometry.volume = static_cast<float>(total);
  geometry.centroid = Narrow(centroid);
  geometry.unit_inertia = {x.x, y.y, Narrow(columns[2]).z, x.y, x.z, y.z};
}

void SetExtent(const Compound& compound, Geometry& geometry) {
  geometry.inner_radius = kInfinity;
  for (const Compound::Child& child : compound.children) {
    const Vec3 center = Unrotate(child.rotation, geometry.centroid - child.position);
    geometry.inner_radius = Min(geometry.inner_radius, child.geometry.inner_radius);
    geometry.outer_radius = Max(
        geometry.outer_radius, FurthestFrom(center, child.geometry.core) + child.geometry.rounding);
    geometry.bounds = Union(geometry.bounds, child.bounds);
  }
}

}  // namespace

absl::Status BuildGeometry(const CompoundDef& def, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(
      CheckCount("compound.children", def.children.size(), 1, limits::kMaxCompoundChildren));
  auto compound = std::make_shared<Compound>();
  compound->children.resize(def.children.size());
  std::vector<Aabb> boxes;
  for (size_t i = 0; i < def.children.size(); ++i) {
    const absl::Status status = BuildChild(def.children[i], compound->children[i]);
    if (!status.ok()) return Within(absl::StrCat("compound.children[", i, "]"), status);
    boxes.push_back(compound->children[i].bounds);
  }
  compound->tree = MeshTree(boxes, compound->parts);
  geometry.kind = ShapeKind::kCompound;
  SetMass(def, *compound, geometry);
  SetExtent(*compound, geometry);
  geometry.compound = std::move(compound);
  return absl::OkStatus();
}

}  // namespace taut

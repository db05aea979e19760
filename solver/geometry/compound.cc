#include "solver/geometry/compound.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "solver/geometry/convex_shapes.h"
#include "solver/geometry/hull_shapes.h"
#include "solver/geometry/shape_checks.h"
#include "solver/geometry/wide_vec.h"
#include "taut/embed/checks.h"

namespace taut {
namespace {

constexpr float kMinRelativeDensity = 1e-6F, kMaxRelativeDensity = 1e6F;

// The normal of a face that is most nearly `wanted`, of those at about right angles to `across`.
Vec3 NormalNearest(const Polytope& hull, const Vec3& wanted, const Vec3& across) {
  Vec3 best = -wanted;
  for (const PolytopeFace& face : hull.faces) {
    if (std::fabs(Dot(face.normal, across)) < 0.5F && Dot(face.normal, wanted) >= Dot(best, wanted))
      best = face.normal;
  }
  return best;
}

// Modelling tools export boxes as hulls. Boxes need no search, nor the cache that children lack.
void RecognizeBox(Compound::Child& child) {
  constexpr float kTolerance = 1e-5F;  // of the size, as for a hull's own faces
  const Geometry& hull = child.geometry;
  if (hull.kind != ShapeKind::kHull || hull.core.vertices.size() != 8 ||
      hull.core.faces.size() != 6)
    return;
  const Vec3 x = NormalNearest(hull.core, {1, 0, 0}, {});
  const Vec3 y = NormalNearest(hull.core, {0, 1, 0}, x);
  const Vec3 z = Cross(x, y);
  // These axes are within a quarter turn of the hull's, so the last term is not small.
  const Quat rotation = Normalized(Quat{y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z});
  const auto corner = [&](const Vec3& v) { return Abs(Unrotate(rotation, v - hull.centroid)); };
  const Vec3 half = corner(hull.core.vertices[0]);
  for (const Vec3& vertex : hull.core.vertices) {
    if (!(Length(corner(vertex) - half) <= kTolerance * hull.outer_radius)) return;
  }
  Geometry box;
  if (!BuildGeometry(BoxDef{half}, box).ok()) return;
  child.position += Rotate(child.rotation, hull.centroid);
  child.rotation = Normalized(child.rotation * rotation);
  child.geometry = std::move(box);
}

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
  RecognizeBox(child);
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

void SetBoxes(Compound& compound) {
  const size_t count = compound.children.size();
  compound.boxes.resize((count + 3) / 4);
  for (size_t i = 0; i < 4 * compound.boxes.size(); ++i) {
    const Compound::Child& child = compound.children[std::min(i, count - 1)];
    SetLane(compound.boxes[i / 4].center, i % 4, Center(child.bounds));
    SetLane(compound.boxes[i / 4].half, i % 4, 0.5F * Size(child.bounds));
    compound.fills_boxes &= child.geometry.kind == ShapeKind::kBox && child.rotation == Quat{};
  }
}

}  // namespace

absl::Status BuildGeometry(const CompoundDef& def, Geometry& geometry) {
  TAUT_RETURN_IF_ERROR(
      CheckCount("compound.children", def.children.size(), 1, limits::kMaxCompoundChildren));
  auto compound = std::make_shared<Compound>();
  compound->children.resize(def.children.size());
  std::vector<MeshTree::Item> items;
  for (size_t i = 0; i < def.children.size(); ++i) {
    const absl::Status status = BuildChild(def.children[i], compound->children[i]);
    if (!status.ok()) return Within(absl::StrCat("compound.children[", i, "]"), status);
    items.emplace_back(compound->children[i].bounds, i);
  }
  compound->tree = MeshTree(std::move(items), compound->parts);
  SetBoxes(*compound);
  geometry.kind = ShapeKind::kCompound;
  SetMass(def, *compound, geometry);
  SetExtent(*compound, geometry);
  geometry.compound = std::move(compound);
  return absl::OkStatus();
}

}  // namespace taut

#include "solver/geometry/derived_shapes.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "solver/geometry/height_field.h"
#include "solver/geometry/shape_checks.h"
#include "taut/embed/checks.h"
#include "taut/embed/hash.h"
#include "taut/embed/rotation.h"
#include "taut/limits.h"

namespace taut {
namespace {

constexpr float kMinScale = 1e-6F, kMaxScale = 1e6F;

absl::Status CheckRound(bool is_round) {
  return is_round ? absl::OkStatus() : FieldError("scale", "must keep a round shape round");
}

absl::Status CheckTriangles(size_t count) {
  if (count <= limits::kMaxScaledTriangles) return absl::OkStatus();
  return FieldError("scale", absl::StrCat("needs a shape of at most ", limits::kMaxScaledTriangles,
                                          " triangles; scale a larger one's own numbers"));
}

absl::Status Stretch(SphereDef& def, const Vec3& scale) {
  def.radius *= scale.x;
  return CheckRound(scale.x == scale.y && scale.x == scale.z);
}

absl::Status Stretch(BoxDef& def, const Vec3& scale) {
  def.half_extents = Scale(def.half_extents, scale);
  return absl::OkStatus();
}

// A capsule's ends stay half spheres.
template <typename Def>
requires requires(Def def) { def.half_height; }
absl::Status Stretch(Def& def, const Vec3& scale) {
  if constexpr (requires { def.radius; }) {
    def.radius *= scale.x;
  } else {
    def.top_radius *= scale.x;
    def.bottom_radius *= scale.x;
  }
  def.half_height *= scale.y;
  return CheckRound(scale.x == scale.z);
}

absl::Status Stretch(PlaneDef& def, const Vec3& scale) {
  def.half_extent *= Max(scale.x, scale.z);
  return absl::OkStatus();
}

absl::Status Stretch(ConvexHullDef& def, const Vec3& scale) {
  for (Vec3& point : def.points) point = Scale(point, scale);
  return absl::OkStatus();
}

absl::Status Stretch(MeshDef& def, const Vec3& scale) {
  for (Vec3& vertex : def.vertices) vertex = Scale(vertex, scale);
  return absl::OkStatus();
}

absl::Status Stretch(HeightFieldDef& def, const Vec3& scale) {
  def.spacing_x *= scale.x;
  def.spacing_z *= scale.z;
  for (float& height : def.heights) height *= scale.y;
  return absl::OkStatus();
}

// A box that is stretched along other axes than its own is sheared, so it becomes a hull.
absl::Status Stretch(CompoundChild& child, const Vec3& scale) {
  constexpr float kRounding = 1e-5F;
  child.position = Scale(child.position, scale);
  const Mat3 axes = ToMatrix(Normalized(child.rotation));
  bool sheared = false;
  const auto along = [&](const Vec3& axis) {
    const Vec3 stretched = Scale(axis, scale);
    sheared |= Length(Cross(stretched, axis)) > kRounding * Length(stretched);
    return Component(scale, LargestAxis(Abs(axis)));
  };
  const Vec3 own = {along(axes.x), along(axes.y), along(axes.z)};
  if (!sheared) return std::visit([&](auto& def) { return Stretch(def, own); }, child.shape);

  if (const auto* box = std::get_if<BoxDef>(&child.shape)) {
    ConvexHullDef corners;
    for (const float x : {-1.0F, 1.0F}) {
      for (const float y : {-1.0F, 1.0F}) {
        for (const float z : {-1.0F, 1.0F})
          corners.points.push_back(Scale(box->half_extents, {x, y, z}));
      }
    }
    child.shape = std::move(corners);
  }
  auto* hull = std::get_if<ConvexHullDef>(&child.shape);
  if (hull == nullptr) return CheckRound(false);
  for (Vec3& point : hull->points) point = Rotate(axes, point);
  child.rotation = {};
  return Stretch(*hull, scale);
}

absl::Status Stretch(CompoundDef& def, const Vec3& scale) {
  for (CompoundChild& child : def.children) TAUT_RETURN_IF_ERROR(Stretch(child, scale));
  return absl::OkStatus();
}

absl::StatusOr<ShapeDef> Select(const ShapeDef& def, std::span<const uint32_t> children) {
  if (const auto* mesh = std::get_if<MeshDef>(&def); mesh != nullptr && children.empty())
    TAUT_RETURN_IF_ERROR(CheckTriangles(std::max(mesh->indices.size(), mesh->vertices.size()) / 3));
  if (const auto* field = std::get_if<HeightFieldDef>(&def); field != nullptr && children.empty())
    TAUT_RETURN_IF_ERROR(CheckTriangles(size_t{2} * (field->columns - 1) * (field->rows - 1)));
  if (children.empty()) return def;
  const auto* compound = std::get_if<CompoundDef>(&def);
  if (compound == nullptr) return FieldError("children", "needs a compound");
  CompoundDef chosen;
  for (size_t i = 0; i < children.size(); ++i) {
    if (children[i] >= compound->children.size() || (i > 0 && children[i] <= children[i - 1])) {
      return FieldError(absl::StrCat("children[", i, "]"),
                        absl::StrCat("must ascend, and be below ", compound->children.size()));
    }
    chosen.children.push_back(compound->children[children[i]]);
  }
  return ShapeDef(std::move(chosen));
}

absl::Status CheckScale(const Vec3& scale) {
  TAUT_RETURN_IF_ERROR(CheckRange("scale.x", scale.x, kMinScale, kMaxScale));
  TAUT_RETURN_IF_ERROR(CheckRange("scale.y", scale.y, kMinScale, kMaxScale));
  return CheckRange("scale.z", scale.z, kMinScale, kMaxScale);
}

absl::StatusOr<std::shared_ptr<const Shape>> Scaled(const Shape& shape, const BodyProperties& p) {
  TAUT_RETURN_IF_ERROR(CheckScale(p.scale));
  absl::StatusOr<ShapeDef> def = Select(shape.def(), p.children);
  TAUT_RETURN_IF_ERROR(def.status());
  TAUT_RETURN_IF_ERROR(std::visit([&](auto& kind) { return Stretch(kind, p.scale); }, *def));
  absl::StatusOr<std::shared_ptr<const Shape>> scaled = Shape::Create(*std::move(def));
  if (scaled.ok()) return scaled;
  return FieldError("scale",
                    absl::StrCat("gives no valid shape (", scaled.status().message(), ")"));
}

absl::Status CheckPatches(const Shape& shape, const BodyProperties& p) {
  const auto* field = std::get_if<HeightFieldDef>(&shape.def());
  if (field == nullptr || p.scale != Splat(1) || !p.children.empty())
    return FieldError("patched_heights", "needs a height field, and no `scale` or `children`");
  const std::vector<HeightPatch>& patches = p.patched_heights->patches;
  size_t samples = 0;
  for (size_t i = 0; i < patches.size(); ++i) {
    TAUT_RETURN_IF_ERROR(Within(absl::StrCat("patched_heights.patches[", i, "]"),
                                CheckHeightPatch(patches[i], *field)));
    samples += patches[i].heights.size();
  }
  TAUT_RETURN_IF_ERROR(
      CheckCount("patched_heights.patches", patches.size(), 0, limits::kMaxHeightPatches));
  if (samples <= limits::kMaxPatchedSamples) return absl::OkStatus();
  return FieldError(
      "patched_heights.patches",
      absl::StrCat("must have at most ", limits::kMaxPatchedSamples, " heights in all"));
}

}  // namespace

absl::Status CheckHeightPatch(const HeightPatch& patch, const HeightFieldDef& field) {
  TAUT_RETURN_IF_ERROR(CheckRange("column", patch.column, 0, field.columns - 1));
  TAUT_RETURN_IF_ERROR(CheckRange("row", patch.row, 0, field.rows - 1));
  TAUT_RETURN_IF_ERROR(CheckRange("columns", patch.columns, 1, field.columns - patch.column));
  const size_t most =
      std::min(size_t{patch.columns} * (field.rows - patch.row), limits::kMaxPatchedSamples);
  TAUT_RETURN_IF_ERROR(CheckCount("heights", patch.heights.size(), 1, most));
  if (patch.heights.size() % patch.columns != 0)
    return FieldError("heights", "must make whole rows");
  for (size_t i = 0; i < patch.heights.size(); ++i) {
    if (std::fabs(patch.heights[i]) <= limits::kMaxLength) continue;
    return CheckRange(absl::StrCat("heights[", i, "]"), patch.heights[i], -limits::kMaxLength,
                      limits::kMaxLength);
  }
  return absl::OkStatus();
}

std::weak_ptr<const Shape>& DerivedShapes::Entry(const Shape& shape, const BodyProperties& p) {
  if (shapes_.size() >= next_sweep_) {
    std::erase_if(shapes_, [](const auto& entry) { return entry.second.expired(); });
    next_sweep_ = 2 * shapes_.size() + 16;
  }
  return shapes_[Hasher(shape.content_hash()).Add(p.scale, p.children, p.patched_heights).value()];
}

// The rows that no patch touches, and the materials, stay those of `shape`, which it keeps alive.
std::shared_ptr<const Shape> DerivedShapes::Patched(const std::shared_ptr<const Shape>& shape,
                                                    const Shape& earlier,
                                                    std::span<const HeightPatch> patches) {
  auto geometry = std::make_unique<Geometry>(earlier.geometry());
  const auto field = std::make_shared<HeightField>(*geometry->height_field);
  for (const HeightPatch& patch : patches) field->Apply(patch);
  geometry->height_field = field;
  geometry->bounds = field->bounds();
  geometry->outer_radius = Length(Max(Abs(geometry->bounds.min), Abs(geometry->bounds.max)));
  const HeightFieldDef grid = {field->columns(), field->rows(), field->spacing_x(),
                               field->spacing_z()};
  struct Owner {
    std::shared_ptr<const Shape> base;
    std::unique_ptr<const Shape> patched;
  };
  std::unique_ptr<Shape> patched(new Shape(grid, std::move(geometry)));
  patched->content_hash_ = shape->content_hash();  // the patches are in the body's hash
  const auto owner = std::make_shared<Owner>(Owner{shape, std::move(patched)});
  return {owner, owner->patched.get()};
}

absl::StatusOr<std::shared_ptr<const Shape>> DerivedShapes::Find(
    const std::shared_ptr<const Shape>& shape, const BodyProperties& properties) {
  std::weak_ptr<const Shape>& known = Entry(*shape, properties);
  if (std::shared_ptr<const Shape> found = known.lock()) return found;
  if (properties.patched_heights) TAUT_RETURN_IF_ERROR(CheckPatches(*shape, properties));
  TAUT_ASSIGN_OR_RETURN(derived, properties.patched_heights
                                     ? Patched(shape, *shape, properties.patched_heights->patches)
                                     : Scaled(*shape, properties));
  known = derived;
  return derived;
}

std::shared_ptr<const Shape> DerivedShapes::FindPatched(const std::shared_ptr<const Shape>& shape,
                                                        const BodyProperties& properties,
                                                        const Shape& earlier,
                                                        const HeightPatch& latest) {
  std::shared_ptr<const Shape> patched = Patched(shape, earlier, {&latest, 1});
  Entry(*shape, properties) = patched;
  return patched;
}

}  // namespace taut

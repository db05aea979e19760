#include "server/simulation/codec/shapes.h"

#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "server/simulation/codec/decode.h"
#include "server/simulation/errors.h"

namespace taut::simulation {
namespace {

// These are messages of their own, and a hull's points take longer than a mesh's.
constexpr size_t kPointComplexity = 16, kMaterialComplexity = 16, kChildComplexity = 64;

size_t Complexity(const auto& /*primitive*/) { return 0; }
size_t Complexity(const ConvexHullDef& hull) { return kPointComplexity * hull.points.size(); }

size_t Complexity(const MeshDef& mesh) {
  return 3 * mesh.vertices.size() + mesh.indices.size() +
         kMaterialComplexity * mesh.materials.size() + mesh.triangle_materials.size();
}

size_t Complexity(const HeightFieldDef& field) {
  return field.heights.size() + field.holes.size() + kMaterialComplexity * field.materials.size() +
         field.triangle_materials.size();
}

size_t Complexity(const CompoundDef& compound) {
  size_t complexity = 0;
  for (const CompoundChild& child : compound.children) complexity += ComplexityOf(child);
  return complexity;
}

std::vector<Vec3> Points(Decoder& decoder, absl::string_view field,
                         const google::protobuf::RepeatedPtrField<v1::Vec3>& points) {
  return decoder.Each(field, points, [&](const v1::Vec3& point) {
    return Vec3{decoder.Number("x", point.x()), decoder.Number("y", point.y()),
                decoder.Number("z", point.z())};
  });
}

Material DecodeMaterial(Decoder& decoder, const v1::Material& material) {
  Material result;
  if (material.has_id()) result.id = material.id();
  if (material.has_friction()) result.friction = decoder.Number("friction", material.friction());
  if (material.has_restitution()) {
    result.restitution = decoder.Number("restitution", material.restitution());
  }
  return result;
}

template <typename Message, typename Def>
void DecodeMaterials(Decoder& decoder, absl::string_view field, const Message& message, Def& def) {
  def.materials = decoder.Each(field, message.materials(), [&](const v1::Material& material) {
    return DecodeMaterial(decoder, material);
  });
  def.triangle_materials.assign(message.triangle_materials().begin(),
                                message.triangle_materials().end());
}

// `Message` is a Shape or a CompoundChild, and `Def` its variant. `kinds` lists what it may be.
template <typename Def, typename Message>
Def DecodeConvex(Decoder& decoder, const Message& shape, absl::string_view kinds) {
  if (shape.has_sphere())
    return SphereDef{decoder.Number("sphere.radius", shape.sphere().radius())};
  if (shape.has_box())
    return BoxDef{decoder.Vector("box.half_extents", shape.box().half_extents())};
  if (shape.has_capsule()) {
    return CapsuleDef{decoder.Number("capsule.radius", shape.capsule().radius()),
                      decoder.Number("capsule.half_height", shape.capsule().half_height())};
  }
  if (shape.has_cylinder()) {
    return CylinderDef{decoder.Number("cylinder.radius", shape.cylinder().radius()),
                       decoder.Number("cylinder.half_height", shape.cylinder().half_height())};
  }
  if (shape.has_convex_hull()) {
    return ConvexHullDef{Points(decoder, "convex_hull.points", shape.convex_hull().points())};
  }
  decoder.Fail(FieldError("kind", absl::StrCat("needs one of ", kinds)));
  return {};
}

MeshDef DecodeMesh(Decoder& decoder, const v1::Mesh& mesh) {
  MeshDef def{Points(decoder, "mesh.vertices", mesh.vertices()),
              {mesh.indices().begin(), mesh.indices().end()}};
  const auto& packed = mesh.coordinates();
  if (!packed.empty() && !mesh.vertices().empty()) {
    decoder.Fail(FieldError("mesh.coordinates", "must be left out when vertices is given"));
  } else if (packed.size() % 3 != 0) {
    decoder.Fail(FieldError("mesh.coordinates",
                            absl::StrCat("must come in threes, but number ", packed.size())));
  } else {
    def.vertices.reserve(packed.size() / 3);
    for (int i = 0; i < packed.size(); i += 3) {
      def.vertices.push_back({packed[i], packed[i + 1], packed[i + 2]});
    }
  }
  DecodeMaterials(decoder, "mesh.materials", mesh, def);
  return def;
}

HeightFieldDef DecodeHeightField(Decoder& decoder, const v1::HeightField& field) {
  HeightFieldDef def{.columns = field.columns(),
                     .rows = field.rows(),
                     .heights = {field.heights().begin(), field.heights().end()},
                     .holes = {field.holes().begin(), field.holes().end()}};
  if (field.has_spacing_x()) {
    def.spacing_x = decoder.Number("height_field.spacing_x", field.spacing_x());
  }
  if (field.has_spacing_z()) {
    def.spacing_z = decoder.Number("height_field.spacing_z", field.spacing_z());
  }
  DecodeMaterials(decoder, "height_field.materials", field, def);
  return def;
}

CompoundChild DecodeChild(Decoder& decoder, const v1::CompoundChild& child) {
  CompoundChild def{
      DecodeConvex<ConvexDef>(decoder, child, "sphere, box, capsule, cylinder and convex_hull"),
      decoder.Vector("position", child.position()), decoder.RotationOf(child),
      decoder.Part("material", [&] { return DecodeMaterial(decoder, child.material()); })};
  if (child.has_relative_density()) {
    def.relative_density = decoder.Number("relative_density", child.relative_density());
  }
  return def;
}

ShapeDef DecodeKind(Decoder& decoder, const v1::Shape& shape) {
  if (shape.has_mesh()) return DecodeMesh(decoder, shape.mesh());
  if (shape.has_height_field()) return DecodeHeightField(decoder, shape.height_field());
  if (shape.has_compound()) {
    return CompoundDef{
        decoder.Each("compound.children", shape.compound().children(),
                     [&](const v1::CompoundChild& child) { return DecodeChild(decoder, child); })};
  }
  return DecodeConvex<ShapeDef>(
      decoder, shape,
      "sphere, box, capsule, cylinder, convex_hull, mesh, height_field and compound");
}

}  // namespace

size_t ComplexityOf(const v1::Shape& shape) {
  // The kinds that it is not are empty.
  const v1::Mesh& mesh = shape.mesh();
  const v1::HeightField& field = shape.height_field();
  size_t complexity = kPointComplexity * shape.convex_hull().points_size() +
                      kMaterialComplexity * (mesh.materials_size() + field.materials_size());
  for (const int numbers : {3 * mesh.vertices_size(), mesh.coordinates_size(), mesh.indices_size(),
                            mesh.triangle_materials_size(), field.heights_size(),
                            field.holes_size(), field.triangle_materials_size()}) {
    complexity += numbers;
  }
  for (const v1::CompoundChild& child : shape.compound().children()) {
    complexity += kChildComplexity + kPointComplexity * child.convex_hull().points_size();
  }
  return complexity;
}

size_t ComplexityOf(const ShapeDef& def) {
  return std::visit([](const auto& kind) { return Complexity(kind); }, def);
}

size_t ComplexityOf(const CompoundChild& child) {
  return kChildComplexity +
         std::visit([](const auto& kind) { return Complexity(kind); }, child.shape);
}

std::string KeyOf(const Shape& shape) {
  return absl::StrCat(absl::Hex(shape.content_hash(), absl::kZeroPad16));
}

absl::Status NoSuchUpload(absl::string_view field, absl::string_view key) {
  return FieldError(field, absl::StrCat("there is no upload ", Quote(key), "; it may have expired"),
                    absl::StatusCode::kNotFound);
}

absl::StatusOr<ShapeDef> DecodeShape(const v1::Shape& shape) {
  Decoder decoder;
  ShapeDef def = DecodeKind(decoder, shape);
  TAUT_RETURN_IF_ERROR(decoder.status());
  return def;
}

absl::StatusOr<ShapePtr> MakeShape(const v1::Shape& shape, const Uploads& uploads) {
  if (shape.has_upload()) {
    const auto found = uploads.find(shape.upload());
    return found != uploads.end() ? found->second : NoSuchUpload("upload", shape.upload());
  }
  absl::StatusOr<ShapeDef> def = DecodeShape(shape);
  TAUT_RETURN_IF_ERROR(def.status());
  return Shape::Create(*std::move(def));
}

}  // namespace taut::simulation

#include "server/simulation/codec/shapes.h"

#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/decode.h"
#include "server/simulation/codec/message_reader.h"

namespace taut::simulation {
namespace {

// These are messages of their own, and a hull's points take longer than a mesh's.
constexpr size_t kPointComplexity = 16, kMaterialComplexity = 16, kChildComplexity = 64;

// Those that are built as hulls.
constexpr size_t kTaperedComplexity = kPointComplexity * limits::kMaxHullVertices;

size_t KindComplexity(const auto& /*primitive*/) { return 0; }
size_t KindComplexity(const TaperedCylinderDef& /*def*/) { return kTaperedComplexity; }
size_t KindComplexity(const TaperedCapsuleDef& /*def*/) { return kTaperedComplexity; }
size_t TaperedComplexityOf(const auto& message) {
  return message.has_tapered_cylinder() || message.has_tapered_capsule() ? kTaperedComplexity : 0;
}
size_t KindComplexity(const ConvexHullDef& hull) { return kPointComplexity * hull.points.size(); }

size_t KindComplexity(const MeshDef& mesh) {
  return 3 * mesh.vertices.size() + mesh.indices.size() +
         kMaterialComplexity * mesh.materials.size() + mesh.triangle_materials.size();
}

size_t KindComplexity(const HeightFieldDef& field) {
  return field.heights.size() + field.holes.size() + kMaterialComplexity * field.materials.size() +
         field.triangle_materials.size();
}

size_t KindComplexity(const CompoundDef& compound) {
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

// Meshes and height fields are decoded by hand, since their lists are long. encode_shapes.cc is the
// reverse.
static_assert(kMemberCount<MeshDef> == 4 && kMemberCount<HeightFieldDef> == 8);

template <typename Message, typename Def>
void DecodeMaterials(Decoder& decoder, absl::string_view field, const Message& message, Def& def) {
  def.materials = decoder.Each(field, message.materials(), [&](const v1::Material& material) {
    const absl::StatusOr<Material> decoded = Decode<Material>(material);
    decoder.Fail(decoded.status());
    return decoded.value_or(Material{});
  });
  def.triangle_materials.assign(message.triangle_materials().begin(),
                                message.triangle_materials().end());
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

absl::StatusOr<ShapeDef> DecodeSurface(const v1::Shape& shape) {
  Decoder decoder;
  ShapeDef def = shape.has_mesh() ? ShapeDef(DecodeMesh(decoder, shape.mesh()))
                                  : DecodeHeightField(decoder, shape.height_field());
  TAUT_RETURN_IF_ERROR(decoder.status());
  return def;
}

}  // namespace

size_t ComplexityOf(const v1::Shape& shape) {
  // The kinds that it is not are empty.
  const v1::Mesh& mesh = shape.mesh();
  const v1::HeightField& field = shape.height_field();
  size_t complexity = kPointComplexity * shape.convex_hull().points_size() +
                      TaperedComplexityOf(shape) +
                      kMaterialComplexity * (mesh.materials_size() + field.materials_size());
  for (const int numbers : {3 * mesh.vertices_size(), mesh.coordinates_size(), mesh.indices_size(),
                            mesh.triangle_materials_size(), field.heights_size(),
                            field.holes_size(), field.triangle_materials_size()}) {
    complexity += numbers;
  }
  for (const v1::CompoundChild& child : shape.compound().children()) {
    complexity += kChildComplexity + kPointComplexity * child.convex_hull().points_size() +
                  TaperedComplexityOf(child);
  }
  return complexity;
}

size_t ComplexityOf(const ShapeDef& def) {
  return std::visit([](const auto& kind) { return KindComplexity(kind); }, def);
}

size_t ComplexityOf(const CompoundChild& child) {
  return kChildComplexity +
         std::visit([](const auto& kind) { return KindComplexity(kind); }, child.shape);
}

std::string KeyOf(const Shape& shape) {
  return absl::StrCat(absl::Hex(shape.content_hash(), absl::kZeroPad16));
}

absl::Status NoSuchUpload(absl::string_view field, absl::string_view key) {
  return FieldError(field, absl::StrCat("there is no upload ", Quote(key), "; it may have expired"),
                    absl::StatusCode::kNotFound);
}

absl::StatusOr<ShapeDef> DecodeShape(const v1::Shape& shape) {
  if (shape.has_mesh() || shape.has_height_field()) return DecodeSurface(shape);
  if (shape.has_compound()) {
    absl::StatusOr<CompoundDef> compound = Decode<CompoundDef>(shape.compound());
    TAUT_RETURN_IF_ERROR(Within("compound", compound.status()));
    return *std::move(compound);
  }
  absl::StatusOr<ConvexDef> convex = Decode<ConvexDef>(shape);
  TAUT_RETURN_IF_ERROR(convex.status());
  return std::visit([](auto& kind) { return ShapeDef(std::move(kind)); }, *convex);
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

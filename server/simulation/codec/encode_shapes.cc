// A shape read back: whole if it is small, and otherwise in parts.
#include <algorithm>
#include <span>
#include <variant>

#include "server/simulation/codec/encode_values.h"
#include "server/simulation/codec/message_writer.h"
#include "server/simulation/codec/shapes.h"

namespace taut::simulation {
namespace {

// Selects one part's range of a shape's lists, as if they were concatenated.
class Window {
 public:
  explicit Window(size_t number) : begin_(number * kMaxInlineComplexity) {}

  // An item belongs to the part in which it begins.
  template <typename Item>
  std::span<const Item> Take(std::span<const Item> items, size_t complexity_each) {
    const auto before = [&](size_t limit) {
      return limit <= passed_ ? 0
                              : std::min(items.size(), (limit - passed_ - 1) / complexity_each + 1);
    };
    const size_t first = before(begin_);
    const size_t last = before(begin_ + kMaxInlineComplexity);
    passed_ += items.size() * complexity_each;
    return items.subspan(first, last - first);
  }

  template <typename Number>
  void Copy(const std::vector<Number>& numbers, google::protobuf::RepeatedField<Number>* out) {
    const std::span<const Number> taken = Take<Number>(numbers, 1);
    out->Add(taken.begin(), taken.end());
  }

  bool first() const { return begin_ == 0; }
  bool more() const { return passed_ > begin_ + kMaxInlineComplexity; }

 private:
  size_t begin_;
  size_t passed_ = 0;
};

void SetMaterials(const auto& def, Window& window, auto& out) {
  window.Copy(def.triangle_materials, out.mutable_triangle_materials());
  if (!window.first()) return;
  for (const Material& material : def.materials)
    MessageWriter(*out.add_materials()).Write(material);
}

void SetPart(const auto& convex, Window& window, v1::Shape& out) {
  if (window.first()) MessageWriter(out).WriteKind(convex);
}

void SetPart(const MeshDef& def, Window& window, v1::Shape& out) {
  v1::Mesh& mesh = *out.mutable_mesh();
  for (const Vec3& vertex : window.Take<Vec3>(def.vertices, 3)) {
    for (const float coordinate : {vertex.x, vertex.y, vertex.z}) mesh.add_coordinates(coordinate);
  }
  window.Copy(def.indices, mesh.mutable_indices());
  SetMaterials(def, window, mesh);
}

void SetPart(const HeightFieldDef& def, Window& window, v1::Shape& out) {
  v1::HeightField& field = *out.mutable_height_field();
  field.set_columns(def.columns);
  field.set_rows(def.rows);
  field.set_spacing_x(ShortestDouble(def.spacing_x));
  field.set_spacing_z(ShortestDouble(def.spacing_z));
  window.Copy(def.heights, field.mutable_heights());
  window.Copy(def.holes, field.mutable_holes());
  SetMaterials(def, window, field);
}

void SetPart(const CompoundDef& def, Window& window, v1::Shape& out) {
  v1::Compound& compound = *out.mutable_compound();
  for (const CompoundChild& child : def.children) {
    if (window.Take<CompoundChild>({&child, 1}, ComplexityOf(child)).empty()) continue;
    MessageWriter(*compound.add_children()).Write(child);
  }
}

}  // namespace

bool EncodePart(const ShapeDef& def, size_t number, v1::Shape& part) {
  Window window(number);
  std::visit([&](const auto& kind) { SetPart(kind, window, part); }, def);
  return window.more();
}

v1::Shape Encode(ShapeId id, const Shape& shape) {
  v1::Shape result;
  result.set_id(id);
  result.set_dropped_triangles(shape.dropped_triangles());
  if (ComplexityOf(shape.def()) > kMaxInlineComplexity) {
    result.set_upload(KeyOf(shape));
    return result;
  }
  EncodePart(shape.def(), 0, result);
  if (const auto* mesh = std::get_if<MeshDef>(&shape.def())) {
    result.mutable_mesh()->clear_coordinates();
    for (const Vec3& vertex : mesh->vertices) Set(vertex, result.mutable_mesh()->add_vertices());
  }
  return result;
}

}  // namespace taut::simulation

#include "client/cpp/large_shapes.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"

namespace taut::client {
namespace {

void AddShapes(v1::Scene& scene, const std::string& prefix, std::vector<PlacedShape>& shapes) {
  for (int i = 0; i < scene.shapes_size(); ++i) {
    shapes.push_back({scene.mutable_shapes(i), absl::StrCat(prefix, "shapes[", i, "]")});
  }
  for (int i = 0; i < scene.prefabs_size(); ++i) {
    AddShapes(*scene.mutable_prefabs(i)->mutable_scene(),
              absl::StrCat(prefix, "prefabs[", i, "].scene."), shapes);
  }
}

// Those that are large by themselves, and then the largest of the rest until what is left is small.
std::vector<PlacedShape> KeepLarge(std::vector<PlacedShape> shapes) {
  constexpr size_t kLargeBytes = 1 << 20;
  constexpr size_t kMaxInlineBytes = 16 << 20;
  size_t left = 0;
  for (const PlacedShape& placed : shapes) left += placed.shape->ByteSizeLong();
  const auto bytes = [](const PlacedShape& placed) -> size_t {
    return placed.shape->GetCachedSize();
  };
  std::ranges::stable_sort(shapes, std::greater(), bytes);
  std::vector<PlacedShape> large;
  for (PlacedShape& placed : shapes) {
    if (bytes(placed) < kLargeBytes && left <= kMaxInlineBytes) break;
    left -= bytes(placed);
    if (!placed.shape->has_upload()) large.push_back(std::move(placed));
  }
  return large;
}

// Gathers a shape's lists into parts of about 1 MiB.
class PartWriter {
 public:
  explicit PartWriter(SendPart send) : send_(std::move(send)) {}

  v1::Shape& part() { return *request_.mutable_part(); }

  // Calls `add(part, item)` for each item, which has about `size(item)` bytes.
  template <typename List, typename Add, typename Size>
  void Append(const List& items, Add add, Size size) {
    for (const auto& item : items) {
      if (bytes_ >= kPartBytes) Flush();
      if (!open_) return;
      add(part(), item);
      bytes_ += size(item);
    }
  }

  template <typename List, typename Add>
  void Append(const List& numbers, Add add) {
    Append(numbers, add, [](auto number) { return sizeof(number); });
  }

  void Flush() {
    open_ = open_ && send_(request_);
    request_.Clear();
    bytes_ = 0;
  }

 private:
  static constexpr size_t kPartBytes = 1 << 20;

  SendPart send_;
  v1::UploadShapeRequest request_;
  size_t bytes_ = 0;
  bool open_ = true;
};

// What is too large for a float becomes infinite, which the server refuses with its place.
float Narrow(double value) {
  const bool too_large = std::fabs(value) > std::numeric_limits<float>::max();
  return too_large ? std::numeric_limits<float>::infinity() : static_cast<float>(value);
}

void WriteMesh(const v1::Mesh& mesh, PartWriter& out) {
  *out.part().mutable_mesh()->mutable_materials() = mesh.materials();
  const auto add_coordinate = [](v1::Shape& part, float x) {
    part.mutable_mesh()->add_coordinates(x);
  };
  if (mesh.coordinates().empty()) {
    out.Append(
        mesh.vertices(),
        [&](v1::Shape& part, const v1::Vec3& v) {
          for (const double x : {v.x(), v.y(), v.z()}) add_coordinate(part, Narrow(x));
        },
        [](const v1::Vec3&) { return 3 * sizeof(float); });
  } else if (!mesh.vertices().empty()) {
    out.part().mutable_mesh()->add_vertices();  // the server refuses a mesh in both forms
  }
  out.Append(mesh.coordinates(), add_coordinate);
  out.Append(mesh.indices(),
             [](v1::Shape& part, uint32_t i) { part.mutable_mesh()->add_indices(i); });
  out.Append(mesh.triangle_materials(),
             [](v1::Shape& part, uint32_t i) { part.mutable_mesh()->add_triangle_materials(i); });
}

void WriteHeightField(const v1::HeightField& field, PartWriter& out) {
  v1::HeightField& first = *out.part().mutable_height_field();
  first.set_columns(field.columns());
  first.set_rows(field.rows());
  if (field.has_spacing_x()) first.set_spacing_x(field.spacing_x());
  if (field.has_spacing_z()) first.set_spacing_z(field.spacing_z());
  *first.mutable_materials() = field.materials();
  out.Append(field.heights(),
             [](v1::Shape& part, float y) { part.mutable_height_field()->add_heights(y); });
  out.Append(field.holes(),
             [](v1::Shape& part, uint32_t i) { part.mutable_height_field()->add_holes(i); });
  out.Append(field.triangle_materials(), [](v1::Shape& part, uint32_t i) {
    part.mutable_height_field()->add_triangle_materials(i);
  });
}

}  // namespace

std::vector<PlacedShape> LargeShapesOf(v1::Scene& scene) {
  std::vector<PlacedShape> shapes;
  AddShapes(scene, "", shapes);
  return KeepLarge(std::move(shapes));
}

std::vector<PlacedShape> LargeShapesOf(v1::Batch& batch) {
  std::vector<PlacedShape> shapes;
  for (int i = 0; i < batch.commands_size(); ++i) {
    v1::Command& command = *batch.mutable_commands(i);
    const auto path = [&](const char* kind) { return absl::StrCat("commands[", i, "].", kind); };
    if (command.has_create_shape()) {
      shapes.push_back({command.mutable_create_shape(), path("create_shape")});
    } else if (command.has_update_shape()) {
      shapes.push_back({command.mutable_update_shape(), path("update_shape")});
    } else if (command.has_create_prefab()) {
      AddShapes(*command.mutable_create_prefab()->mutable_scene(), path("create_prefab.scene."),
                shapes);
    }
  }
  return KeepLarge(std::move(shapes));
}

void ForEachPart(const v1::Shape& shape, SendPart send) {
  PartWriter out(std::move(send));
  if (shape.has_mesh()) {
    WriteMesh(shape.mesh(), out);
  } else if (shape.has_height_field()) {
    WriteHeightField(shape.height_field(), out);
  } else if (!shape.compound().children().empty()) {
    out.Append(
        shape.compound().children(),
        [](v1::Shape& part, const auto& child) {
          *part.mutable_compound()->add_children() = child;
        },
        [](const auto& child) { return child.ByteSizeLong(); });
  } else {
    out.part() = shape;
    out.part().clear_id();
  }
  out.Flush();
}

}  // namespace taut::client

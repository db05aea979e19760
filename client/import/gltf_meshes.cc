#include "client/import/gltf_meshes.h"

#include <algorithm>
#include <numeric>

#include "client/import/errors.h"
#include "client/import/import_limits.h"

namespace taut::importer {
namespace {

constexpr char kPosition[] = "POSITION";

std::array<uint32_t, 3> CornersOf(const std::vector<uint32_t>& all, int mode, size_t i) {
  if (mode == TINYGLTF_MODE_TRIANGLES) return {all[3 * i], all[3 * i + 1], all[3 * i + 2]};
  if (mode == TINYGLTF_MODE_TRIANGLE_FAN) return {all[0], all[i + 1], all[i + 2]};
  return {all[i], all[i + 1 + i % 2], all[i + 2 - i % 2]};
}

}  // namespace

absl::StatusOr<uint32_t> GltfMeshes::SurfaceOf(const tinygltf::Node& node) {
  const auto [entry, is_new] =
      surfaces_.try_emplace({node.mesh, node.weights}, model_.surfaces.size());
  if (!is_new) return entry->second;
  const tinygltf::Mesh& mesh = file_.meshes[node.mesh];
  const Weights& weights = node.weights.empty() ? mesh.weights : node.weights;
  Surface& surface = model_.surfaces.emplace_back();
  unmorphed_.clear();
  for (size_t i = 0; i < mesh.primitives.size(); ++i) {
    TAUT_RETURN_IF_ERROR(At(AddPrimitive(mesh.primitives[i], weights, surface), "meshes[",
                            node.mesh, "].primitives[", i, "]"));
  }
  return entry->second;
}

absl::Status GltfMeshes::AddPrimitive(const tinygltf::Primitive& primitive, const Weights& weights,
                                      Surface& surface) {
  const int mode = primitive.mode;
  if (mode > TINYGLTF_MODE_TRIANGLE_FAN) return Invalid("glTF has no mode ", mode);
  if (mode < TINYGLTF_MODE_TRIANGLES) {
    ++model_.losses.points_and_lines;
    return absl::OkStatus();
  }
  const absl::StatusOr<Range> points = AddPoints(primitive, weights, surface);
  TAUT_RETURN_IF_ERROR(points.status());
  const absl::StatusOr<std::vector<uint32_t>> corners = ReadCorners(primitive, *points);
  TAUT_RETURN_IF_ERROR(corners.status());

  const size_t size = corners->size();
  const bool is_list = mode == TINYGLTF_MODE_TRIANGLES;
  if (is_list ? size % 3 != 0 : size < 3) {
    return Invalid(size, " corners do not make whole triangles");
  }
  const size_t count = is_list ? size / 3 : size - 2;
  triangles_ += count;
  if (triangles_ > kMaxTriangles) {
    return OverLimit("a file may have at most ", kMaxTriangles, " triangles");
  }
  const uint32_t material = primitive.material < 0 ? kNoMaterial : primitive.material;
  for (size_t i = 0; i < count; ++i) {
    surface.triangles.push_back({CornersOf(*corners, mode, i), material});
  }
  return absl::OkStatus();
}

absl::StatusOr<GltfMeshes::Range> GltfMeshes::AddPoints(const tinygltf::Primitive& primitive,
                                                        const Weights& weights, Surface& surface) {
  if (!primitive.attributes.contains(kPosition)) return Invalid("it has no POSITION");
  const int source = primitive.attributes.at(kPosition);
  // By the specification these would be zeros, unless an extension supplies them.
  if (file_.accessors[source].bufferView < 0 && !file_.accessors[source].sparse.isSparse) {
    return Invalid("accessors[", source, "] has no data; export the file without compression");
  }
  const size_t targets = std::min(weights.size(), primitive.targets.size());
  if (targets == 0 && unmorphed_.contains(source)) return unmorphed_[source];

  absl::StatusOr<std::vector<double>> numbers = accessors_.Read(source, 3);
  TAUT_RETURN_IF_ERROR(At(numbers.status(), kPosition));
  for (size_t t = 0; t < targets; ++t) {
    if (weights[t] == 0 || !primitive.targets[t].contains(kPosition)) continue;
    const auto shifts = accessors_.Read(primitive.targets[t].at(kPosition), 3);
    TAUT_RETURN_IF_ERROR(At(shifts.status(), "targets[", t, "]"));
    if (shifts->size() != numbers->size()) {
      return Invalid("targets[", t, "] moves ", shifts->size() / 3, " vertices, but there are ",
                     numbers->size() / 3);
    }
    for (size_t i = 0; i < shifts->size(); ++i) (*numbers)[i] += weights[t] * (*shifts)[i];
  }
  const Range range = {static_cast<uint32_t>(surface.points.size()),
                       static_cast<uint32_t>(numbers->size() / 3)};
  vertices_ += range.count;
  if (vertices_ > kMaxVertices) {
    return OverLimit("a file may have at most ", kMaxVertices, " vertices");
  }
  for (size_t i = 0; i < numbers->size(); i += 3) surface.points.emplace_back(&(*numbers)[i]);
  if (targets == 0) unmorphed_[source] = range;
  return range;
}

absl::StatusOr<std::vector<uint32_t>> GltfMeshes::ReadCorners(const tinygltf::Primitive& primitive,
                                                              Range points) {
  std::vector<uint32_t> corners;
  if (primitive.indices < 0) {
    corners.resize(points.count);
    std::iota(corners.begin(), corners.end(), points.first);
    return corners;
  }
  const absl::StatusOr<std::vector<double>> indices = accessors_.Read(primitive.indices, 1);
  TAUT_RETURN_IF_ERROR(At(indices.status(), "indices"));
  corners.reserve(indices->size());
  for (const double number : *indices) {
    const auto index = static_cast<uint32_t>(number);
    if (index >= points.count) {
      return Invalid("indices: element ", corners.size(), " is ", index, ", but there are ",
                     points.count, " vertices");
    }
    corners.push_back(points.first + index);
  }
  return corners;
}

}  // namespace taut::importer

#include "client/import/gltf_meshes.h"

#include <algorithm>
#include <numeric>

#include "client/import/errors.h"
#include "client/import/gltf_compression.h"
#include "client/import/import_limits.h"

namespace taut::importer {
namespace {

constexpr char kPosition[] = "POSITION";
constexpr int kListMode = 4, kFanMode = 6;  // points and lines come before, and strips between

std::array<uint32_t, 3> CornersOf(const std::vector<uint32_t>& all, int mode, size_t i) {
  if (mode == kListMode) return {all[3 * i], all[3 * i + 1], all[3 * i + 2]};
  if (mode == kFanMode) return {all[0], all[i + 1], all[i + 2]};
  return {all[i], all[i + 1 + i % 2], all[i + 2 - i % 2]};
}

}  // namespace

absl::StatusOr<uint32_t> GltfMeshes::SurfaceOf(const GltfJson& user) {
  const int index = user["mesh"];
  Weights weights = NumbersIn(user, "weights");
  const auto [entry, is_new] = surfaces_.try_emplace({index, weights}, model_.surfaces.size());
  if (!is_new) return entry->second;
  const GltfJson& mesh = file_["meshes"][index];
  if (weights.empty()) weights = NumbersIn(mesh, "weights");
  Surface& surface = model_.surfaces.emplace_back();
  unmorphed_.clear();
  for (size_t i = 0; const GltfJson& primitive : mesh["primitives"]) {
    const std::string place = absl::StrCat("meshes[", index, "].primitives[", i++, "]");
    if (primitive["attributes"].contains(kPosition)) {
      TAUT_RETURN_IF_ERROR(At(AddPrimitive(primitive, weights, surface), place));
    } else {
      model_.notes.Add(place, " has no POSITION, and is skipped");
    }
  }
  return entry->second;
}

absl::Status GltfMeshes::Count(size_t vertices, size_t triangles) {
  vertices_ += vertices;
  triangles_ += triangles;
  if (vertices_ > kMaxVertices) {
    return OverLimit("a file may have at most ", kMaxVertices, " vertices");
  }
  if (triangles_ > kMaxTriangles) {
    return OverLimit("a file may have at most ", kMaxTriangles, " triangles");
  }
  return absl::OkStatus();
}

absl::Status GltfMeshes::AddPrimitive(const GltfJson& primitive, const Weights& weights,
                                      Surface& surface) {
  const int mode = ValueIn(primitive, "mode", kListMode);
  if (mode > kFanMode) return Invalid("glTF has no mode ", mode);
  if (mode < kListMode) {
    ++model_.losses.points_and_lines;
    return absl::OkStatus();
  }
  const int source = primitive["attributes"][kPosition];
  const GltfJson& accessor = file_["accessors"][source];
  if (!accessor.contains("bufferView") && !ExtensionOf(primitive, kDraco).is_null()) {
    return At(AddDracoPrimitive(primitive, weights, surface), kDraco);
  }
  // By the specification these would be zeros, unless an extension supplies them.
  if (!accessor.contains("bufferView") && !accessor.contains("sparse")) {
    return Invalid("accessors[", source, "] has no data; export the file without compression");
  }
  const bool morphs = !weights.empty() && primitive.contains("targets");
  absl::StatusOr<Range> points = Range();
  if (!morphs && unmorphed_.contains(source)) {
    points = unmorphed_[source];
  } else {
    absl::StatusOr<std::vector<double>> numbers = accessors_.Read(source, 3);
    TAUT_RETURN_IF_ERROR(At(numbers.status(), kPosition));
    points = AddPoints(primitive, weights, *std::move(numbers), surface);
    TAUT_RETURN_IF_ERROR(points.status());
    if (!morphs) unmorphed_[source] = *points;
  }
  const absl::StatusOr<std::vector<uint32_t>> corners = ReadCorners(primitive, *points);
  TAUT_RETURN_IF_ERROR(corners.status());
  return AddTriangles(primitive, mode, *corners, surface);
}

absl::Status GltfMeshes::AddDracoPrimitive(const GltfJson& primitive, const Weights& weights,
                                           Surface& surface) {
  const GltfJson& draco = ExtensionOf(primitive, kDraco);
  const absl::StatusOr<absl::string_view> bytes = buffers_.View(draco["bufferView"]);
  TAUT_RETURN_IF_ERROR(bytes.status());
  const GltfJson& accessor = file_["accessors"][IndexIn(primitive["attributes"], kPosition)];
  absl::StatusOr<DracoMesh> mesh = DecodeDraco(*bytes, IndexIn(draco["attributes"], kPosition),
                                               ValueIn(accessor, "normalized", false));
  TAUT_RETURN_IF_ERROR(mesh.status());
  const absl::StatusOr<Range> points =
      AddPoints(primitive, weights, std::move(mesh->coordinates), surface);
  TAUT_RETURN_IF_ERROR(points.status());
  for (uint32_t& corner : mesh->corners) corner += points->first;
  return AddTriangles(primitive, kListMode, mesh->corners, surface);
}

absl::Status GltfMeshes::AddTriangles(const GltfJson& primitive, int mode,
                                      const std::vector<uint32_t>& corners, Surface& surface) {
  const size_t size = corners.size();
  const bool is_list = mode == kListMode;
  if (is_list ? size % 3 != 0 : size < 3) {
    return Invalid(size, " corners do not make whole triangles");
  }
  const size_t count = is_list ? size / 3 : size - 2;
  TAUT_RETURN_IF_ERROR(Count(0, count));
  const uint32_t material = ValueIn(primitive, "material", kNoMaterial);
  for (size_t i = 0; i < count; ++i) {
    surface.triangles.push_back({CornersOf(corners, mode, i), material});
  }
  return absl::OkStatus();
}

absl::StatusOr<GltfMeshes::Range> GltfMeshes::AddPoints(const GltfJson& primitive,
                                                        const Weights& weights,
                                                        std::vector<double> numbers,
                                                        Surface& surface) {
  const GltfJson& targets = Member(primitive, "targets");
  for (size_t t = 0; t < std::min(weights.size(), targets.size()); ++t) {
    if (weights[t] == 0 || !targets[t].contains(kPosition)) continue;
    const auto shifts = accessors_.Read(targets[t][kPosition], 3);
    TAUT_RETURN_IF_ERROR(At(shifts.status(), "targets[", t, "]"));
    if (shifts->size() != numbers.size()) {
      return Invalid("targets[", t, "] moves ", shifts->size() / 3, " vertices, but there are ",
                     numbers.size() / 3);
    }
    for (size_t i = 0; i < shifts->size(); ++i) numbers[i] += weights[t] * (*shifts)[i];
  }
  const Range range = {static_cast<uint32_t>(surface.points.size()),
                       static_cast<uint32_t>(numbers.size() / 3)};
  TAUT_RETURN_IF_ERROR(Count(range.count, 0));
  for (size_t i = 0; i < numbers.size(); i += 3) surface.points.emplace_back(&numbers[i]);
  return range;
}

absl::StatusOr<std::vector<uint32_t>> GltfMeshes::ReadCorners(const GltfJson& primitive,
                                                              Range points) {
  std::vector<uint32_t> corners;
  if (!primitive.contains("indices")) {
    corners.resize(points.count);
    std::iota(corners.begin(), corners.end(), points.first);
    return corners;
  }
  const absl::StatusOr<std::vector<double>> indices = accessors_.Read(primitive["indices"], 1);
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

#include "taut/importer/importer.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <utility>

#include "client/import/errors.h"
#include "client/import/files.h"
#include "client/import/import_limits.h"
#include "client/import/layout.h"
#include "client/import/readers.h"
#include "server/scene_file/decode_text.h"
#include "taut/limits.h"

namespace taut::importer {
namespace {

constexpr double kMinScale = 1e-9, kMaxScale = 1e9;
// Half of the default `max_distance`, which leaves room for a mesh and for what moves above it.
constexpr double kFar = 5e5;  // m

void Encode(const CleanMesh& mesh, uint32_t first_id, v1::Mesh& out) {
  for (const Eigen::Vector3f& vertex : mesh.vertices) {
    for (const float coordinate : vertex) out.add_coordinates(coordinate);
  }
  out.mutable_indices()->Add(mesh.indices.begin(), mesh.indices.end());
  if (mesh.materials == std::vector{kNoMaterial}) return;
  for (const uint32_t material : mesh.materials) {
    v1::Material& entry = *out.add_materials();
    if (material != kNoMaterial) entry.set_id(first_id + material);
  }
  if (mesh.materials.size() == 1) return;
  out.mutable_triangle_materials()->Add(mesh.triangle_materials.begin(),
                                        mesh.triangle_materials.end());
}

void Encode(const Placement& body, v1::Body& out) {
  const auto tidy = [](double number) { return std::abs(number) < 1e-12 ? 0 : number; };
  out.set_motion(v1::MOTION_STATIC);
  out.mutable_position()->set_x(tidy(body.position.x()));
  out.mutable_position()->set_y(tidy(body.position.y()));
  out.mutable_position()->set_z(tidy(body.position.z()));
  if (tidy(body.rotation.vec().norm()) == 0) return;
  out.mutable_rotation()->set_x(tidy(body.rotation.x()));
  out.mutable_rotation()->set_y(tidy(body.rotation.y()));
  out.mutable_rotation()->set_z(tidy(body.rotation.z()));
  out.mutable_rotation()->set_w(tidy(body.rotation.w()));
}

void Encode(const Layout& layout, const std::vector<std::string>& materials, uint32_t first_id,
            Level& level) {
  std::set<uint32_t> used;
  for (uint32_t id = first_id; const CleanMesh& mesh : layout.meshes) {
    v1::Shape& shape = *level.scene.add_shapes();
    shape.set_id(id++);
    Encode(mesh, first_id, *shape.mutable_mesh());
    used.insert(mesh.materials.begin(), mesh.materials.end());
  }
  used.erase(kNoMaterial);
  for (const uint32_t i : used) level.report.materials.push_back({first_id + i, materials[i]});

  for (uint32_t id = first_id; const Placement& placement : layout.bodies) {
    v1::Body& body = *level.scene.add_bodies();
    body.set_id(id++);
    body.set_shape(first_id + placement.mesh);
    Encode(placement, body);
    const uint32_t triangles = layout.meshes[placement.mesh].indices.size() / 3;
    level.report.bodies.push_back({body.id(), placement.name, body.shape(), triangles});
    if (placement.position.cwiseAbs().maxCoeff() > kFar) {
      level.scene.mutable_settings()->set_max_distance(limits::kMaxDistance);
    }
  }
}

absl::Status Fill(const std::string& path, const Options& options, Level& level) {
  absl::StatusOr<Model> model = ReadModel(path);
  TAUT_RETURN_IF_ERROR(model.status());
  level.report = {.losses = model->losses, .files = model->files};
  const std::vector<std::string> materials = std::move(model->materials);
  const std::string name =
      scene_file::DecodeText(std::filesystem::path(path).stem().string()).value_or("");
  const absl::StatusOr<Layout> layout = LayOut(*std::move(model), options, name);
  TAUT_RETURN_IF_ERROR(layout.status());
  level.report.losses.degenerate_triangles = layout->degenerate_triangles;

  const size_t ids = std::max(layout->bodies.size(), materials.size());
  if (options.first_id + ids - 1 > kMaxId) {
    return OverLimit("it needs ", ids, " ids from ", options.first_id, ", but they end at ",
                     kMaxId);
  }
  Encode(*layout, materials, options.first_id, level);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Level> Import(const std::string& path, const Options& options) {
  if (!(options.scale >= kMinScale && options.scale <= kMaxScale)) {
    return Invalid("the scale must be from ", kMinScale, " to ", kMaxScale, ", not ",
                   options.scale);
  }
  if (options.first_id == 0) return Invalid("the first id must be at least 1");
  Level level;
  TAUT_RETURN_IF_ERROR(At(Fill(path, options, level), path));
  return level;
}

}  // namespace taut::importer

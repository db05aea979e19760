#include "client/import/encode.h"

#include <cmath>
#include <vector>

#include "Eigen/Geometry"
#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "taut/limits.h"

namespace taut::importer {

double Rounded(double number) { return std::round(number * 1e9) / 1e9 + 0.0; }

v1::Vec3 ToMessage(const Point& point) {
  v1::Vec3 out;
  out.set_x(Rounded(point.x()));
  out.set_y(Rounded(point.y()));
  out.set_z(Rounded(point.z()));
  return out;
}

std::optional<v1::Quat> ToQuat(const Eigen::Matrix3d& rotation) {
  const Eigen::Quaterniond turn(rotation);
  if (turn.vec().norm() < 1e-9) return std::nullopt;
  v1::Quat out;
  out.set_x(Rounded(turn.x()));
  out.set_y(Rounded(turn.y()));
  out.set_z(Rounded(turn.z()));
  out.set_w(Rounded(turn.w()));
  return out;
}

absl::Status CheckIds(uint32_t first_id, size_t count) {
  if (first_id + count - 1 <= kMaxId) return absl::OkStatus();
  return OverLimit("it needs ", count, " ids from ", first_id, ", but they end at ", kMaxId);
}

void MakeRoomFor(const Point& position, v1::Scene& scene) {
  // Half of the default, which leaves room for a mesh and for what moves above it.
  constexpr double kFar = 5e5;  // m
  if (position.cwiseAbs().maxCoeff() > kFar) {
    scene.mutable_settings()->set_max_distance(limits::kMaxDistance);
  }
}

std::string FitName(const std::string& name) {
  if (name.size() <= limits::kMaxNameBytes) return name;
  size_t end = limits::kMaxNameBytes;
  while (end > 0 && (name[end] & 0xC0) == 0x80) --end;
  return name.substr(0, end);
}

void EncodeMesh(const CleanMesh& mesh, uint32_t first_id, v1::Mesh& out) {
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

}  // namespace taut::importer

#include "taut/importer/importer.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <utility>

#include "client/import/encode.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "client/import/layout.h"
#include "client/import/placing.h"
#include "client/import/props.h"
#include "client/import/readers.h"
#include "client/import/rigid_bodies.h"
#include "server/scene_file/decode_text.h"

namespace taut::importer {
namespace {

constexpr double kMinScale = 1e-9, kMaxScale = 1e9;

void Encode(const Placement& body, v1::Body& out) {
  const auto tidy = [](double number) { return std::abs(number) < 1e-12 ? 0 : number; };
  out.set_name(FitName(body.name));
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
    EncodeMesh(mesh, first_id, *shape.mutable_mesh());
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
    level.report.bodies.push_back({body.id(), body.name(), body.shape(), triangles});
    MakeRoomFor(placement.position, level.scene);
  }
}

absl::Status WhyEmpty(const Model& model, const Losses& losses) {
  if (losses.degenerate_triangles > 0) {
    return Invalid("none of its ", losses.degenerate_triangles,
                   " triangles has any area; check the scale");
  }
  if (losses.skinned_meshes > 0) return Invalid("it has no triangles but in skinned meshes");
  if (losses.points_and_lines > 0) return Invalid("it has only points and lines");
  const std::vector<std::string> notes = model.notes.List();
  return Invalid("it has no triangles to import", notes.empty() ? "" : ": " + notes[0]);
}

absl::Status Fill(const std::string& path, const Options& options, Level& level) {
  absl::StatusOr<Model> model = ReadModel(path, options);
  TAUT_RETURN_IF_ERROR(model.status());
  if (options.up_axis != UpAxis::kOfFormat) model->up_axis = options.up_axis;
  if (options.max_hulls != 0) model->max_hulls = options.max_hulls;
  const std::string name =
      scene_file::DecodeText(std::filesystem::path(path).stem().string()).value_or("");
  for (Surface& surface : model->surfaces) DropUnusedPoints(surface);
  for (Object& object : model->objects) {
    if (object.name.empty()) object.name = name;
  }
  TAUT_RETURN_IF_ERROR(MakeProps(options, name, *model));

  const absl::StatusOr<Layout> layout = LayOut(*model, options, name);
  TAUT_RETURN_IF_ERROR(layout.status());
  level.report = {.losses = model->losses, .files = model->files};
  level.report.losses.degenerate_triangles = layout->degenerate_triangles;
  TAUT_RETURN_IF_ERROR(
      CheckIds(options.first_id, std::max(layout->bodies.size(), model->materials.size())));
  Encode(*layout, model->materials, options.first_id, level);
  TAUT_RETURN_IF_ERROR(AddRigidBodies(*model, options, level));
  level.report.notes = model->notes.List();
  return level.scene.bodies().empty() ? WhyEmpty(*model, level.report.losses) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<Level> Import(const std::string& path, const Options& options) {
  if (!(options.scale >= kMinScale && options.scale <= kMaxScale)) {
    return Invalid("the scale must be from ", kMinScale, " to ", kMaxScale, ", not ",
                   options.scale);
  }
  if (options.first_id == 0) return Invalid("the first id must be at least 1");
  if (options.max_hulls > kMaxHulls) {
    return Invalid("a mesh may have at most ", kMaxHulls, " hulls, not ", options.max_hulls);
  }
  Level level;
  TAUT_RETURN_IF_ERROR(At(Fill(path, options, level), path));
  return level;
}

}  // namespace taut::importer

#include "client/import/urdf_meshes.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "client/import/errors.h"
#include "client/import/files.h"
#include "client/import/import_limits.h"
#include "client/import/placing.h"
#include "client/import/readers.h"

namespace taut::importer {
namespace {

namespace fs = std::filesystem;

// Empty if there is nothing there.
fs::path Resolved(const fs::path& path) {
  std::error_code absent;
  return fs::canonical(path, absent);
}

bool IsPackage(const fs::path& directory) { return !Resolved(directory / "package.xml").empty(); }

// A package that was copied without its manifest still has its robots in one of these.
fs::path PackageOf(const fs::path& directory) {
  for (fs::path above = directory; above.has_relative_path(); above = above.parent_path()) {
    if (IsPackage(above)) return above;
  }
  const fs::path name = directory.filename();
  const bool is_inner = name == "urdf" || name == "urdfs" || name == "robots" || name == "robot";
  return is_inner && directory.parent_path().has_relative_path() ? directory.parent_path()
                                                                 : directory;
}

}  // namespace

UrdfMeshes::UrdfMeshes(const std::string& path, const std::vector<std::string>& package_path,
                       Model& model)
    : directory_(Resolved(fs::path(path).parent_path() / ".")),
      package_(PackageOf(directory_)),
      model_(model) {
  for (const std::string& directory : package_path) {
    if (fs::path found = Resolved(directory); !found.empty())
      package_path_.push_back(std::move(found));
  }
}

absl::StatusOr<fs::path> UrdfMeshes::Locate(const std::string& uri) const {
  const std::string path = PathOfUri(uri);
  absl::string_view rest = path;
  std::vector<fs::path> allowed = package_path_, places;
  allowed.push_back(package_);
  if (absl::ConsumePrefix(&rest, "package://") || absl::ConsumePrefix(&rest, "model://")) {
    absl::ConsumePrefix(&rest, "/");
    const fs::path name = std::string(rest.substr(0, rest.find('/')));
    rest.remove_prefix(name.native().size());
    for (const fs::path& directory : package_path_) {
      places.push_back(directory.filename() == name ? directory : directory / name);
    }
    if (const fs::path beside = package_.parent_path() / name;
        name != ".." && name != "." && !name.empty() && IsPackage(beside)) {
      places.push_back(beside);
      allowed.push_back(Resolved(beside));
    }
    // A package's directory is often renamed, and PyBullet's files name a directory beside them.
    places.insert(places.end(), {package_, directory_, directory_ / name, package_ / name});
    while (absl::ConsumePrefix(&rest, "/")) continue;
  } else {
    absl::ConsumePrefix(&rest, "file://");
    places = {directory_, package_};
  }
  absl::Status status = absl::NotFoundError(
      "there is no such file in the robot's package; give the directory that holds its package "
      "with --package-path");
  if (absl::StrContains(path, '\0')) return status;
  for (const fs::path& place : places) {
    fs::path file = Resolved(place / std::string(rest));
    if (file.empty()) continue;
    if (std::ranges::any_of(allowed, [&](const fs::path& root) {
          return !EscapesDirectory(file.lexically_relative(root));
        }))
      return file;
    status = Invalid("it is outside the robot's package; allow its directory with --package-path");
  }
  return status;
}

absl::Status UrdfMeshes::Load(const fs::path& file) {
  std::error_code error;
  const uintmax_t size = fs::file_size(file, error);
  bytes_ += error ? 0 : size;
  if (bytes_ > kMaxInputBytes)
    return OverLimit("the meshes may have at most ", kMaxInputBytes >> 20, " MiB");
  absl::StatusOr<Model> mesh = ReadLinkMesh(file);
  TAUT_RETURN_IF_ERROR(mesh.status());
  for (Surface& surface : mesh->surfaces) DropUnusedPoints(surface);
  Surface& whole = model_.surfaces.emplace_back();
  for (const Object& object : mesh->objects) {
    triangles_ += mesh->surfaces[object.surface].triangles.size();
    if (triangles_ > kMaxTriangles)
      return OverLimit("the meshes may have at most ", kMaxTriangles, " triangles");
    AppendSurface(mesh->surfaces[object.surface], object.transform, whole);
  }
  for (const Point& point : whole.points) {
    if (!(point.array().abs() < 1e30).all()) return OverLimit("a vertex is too far out");
  }
  model_.losses.points_and_lines += mesh->losses.points_and_lines;
  model_.losses.skinned_meshes += mesh->losses.skinned_meshes;
  model_.losses.tangled_polygons += mesh->losses.tangled_polygons;
  model_.files.push_back(file);
  return absl::OkStatus();
}

absl::StatusOr<uint32_t> UrdfMeshes::SurfaceOf(const std::string& uri) {
  const absl::StatusOr<fs::path> file = Locate(uri);
  // The end of a long path says more than its start.
  const std::string place =
      absl::StrCat("mesh \"", uri.substr(uri.size() - std::min<size_t>(uri.size(), 200)), "\"");
  TAUT_RETURN_IF_ERROR(At(file.status(), place));
  const auto [entry, is_new] = surfaces_.try_emplace(*file, model_.surfaces.size());
  if (is_new) TAUT_RETURN_IF_ERROR(At(Load(*file), place));
  return entry->second;
}

}  // namespace taut::importer

// `taut import`: writes a model as a scene file, and says which id each name got.
#include <array>
#include <iostream>
#include <string>

#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/output.h"
#include "client/cli/support.h"
#include "taut/importer/importer.h"

namespace taut::cli {
namespace {

struct Count {
  const char* key;
  const char* words;
  uint64_t value;
};

std::array<Count, 4> CountsOf(const importer::Losses& losses) {
  return {{{"degenerate_triangles", "triangles without area dropped", losses.degenerate_triangles},
           {"points_and_lines", "points and lines skipped", losses.points_and_lines},
           {"skinned_meshes", "skinned meshes skipped", losses.skinned_meshes},
           {"tangled_polygons", "polygons that cross themselves", losses.tangled_polygons}}};
}

void PrintJson(const importer::Report& report) {
  Json json = {{"bodies", Json::array()}, {"materials", Json::array()}};
  for (const auto& [id, name, shape, triangles] : report.bodies) {
    json["bodies"].push_back(
        {{"id", id}, {"name", name}, {"shape", shape}, {"triangles", triangles}});
  }
  for (const auto& [id, name] : report.materials) {
    json["materials"].push_back({{"id", id}, {"name", name}});
  }
  for (const Count& count : CountsOf(report.losses)) json[count.key] = count.value;
  for (const auto& [id, name, max_force, max_speed] : report.constraints) {
    Json& entry = json["constraints"].emplace_back(Json{{"id", id}, {"name", name}});
    if (max_force != 0) entry["max_force"] = max_force;
    if (max_speed != 0) entry["max_speed"] = max_speed;
  }
  for (const auto& [body, hulls, error] : report.hull_fits) {
    json["hull_fits"].push_back({{"body", body}, {"hulls", hulls}, {"error", error}});
  }
  if (!report.notes.empty()) json["notes"] = report.notes;
  std::cout << Dump(json) << '\n';
}

void PrintTables(const importer::Level& level, const std::string& path) {
  uint64_t total = 0;
  std::cout << "      body       shape  triangles  name\n";
  for (const auto& [id, name, shape, triangles] : level.report.bodies) {
    std::cout << absl::StrFormat("%10d  %10d  %9d  %s\n", id, shape, triangles, Printable(name));
    total += triangles;
  }
  if (!level.report.materials.empty()) std::cout << "\n  material  name\n";
  for (const auto& [id, name] : level.report.materials) {
    std::cout << absl::StrFormat("%10d  %s\n", id, Printable(name));
  }
  if (!level.report.constraints.empty()) std::cout << "\nconstraint  name\n";
  for (const importer::NamedConstraint& constraint : level.report.constraints) {
    std::cout << absl::StrFormat("%10d  %s\n", constraint.id, Printable(constraint.name));
  }
  if (!level.report.hull_fits.empty()) std::cout << "\n      body       hulls  error, mm\n";
  for (const auto& [body, hulls, error] : level.report.hull_fits) {
    std::cout << absl::StrFormat("%10d  %10d  %9.2f\n", body, hulls, 1000 * error);
  }
  std::cout << absl::StrFormat("\nwrote %s: bodies %d, shapes %d, triangles %d\n", Printable(path),
                               level.scene.bodies_size(), level.scene.shapes_size(), total);
  for (const Count& count : CountsOf(level.report.losses)) {
    if (count.value > 0) std::cout << count.words << ": " << count.value << '\n';
  }
  for (const std::string& note : level.report.notes) std::cout << Printable(note) << '\n';
}

}  // namespace

absl::Status Import(const ImportOptions& options) {
  const absl::StatusOr<importer::Level> level = importer::Import(options.file, options.settings);
  TAUT_RETURN_IF_ERROR(level.status());
  TAUT_RETURN_IF_ERROR(importer::SaveScene(*level, options.output));
  if (IsJsonOutput()) {
    PrintJson(level->report);
  } else {
    PrintTables(*level, options.output);
  }
  return absl::OkStatus();
}

}  // namespace taut::cli

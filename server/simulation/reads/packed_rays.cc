#include "server/simulation/reads/packed_rays.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/errors.h"

namespace taut::simulation {
namespace {

absl::Status CheckOneOrEach(absl::string_view field, int numbers, int each, int rays) {
  if (numbers == each || numbers == each * rays) return absl::OkStatus();
  return FieldError(field, absl::StrCat("needs ", each, " numbers, or ", each * rays, " for ", rays,
                                        " rays, but has ", numbers));
}

// Turns "ray.origin.x" into "rays.origins[7]".
absl::Status ForRay(int index, const absl::Status& status) {
  const std::string path = FieldOf(status);
  absl::string_view field = path;
  if (!absl::ConsumePrefix(&field, "ray.")) return status;
  return FieldError(absl::StrCat("rays.", field.substr(0, field.find('.')), "s[", index, "]"),
                    ReasonOf(status), status.code());
}

}  // namespace

absl::Status CheckSizes(const v1::RaysQuery& rays) {
  if (rays.directions_size() % 3 != 0) {
    return FieldError("directions", absl::StrCat("needs 3 numbers for each ray, but has ",
                                                 rays.directions_size()));
  }
  TAUT_RETURN_IF_ERROR(CheckOneOrEach("origins", rays.origins_size(), 3, CountOf(rays)));
  return CheckOneOrEach("max_distances", rays.max_distances_size(), 1, CountOf(rays));
}

RayQuery RayAt(const v1::RaysQuery& rays, int index) {
  const double* origin = &rays.origins()[rays.origins_size() == 3 ? 0 : 3 * index];
  const float* direction = &rays.directions()[3 * index];
  return {{origin[0], origin[1], origin[2]},
          {direction[0], direction[1], direction[2]},
          rays.max_distances(rays.max_distances_size() == 1 ? 0 : index)};
}

absl::Status AppendFirstHits(const Answers& answers, v1::RayHits& hits) {
  for (size_t i = 0; i < answers.statuses.size(); ++i) {
    if (!answers.statuses[i].ok()) return ForRay(hits.bodies_size(), answers.statuses[i]);
    const Hit hit = answers.HitsOf(i).empty() ? Hit{} : answers.HitsOf(i).front();
    hits.add_bodies(hit.body);
    hits.add_distances(hit.distance);
    for (const float number : {hit.normal.x, hit.normal.y, hit.normal.z}) hits.add_normals(number);
    hits.add_parts(hit.part);
    hits.add_materials(hit.material);
  }
  return absl::OkStatus();
}

}  // namespace taut::simulation

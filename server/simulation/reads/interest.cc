#include "server/simulation/reads/interest.h"

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "taut/embed/checks.h"

namespace taut::simulation {
namespace {

absl::Status Read(const v1::Vec3& given, double least, Vec3d& values) {
  TAUT_RETURN_IF_ERROR(CheckRange("x", given.x(), least, kMaxInterestLength));
  TAUT_RETURN_IF_ERROR(CheckRange("y", given.y(), least, kMaxInterestLength));
  TAUT_RETURN_IF_ERROR(CheckRange("z", given.z(), least, kMaxInterestLength));
  values = {given.x(), given.y(), given.z()};
  return absl::OkStatus();
}

absl::Status Read(const v1::Area& given, Area& area) {
  Region region{.radius = given.radius()};
  TAUT_RETURN_IF_ERROR(CheckRange("radius", given.radius(), 0, kMaxInterestLength));
  TAUT_RETURN_IF_ERROR(
      Within("half_extents", Read(given.half_extents(), 0, region.core.half_extents)));
  TAUT_RETURN_IF_ERROR(
      Within("center", Read(given.center(), -kMaxInterestLength, region.core.center)));
  if (given.region_case() != v1::Area::REGION_NOT_SET) {
    area.region = region;
  } else if (given.has_center() || given.follow() != 0) {
    return FieldError(given.has_center() ? "center" : "follow", "needs radius or half_extents");
  }
  area.follow = given.follow();
  if (given.has_layers()) area.layers = given.layers();
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckIdList(absl::string_view field,
                         const google::protobuf::RepeatedField<uint32_t>& ids, size_t most) {
  TAUT_RETURN_IF_ERROR(CheckCount(field, ids.size(), most, "ids"));
  const auto zero = std::find(ids.begin(), ids.end(), 0);
  if (zero == ids.end()) return absl::OkStatus();
  return FieldError(absl::StrCat(field, "[", zero - ids.begin(), "]"), "must not be 0");
}

absl::Status ReadInterest(const v1::Interest& given, Interest& interest) {
  TAUT_RETURN_IF_ERROR(CheckCount("areas", given.areas_size(), kMaxAreas, "areas"));
  for (int i = 0; i < given.areas_size(); ++i) {
    TAUT_RETURN_IF_ERROR(Within("areas", i, Read(given.areas(i), interest.areas.emplace_back())));
  }
  TAUT_RETURN_IF_ERROR(CheckIdList("bodies", given.bodies(), kMaxListedBodies));
  interest.bodies.assign(given.bodies().begin(), given.bodies().end());
  std::ranges::sort(interest.bodies);
  interest.margin = given.margin();
  return CheckRange("margin", given.margin(), 0, kMaxInterestLength);
}

}  // namespace taut::simulation

#include "server/watch/request.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/known_fields.h"
#include "server/watch/limits.h"
#include "taut/limits.h"

namespace taut::watch {
namespace {

absl::Status CheckRange(absl::string_view field, double value, double least, double most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return FieldError(field, absl::StrCat("must be from ", least, " to ", most, ", but is ", value));
}

absl::Status CheckIds(absl::string_view field, const google::protobuf::RepeatedField<uint32_t>& ids,
                      size_t most) {
  TAUT_RETURN_IF_ERROR(CheckCount(field, ids.size(), most, "ids"));
  const auto zero = std::find(ids.begin(), ids.end(), 0);
  if (zero == ids.end()) return absl::OkStatus();
  return FieldError(absl::StrCat(field, "[", zero - ids.begin(), "]"), "must not be 0");
}

absl::Status Read(const v1::Vec3& given, double least, Vec3d& values) {
  TAUT_RETURN_IF_ERROR(CheckRange("x", given.x(), least, kMaxLength));
  TAUT_RETURN_IF_ERROR(CheckRange("y", given.y(), least, kMaxLength));
  TAUT_RETURN_IF_ERROR(CheckRange("z", given.z(), least, kMaxLength));
  values = {given.x(), given.y(), given.z()};
  return absl::OkStatus();
}

absl::Status Read(const v1::Area& given, Area& area) {
  Region region{.radius = given.radius()};
  TAUT_RETURN_IF_ERROR(CheckRange("radius", given.radius(), 0, kMaxLength));
  TAUT_RETURN_IF_ERROR(
      Within("half_extents", Read(given.half_extents(), 0, region.core.half_extents)));
  TAUT_RETURN_IF_ERROR(Within("center", Read(given.center(), -kMaxLength, region.core.center)));
  if (given.region_case() != v1::Area::REGION_NOT_SET) {
    area.region = region;
  } else if (given.has_center() || given.follow() != 0) {
    return FieldError(given.has_center() ? "center" : "follow", "needs radius or half_extents");
  }
  area.follow = given.follow();
  if (given.has_layers()) area.layers = given.layers();
  return absl::OkStatus();
}

absl::Status Read(const v1::Interest& given, Interest& interest) {
  TAUT_RETURN_IF_ERROR(CheckCount("areas", given.areas_size(), kMaxAreas, "areas"));
  for (int i = 0; i < given.areas_size(); ++i) {
    TAUT_RETURN_IF_ERROR(Within("areas", i, Read(given.areas(i), interest.areas.emplace_back())));
  }
  TAUT_RETURN_IF_ERROR(CheckIds("bodies", given.bodies(), kMaxListedBodies));
  interest.bodies.assign(given.bodies().begin(), given.bodies().end());
  std::ranges::sort(interest.bodies);
  interest.margin = given.margin();
  return CheckRange("margin", given.margin(), 0, kMaxLength);
}

absl::Status Check(const v1::Resume& resume) {
  if (!resume.has_version()) return FieldError("version", "is required");
  if (!resume.filtered() && !(resume.bodies().empty() && resume.constraints().empty())) {
    return FieldError("filtered", "must be true if bodies or constraints are listed");
  }
  TAUT_RETURN_IF_ERROR(CheckIds("bodies", resume.bodies(), limits::kMaxBodies));
  return CheckIds("constraints", resume.constraints(), limits::kMaxConstraints);
}

}  // namespace

absl::StatusOr<Request> Decode(const v1::WatchWorldRequest& request, uint64_t number) {
  TAUT_RETURN_IF_ERROR(simulation::CheckKnownFields(request));
  Options options{.rate = request.rate(), .precision = request.precision()};
  if (options.rate != 0) TAUT_RETURN_IF_ERROR(CheckRange("rate", options.rate, kMinRate, kMaxRate));
  if (options.precision != 0) {
    TAUT_RETURN_IF_ERROR(CheckRange("precision", options.precision, kMinPrecision, kMaxPrecision));
  }
  if (request.has_interest()) {
    TAUT_RETURN_IF_ERROR(Within("interest", Read(request.interest(), options.interest.emplace())));
  }
  Request decoded{number, std::make_shared<Options>(std::move(options))};
  if (!request.has_resume()) return decoded;
  if (number > 1) return FieldError("resume", "only the first request of a stream may resume");
  TAUT_RETURN_IF_ERROR(Within("resume", Check(request.resume())));
  decoded.resume = request.resume();
  return decoded;
}

}  // namespace taut::watch

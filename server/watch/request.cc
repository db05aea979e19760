#include "server/watch/request.h"

#include <utility>

#include "server/base/errors.h"
#include "server/simulation/codec/known_fields.h"
#include "server/watch/limits.h"
#include "taut/embed/checks.h"
#include "taut/limits.h"

namespace taut::watch {
namespace {

using simulation::CheckIdList;

absl::Status Check(const v1::Resume& resume) {
  if (!resume.has_version()) return FieldError("version", "is required");
  if (!resume.filtered() && !(resume.bodies().empty() && resume.constraints().empty())) {
    return FieldError("filtered", "must be true if bodies or constraints are listed");
  }
  TAUT_RETURN_IF_ERROR(CheckIdList("bodies", resume.bodies(), limits::kMaxBodies));
  return CheckIdList("constraints", resume.constraints(), limits::kMaxConstraints);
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
    TAUT_RETURN_IF_ERROR(Within(
        "interest", simulation::ReadInterest(request.interest(), options.interest.emplace())));
  }
  Request decoded{number, std::make_shared<Options>(std::move(options))};
  if (!request.has_resume()) return decoded;
  if (number > 1) return FieldError("resume", "only the first request of a stream may resume");
  TAUT_RETURN_IF_ERROR(Within("resume", Check(request.resume())));
  decoded.resume = request.resume();
  return decoded;
}

}  // namespace taut::watch

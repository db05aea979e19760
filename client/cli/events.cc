#include "client/cli/events.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/support.h"

namespace taut::cli {
namespace {

double Length(const v1::Vec3& v) { return std::hypot(v.x(), v.y(), v.z()); }

}  // namespace

std::vector<std::string> DescribeEvents(const v1::Changes& changes) {
  std::vector<std::string> lines;
  for (const v1::Event& event : changes.events()) {
    std::string kind = EnumWords(v1::EventKind_Name(event.kind()), "EVENT_KIND_");
    if (kind.empty()) kind = absl::StrCat("event of kind ", event.kind());
    lines.push_back(absl::StrCat("tick ", event.tick(), ": ", kind, ": id ", event.id()));
    if (event.kind() == v1::EVENT_KIND_CONSTRAINT_BROKEN) {
      absl::StrAppend(&lines.back(), ", by ", Length(event.force()), " N and ",
                      Length(event.torque()), " N m");
    }
    if (event.other_id() != 0) absl::StrAppend(&lines.back(), ", other ", event.other_id());
    if (event.has_contact()) {
      const v1::EventContact& contact = event.contact();
      const v1::Vec3& point = contact.point();
      absl::StrAppendFormat(&lines.back(), ", at %.3f %.3f %.3f, %.3g m/s, %.3g N s", point.x(),
                            point.y(), point.z(), contact.speed(), contact.impulse());
    }
  }
  if (changes.lost_events() > 0) {
    lines.push_back(absl::StrCat(changes.lost_events(), " more events were lost"));
  }
  return lines;
}

}  // namespace taut::cli

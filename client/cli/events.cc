#include "client/cli/events.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/support.h"

namespace taut::cli {
namespace {

double Length(const v1::Vec3& v) { return std::hypot(v.x(), v.y(), v.z()); }

std::string Describe(const v1::Event& event) {
  std::string kind = EnumWords(v1::EventKind_Name(event.kind()), "EVENT_KIND_");
  if (kind.empty()) kind = absl::StrCat("event of kind ", event.kind());
  std::string line = absl::StrCat("tick ", event.tick(), ": ", kind, ": id ", event.id());
  if (event.kind() == v1::EVENT_KIND_CONSTRAINT_BROKEN) {
    absl::StrAppend(&line, ", by ", Length(event.force()), " N and ", Length(event.torque()),
                    " N m");
  }
  if (event.other_id() != 0) absl::StrAppend(&line, ", other ", event.other_id());
  if (event.has_contact()) {
    const v1::EventContact& contact = event.contact();
    const v1::Vec3& point = contact.point();
    absl::StrAppendFormat(&line, ", at %.3f %.3f %.3f, %.3g m/s, %.3g N s", point.x(), point.y(),
                          point.z(), contact.speed(), contact.impulse());
  }
  return line;
}

std::string Describe(const v1::DroppedBatch& batch) {
  return Printable(absl::StrCat("tick ", batch.tick(), ": batch ", batch.sequence(), " from \"",
                                batch.source(), "\" dropped: ", batch.error().message()));
}

void AddLines(const auto& items, const char* prefix, std::vector<std::string>& lines) {
  for (const auto& item : items) lines.push_back(prefix + Describe(item));
}

}  // namespace

std::vector<std::string> DescribeEvents(const v1::Changes& changes) {
  std::vector<std::string> lines;
  const v1::Correction& correction = changes.correction();
  if (changes.has_correction()) {
    lines.push_back(absl::StrCat(correction.rewound() ? "rewound to" : "corrected from", " tick ",
                                 correction.tick(), ": bodies changed ", correction.bodies_size()));
  }
  AddLines(correction.retracted_events(), "retracted: ", lines);
  AddLines(correction.retracted_drops(), "retracted: ", lines);
  AddLines(changes.dropped_batches(), "", lines);
  AddLines(changes.events(), "", lines);
  if (changes.lost_events() > 0) {
    lines.push_back(absl::StrCat(changes.lost_events(), " more events were lost"));
  }
  return lines;
}

Json EventsToJson(const v1::Version& version, const v1::Changes& changes) {
  Json json = {{"version", ToJson(version)},
               {"events", ToJson(changes.events())},
               {"lost_events", changes.lost_events()},
               {"dropped_batches", ToJson(changes.dropped_batches())}};
  if (changes.has_correction()) json["correction"] = ToJson(changes.correction());
  return json;
}

}  // namespace taut::cli

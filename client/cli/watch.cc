// `taut watch`: follows a world's snapshot stream.
#include "client/cli/watch.h"

#include <algorithm>
#include <iostream>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/events.h"
#include "client/cli/feedback.h"
#include "client/cli/names.h"
#include "client/cli/output.h"
#include "client/cli/support.h"
#include "taut/client/mirror.h"

namespace taut::cli {
namespace {

std::optional<v1::Interest> InterestOf(const WatchOptions& options, uint32_t body) {
  if (!options.radius && !options.layers && options.only.empty()) return std::nullopt;
  v1::Interest interest;
  interest.mutable_bodies()->Add(options.only.begin(), options.only.end());
  if (body != 0) interest.add_bodies(body);
  if (!options.radius && !options.layers) return interest;
  v1::Area& area = *interest.add_areas();
  if (options.layers) area.set_layers(*options.layers);
  if (!options.radius) return interest;
  area.set_radius(*options.radius);
  if (options.center.empty()) {
    area.set_follow(body);
  } else {
    area.mutable_center()->set_x(options.center[0]);
    area.mutable_center()->set_y(options.center[1]);
    area.mutable_center()->set_z(options.center[2]);
  }
  return interest;
}

void ListIds(uint64_t tick, const char* verb, const google::protobuf::RepeatedField<uint32_t>& ids,
             std::string& text) {
  constexpr int kMaxShown = 10;
  if (ids.empty()) return;
  const int shown = std::min(ids.size(), kMaxShown);
  absl::StrAppend(&text, "tick ", tick, ": ", verb, ": ",
                  absl::StrJoin(ids.begin(), ids.begin() + shown, " "));
  if (shown < ids.size()) absl::StrAppend(&text, " and ", ids.size() - shown, " more");
  text += '\n';
}

class Printer {
 public:
  Printer(const WatchOptions& options, uint32_t body, const client::WorldCopy& world)
      : options_(options), body_(body), world_(world) {}

  bool done() const { return done_ || !std::cout; }

  void Print(const v1::WatchWorldResponse& snapshot) {
    if (done()) return;
    const v1::Changes& changes = snapshot.changes();
    const uint64_t tick = snapshot.version().tick();
    if (changes.full()) groups_.clear();
    for (const uint32_t id : changes.removed_groups()) groups_.erase(id);
    for (const v1::GroupState& group : changes.groups()) groups_[group.id()] = group;

    std::string text =
        snapshot.history_gone() ? "could not resume, so events may be missing\n" : "";
    for (const std::string& line : DescribeEvents(changes)) absl::StrAppend(&text, line, "\n");
    ListIds(tick, "entered", snapshot.entered_bodies(), text);
    ListIds(tick, "left", snapshot.left_bodies(), text);
    Json json = EventsToJson(snapshot.version(), changes);
    json["history_gone"] = snapshot.history_gone();
    json["entered_bodies"] = snapshot.entered_bodies();
    json["left_bodies"] = snapshot.left_bodies();

    const bool is_first = !first_tick_;
    if (is_first) first_tick_ = tick;
    done_ = options_.ticks && tick >= *first_tick_ + *options_.ticks;
    const uint64_t previous = std::exchange(previous_tick_, tick);
    const bool is_edit = tick <= previous;
    if (is_first || done_ || is_edit || tick / options_.every != previous / options_.every) {
      AddProgress(snapshot.version(), text, json);
    }
    if (!text.empty()) PrintResult(text, json);
    std::cout.flush();
  }

 private:
  void AddProgress(const v1::Version& version, std::string& text, Json& json) {
    const auto& bodies = world_.bodies();
    const size_t awake = std::ranges::count_if(
        bodies, [](const auto& body) { return body.second.activity == v1::ACTIVITY_AWAKE; });
    absl::StrAppendFormat(&text, "tick %6d  hash %s  bodies %d  awake %-4d", version.tick(),
                          Hex(version.hash()), bodies.size(), awake);
    json.update({{"bodies", bodies.size()}, {"awake", awake}, {"groups", Json::array()}});
    if (body_ != 0) AddPlace(body_, text, json["position"]);
    text += '\n';
    for (const auto& [id, state] : std::exchange(groups_, {})) {
      absl::StrAppend(&text, "  group ", id, ": ", DescribeGroup(state), "\n");
      json["groups"].push_back(ToJson(state));
    }
  }

  void AddPlace(uint32_t id, std::string& text, Json& position) const {
    const auto body = world_.bodies().find(id);
    if (body == world_.bodies().end())
      return absl::StrAppend(&text, "  body ", id, " does not exist");
    const auto& [x, y, z] = body->second.pose.position;
    absl::StrAppendFormat(&text, "  body %d at %8.3f %8.3f %8.3f", id, x, y, z);
    position = {{"x", x}, {"y", y}, {"z", z}};
  }

  const WatchOptions& options_;
  uint32_t body_;  // to print, or 0
  const client::WorldCopy& world_;
  // Each state is shown once, so a group that sleeps or stops reporting falls silent.
  std::map<uint32_t, v1::GroupState> groups_;
  std::optional<uint64_t> first_tick_;
  uint64_t previous_tick_ = 0;
  bool done_ = false;
};

}  // namespace

absl::Status Watch(const client::Client& client, const std::string& world,
                   const WatchOptions& options) {
  const absl::StatusOr<uint32_t> body = options.body ? FindBody(client, world, *options.body) : 0U;
  TAUT_RETURN_IF_ERROR(body.status());
  client::Mirror mirror(client, world,
                        {.watch = {options.rate, InterestOf(options, *body), options.precision},
                         .patience = absl::Seconds(options.reconnect_seconds)});
  Printer printer(options, *body, mirror.world());
  const auto print = [&](const v1::WatchWorldResponse& snapshot) { printer.Print(snapshot); };
  while (!printer.done()) {
    const absl::StatusOr<bool> exists = mirror.Update(print, absl::InfiniteDuration());
    TAUT_RETURN_IF_ERROR(exists.status());
    if (*exists) continue;
    PrintResult("the world was deleted\n", {{"deleted", true}});
    break;
  }
  return absl::OkStatus();
}

}  // namespace taut::cli

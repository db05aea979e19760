// `taut watch`: follows a world's snapshot stream.
#include <iostream>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/events.h"
#include "client/cli/feedback.h"
#include "client/cli/support.h"
#include "taut/client/client.h"

namespace taut::cli {
namespace {

// As much of a world as the output shows.
class View {
 public:
  explicit View(std::optional<uint32_t> followed) : followed_(followed) {}

  void Update(const v1::Changes& changes) {
    if (changes.full()) *this = View(followed_);
    for (const uint32_t id : changes.removed_bodies()) {
      bodies_.erase(id);
      awake_.erase(id);
    }
    for (const uint32_t id : changes.removed_groups()) groups_.erase(id);
    for (const v1::GroupState& group : changes.groups()) groups_[group.id()] = group;
    const v1::BodyStates& states = changes.bodies();
    for (int i = 0; i < states.ids_size(); ++i) {
      const uint32_t id = states.ids(i);
      bodies_.insert(id);
      if (states.activities(i) == v1::ACTIVITY_AWAKE) {
        awake_.insert(id);
      } else {
        awake_.erase(id);
      }
      if (id != followed_) continue;
      place_ = absl::StrFormat("at %8.3f %8.3f %8.3f", states.positions(3 * i),
                               states.positions(3 * i + 1), states.positions(3 * i + 2));
    }
  }

  std::string Line(const v1::Version& version) const {
    std::string line = absl::StrFormat("tick %6d  hash %s  bodies %d  awake %-4d", version.tick(),
                                       Hex(version.hash()), bodies_.size(), awake_.size());
    if (followed_) {
      absl::StrAppend(&line, "  body ", *followed_, " ",
                      bodies_.contains(*followed_) ? place_ : "does not exist");
    }
    return line;
  }

  // Each state is shown once, so a group that sleeps or stops reporting falls silent.
  std::string TakeGroupLines() {
    std::string lines;
    for (const auto& [id, state] : groups_) {
      absl::StrAppend(&lines, "  group ", id, ": ", DescribeGroup(state), "\n");
    }
    groups_.clear();
    return lines;
  }

 private:
  std::optional<uint32_t> followed_;
  std::set<uint32_t> bodies_;
  std::set<uint32_t> awake_;
  std::string place_;
  std::map<uint32_t, v1::GroupState> groups_;
};

}  // namespace

absl::Status Watch(const client::Client& client, const std::string& world,
                   const WatchOptions& options) {
  client::Watch watch = client.WatchWorld(world);
  View view(options.body);
  std::optional<uint64_t> first_tick;
  uint64_t previous_tick = 0;
  while (std::cout) {
    const auto next = watch.Next();
    TAUT_TRY(next.status());
    const std::optional<v1::WatchWorldResponse>& snapshot = *next;
    if (!snapshot) {
      std::cout << "the world was deleted\n";
      break;
    }
    view.Update(snapshot->changes());
    for (const std::string& line : DescribeEvents(snapshot->changes())) std::cout << line << '\n';

    const uint64_t tick = snapshot->version().tick();
    const bool is_first = !first_tick;
    if (is_first) first_tick = tick;
    const bool is_last = options.ticks && tick >= *first_tick + *options.ticks;
    const bool is_edit = tick <= previous_tick;
    if (is_first || is_last || is_edit || tick / options.every != previous_tick / options.every) {
      std::cout << view.Line(snapshot->version()) << '\n' << view.TakeGroupLines();
    }
    std::cout.flush();
    if (is_last) break;
    previous_tick = tick;
  }
  return absl::OkStatus();
}

}  // namespace taut::cli

#include "server/host/frame.h"

#include <algorithm>
#include <span>

#include "server/host/limits.h"
#include "server/simulation/encode.h"
#include "taut/v1/watch.pb.h"

namespace taut::host {
namespace {

using simulation::ChangeLists;

// Moves lists from a snapshot into messages, as far as each has room.
class Packer {
 public:
  explicit Packer(const ChangeLists& all) : rest_(all) {}

  ChangeLists NextPart() {
    constexpr size_t kItemsPerDrop = 4;  // each holds four texts
    part_ = {.correction = rest_.correction};
    room_ = kMaxItemsPerMessage;
    more_ = false;
    Take(&ChangeLists::bodies);
    Take(&ChangeLists::removed_bodies);
    Take(&ChangeLists::constraints);
    Take(&ChangeLists::removed_constraints);
    Take(&ChangeLists::groups);
    Take(&ChangeLists::removed_groups);
    Take(&ChangeLists::characters);
    Take(&ChangeLists::corrected_bodies);
    Take(&ChangeLists::retracted_events);
    Take(&ChangeLists::retracted_drops, kItemsPerDrop);
    Take(&ChangeLists::dropped_batches, kItemsPerDrop);
    Take(&ChangeLists::events);
    return part_;
  }

  bool more() const { return more_; }

 private:
  template <typename Item>
  void Take(std::span<const Item> ChangeLists::*list, size_t items_each = 1) {
    if (more_) return;
    std::span<const Item>& items = rest_.*list;
    const size_t count = std::min(items.size(), room_ / items_each);
    part_.*list = items.first(count);
    items = items.subspan(count);
    room_ -= count * items_each;
    more_ = !items.empty();
  }

  ChangeLists rest_, part_;
  size_t room_ = 0;
  bool more_ = false;
};

std::vector<std::string> EncodeMessages(const Snapshot& snapshot) {
  Packer packer(simulation::ListsOf(snapshot.changes));
  std::vector<std::string> messages;
  v1::WatchWorldResponse part;
  *part.mutable_version() = snapshot.version;
  do {
    v1::Changes& changes = *part.mutable_changes();
    changes = simulation::Encode(packer.NextPart());
    changes.set_full(snapshot.full && messages.empty());
    part.set_more(packer.more());
    if (!part.more()) changes.set_lost_events(snapshot.changes.lost_events);
    messages.push_back(part.SerializeAsString());
  } while (part.more());
  return messages;
}

}  // namespace

void Merge(Snapshot& older, const Snapshot& newer) {
  older.version = newer.version;
  simulation::Merge(older.changes, newer.changes, kMaxWaitingEvents);
  if (!older.full) return;
  older.changes.removed_bodies.clear();
  older.changes.removed_constraints.clear();
  older.changes.removed_groups.clear();
}

const std::vector<std::string>& Frame::messages() const {
  std::call_once(encoded_, [&] { messages_ = EncodeMessages(snapshot_); });
  return messages_;
}

}  // namespace taut::host

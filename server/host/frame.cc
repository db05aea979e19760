#include "server/host/frame.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "server/host/limits.h"
#include "taut/v1/watch.pb.h"

namespace taut::host {
namespace {

uint32_t IdOf(uint32_t id) { return id; }
uint32_t IdOf(const auto& state) { return state.id; }

// (older - obsolete) + newer, where all three ascend by id and `newer` wins.
template <typename Item, typename Other>
std::vector<Item> Overlay(const std::vector<Item>& older, const std::vector<Other>& obsolete,
                          const std::vector<Item>& newer) {
  const auto by_id = [](const auto& a, const auto& b) { return IdOf(a) < IdOf(b); };
  std::vector<Item> result;
  result.reserve(std::max(older.size(), newer.size()));
  std::set_union(newer.begin(), newer.end(), older.begin(), older.end(), std::back_inserter(result),
                 by_id);
  std::erase_if(result, [&](const Item& item) {
    return std::binary_search(obsolete.begin(), obsolete.end(), item, by_id);
  });
  return result;
}

// Removes from the front of `items` as many as a message has `room` for.
template <typename Item>
std::span<const Item> TakeSome(std::span<const Item>& items, size_t& room) {
  const std::span<const Item> taken = items.first(std::min(items.size(), room));
  items = items.subspan(taken.size());
  room -= taken.size();
  return taken;
}

std::vector<std::string> EncodeMessages(const Snapshot& snapshot) {
  auto [bodies, removed_bodies, constraints, removed_constraints, groups, removed_groups,
        characters, events] = snapshot.lists();
  std::vector<std::string> messages;
  v1::WatchWorldResponse part;
  *part.mutable_version() = snapshot.version;
  do {
    size_t room = kMaxItemsPerMessage;
    v1::Changes& changes = *part.mutable_changes();
    changes = simulation::Encode(simulation::ChangeLists{
        TakeSome(bodies, room), TakeSome(removed_bodies, room), TakeSome(constraints, room),
        TakeSome(removed_constraints, room), TakeSome(groups, room), TakeSome(removed_groups, room),
        TakeSome(characters, room), TakeSome(events, room)});
    changes.set_full(snapshot.full && messages.empty());
    part.set_more(!bodies.empty() || !removed_bodies.empty() || !constraints.empty() ||
                  !removed_constraints.empty() || !groups.empty() || !removed_groups.empty() ||
                  !characters.empty() || !events.empty());
    if (!part.more()) changes.set_lost_events(snapshot.lost_events);
    messages.push_back(part.SerializeAsString());
  } while (part.more());
  return messages;
}

}  // namespace

Snapshot SnapshotOf(const v1::Version& version, Changes changes,
                    std::vector<GroupId> removed_groups) {
  std::vector<ConstraintId> removed;
  for (const Event& event : changes.events) {
    if (event.kind == EventKind::kConstraintRemoved) removed.push_back(event.id);
  }
  std::ranges::sort(removed);
  removed.erase(std::unique(removed.begin(), removed.end()), removed.end());
  removed = Overlay(removed, changes.constraints, {});  // an id may have been used again
  return {.version = version,
          .changes = std::move(changes),
          .removed_constraints = std::move(removed),
          .removed_groups = std::move(removed_groups)};
}

void Merge(Snapshot& older, const Snapshot& newer) {
  Changes& kept = older.changes;
  const Changes& added = newer.changes;
  older.version = newer.version;
  kept.bodies = Overlay(kept.bodies, added.removed_bodies, added.bodies);
  kept.constraints = Overlay(kept.constraints, newer.removed_constraints, added.constraints);
  kept.groups = Overlay(kept.groups, newer.removed_groups, added.groups);
  // A body that changed and has no character's state has ceased to be one.
  kept.characters =
      Overlay(Overlay(kept.characters, added.bodies, {}), added.removed_bodies, added.characters);
  if (!older.full) {
    kept.removed_bodies = Overlay(kept.removed_bodies, added.bodies, added.removed_bodies);
    older.removed_constraints =
        Overlay(older.removed_constraints, added.constraints, newer.removed_constraints);
    older.removed_groups = Overlay(older.removed_groups, added.groups, newer.removed_groups);
  }

  // Once one is lost so are all later ones, so that what a reader gets has no hole in it.
  const bool has_room = older.lost_events == 0 && kept.events.size() < kMaxWaitingEvents;
  const size_t taken =
      has_room ? std::min(added.events.size(), kMaxWaitingEvents - kept.events.size()) : 0;
  kept.events.insert(kept.events.end(), added.events.begin(), added.events.begin() + taken);
  older.lost_events += added.events.size() - taken + newer.lost_events;
}

const std::vector<std::string>& Frame::messages() const {
  std::call_once(encoded_, [&] { messages_ = EncodeMessages(snapshot_); });
  return messages_;
}

}  // namespace taut::host

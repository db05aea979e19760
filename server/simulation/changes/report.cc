#include "server/simulation/changes/report.h"
#include "taut/assert.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

namespace taut::simulation {
namespace {

uint32_t IdOf(uint32_t id) { return id; }
uint32_t IdOf(const auto& state) { return state.id; }

// (older - obsolete) + newer, where all three ascend by id and `newer` wins.
template <typename Item, typename Other>
std::vector<Item> Overlay(const std::vector<Item>& older, const std::vector<Other>& obsolete,
                          const std::vector<Item>& newer) {
  const auto by_id = [](const auto& a, const auto& b) { return IdOf(a) < IdOf(b); };
  TAUT_ASSERT(std::ranges::is_sorted(older, by_id) && std::ranges::is_sorted(newer, by_id));
  TAUT_ASSERT(std::ranges::is_sorted(obsolete, by_id));
  std::vector<Item> result;
  result.reserve(std::max(older.size(), newer.size()));
  std::set_union(newer.begin(), newer.end(), older.begin(), older.end(), std::back_inserter(result),
                 by_id);
  std::erase_if(result, [&](const Item& item) {
    return std::binary_search(obsolete.begin(), obsolete.end(), item, by_id);
  });
  return result;
}

// An id ends up in `states` or in `removed`, by what happened to it last.
template <typename State>
void MergeKind(Report& older, const Report& newer, std::vector<State> Changes::*states,
               auto removed) {
  older.*states = Overlay(older.*states, newer.*removed, newer.*states);
  older.*removed = Overlay(older.*removed, newer.*states, newer.*removed);
}

void MergeStates(Report& older, const Report& newer) {
  static_assert(kMemberCount<Changes> == 7,
                "a new kind of state needs a line here, in FullState and in WorldState::ReportOf");
  MergeKind(older, newer, &Report::bodies, &Report::removed_bodies);
  MergeKind(older, newer, &Report::constraints, &Report::removed_constraints);
  MergeKind(older, newer, &Report::groups, &Report::removed_groups);
  // A body that changed and has no character's state has ceased to be one.
  older.characters =
      Overlay(Overlay(older.characters, newer.bodies, {}), newer.removed_bodies, newer.characters);
  older.vehicles =
      Overlay(Overlay(older.vehicles, newer.bodies, {}), newer.removed_bodies, newer.vehicles);
}

auto KeyOf(const Event& event) {
  return std::tie(event.tick, event.kind, event.id, event.other_id);
}
auto KeyOf(const DroppedBatch& drop) {
  return std::tie(drop.tick, drop.source, drop.sequence, drop.request_id);
}

template <typename Item>
void RemoveCommonItems(std::vector<Item>& a, std::vector<Item>& b) {
  if (a.empty() || b.empty()) return;
  const auto key = [&](size_t index) { return KeyOf(b[index]); };
  std::vector<size_t> order(b.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, key);
  // For each run of equal keys in `order`, how many at its start are matched: many identical items
  // then take linear time.
  std::vector<size_t> used(b.size());
  std::vector<bool> matched(b.size());
  std::erase_if(a, [&](const Item& item) {
    // Clang 14 cannot compile the subrange that equal_range returns.
    const auto first = std::ranges::lower_bound(order, KeyOf(item), {}, key);
    const std::span<const size_t> run(first, std::ranges::upper_bound(order, KeyOf(item), {}, key));
    if (run.empty()) return false;
    size_t& skipped = used[first - order.begin()];
    while (skipped < run.size() && matched[run[skipped]]) ++skipped;
    const auto existing = std::find_if(run.begin() + skipped, run.end(),
                                       [&](size_t i) { return !matched[i] && b[i] == item; });
    if (existing == run.end()) return false;
    matched[*existing] = true;
    return true;
  });
  std::vector<Item> rest;
  for (size_t i = 0; i < b.size(); ++i) {
    if (!matched[i]) rest.push_back(std::move(b[i]));
  }
  b = std::move(rest);
}

void MergeConfirmed(Report& older, const Report& newer, size_t max_events) {
  std::vector<Event>& kept = older.confirmed_events;
  const std::vector<Event>& added = newer.confirmed_events;
  const size_t room =
      older.lost_confirmed_events > 0 ? 0 : max_events - std::min(max_events, kept.size());
  const size_t taken = std::min(added.size(), room);
  kept.insert(kept.end(), added.begin(), added.begin() + taken);
  older.lost_confirmed_events += added.size() - taken + newer.lost_confirmed_events;
}

size_t CountEvents(const Report& report) {
  const auto& correction = report.correction;
  return report.events.size() + report.dropped_batches.size() +
         (correction ? correction->retracted_events.size() + correction->retracted_drops.size()
                     : 0);
}

}  // namespace

Changes FullState(const World& world) {
  return {.bodies = world.BodyStates(),
          .constraints = world.ReportedConstraintStates(),
          .groups = world.ReportedGroupStates(),
          .characters = world.CharacterStates(),
          .vehicles = world.VehicleStates()};
}

void ListRemovedConstraints(Report& report) {
  std::vector<ConstraintId>& removed = report.removed_constraints;
  removed.clear();
  for (const Event& event : report.events) {
    if (event.kind == EventKind::kConstraintRemoved) removed.push_back(event.id);
  }
  if (removed.empty()) return;
  std::ranges::sort(removed);
  removed.erase(std::unique(removed.begin(), removed.end()), removed.end());
  removed = Overlay(removed, report.constraints, {});  // an id may have been used again
}

void RemoveCommon(std::vector<Event>& a, std::vector<Event>& b) { RemoveCommonItems(a, b); }
void RemoveCommon(std::vector<DroppedBatch>& a, std::vector<DroppedBatch>& b) {
  RemoveCommonItems(a, b);
}

void Merge(Report& older, const Report& newer, size_t max_events) {
  MergeStates(older, newer);
  MergeConfirmed(older, newer, max_events);
  Correction latest = newer.correction.value_or(Correction{});
  RemoveCommon(older.events, latest.retracted_events);
  RemoveCommon(older.dropped_batches, latest.retracted_drops);

  // Once one is lost so are all later ones, so that what a reader gets has no hole in it.
  size_t room = older.lost_events > 0 ? 0 : max_events - std::min(max_events, CountEvents(older));
  const auto append = [&]<typename Item>(std::vector<Item>& kept, const std::vector<Item>& added) {
    const size_t taken = std::min(added.size(), room);
    const auto first = kept.insert(kept.end(), added.begin(), added.begin() + taken);
    if (newer.correction) std::ranges::inplace_merge(kept, first, {}, &Item::tick);
    room -= taken;
    older.lost_events += added.size() - taken;
  };
  if (newer.correction) {
    if (!older.correction) older.correction = {.tick = latest.tick};
    Correction& all = *older.correction;
    all.tick = std::min(all.tick, latest.tick);
    all.rewound = all.rewound || latest.rewound;
    all.bodies = Overlay(all.bodies, std::vector<BodyId>{}, latest.bodies);
    append(all.retracted_events, latest.retracted_events);
    append(all.retracted_drops, latest.retracted_drops);
  }
  append(older.dropped_batches, newer.dropped_batches);
  append(older.events, newer.events);
  older.lost_events += newer.lost_events;
}

}  // namespace taut::simulation

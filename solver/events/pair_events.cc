#include "solver/events/pair_events.h"
#include "solver/core/work_meter.h"
#include "solver/events/manifold_reading.h"
#include "taut/assert.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

namespace taut {

void RaisePairEvent(State& state, EventKind kind, uint32_t slot, uint32_t other,
                    const std::optional<EventContact>& contact) {
  SpendMemory(kBytesOfAnEvent);
  state.events.PushBack({.kind = kind,
                         .id = state.bodies[slot].id,
                         .tag = state.details[slot].properties.tag,
                         .tick = state.tick,
                         .other_id = state.bodies[other].id,
                         .other_tag = state.details[other].properties.tag,
                         .contact = contact});
}

void RaiseContactEnded(State& state, const ContactPair& contact_pair) {
  TAUT_ASSERT(contact_pair.listener != 0);  // every end has had its beginning
  const bool a_asked = state.bodies[contact_pair.a].id == contact_pair.listener;
  RaisePairEvent(state, EventKind::kContactEnded, a_asked ? contact_pair.a : contact_pair.b,
                 a_asked ? contact_pair.b : contact_pair.a);
}

void RaiseHit(State& state, uint32_t slot, uint32_t other, const EventContact& contact) {
  if (state.bodies[other].id < state.bodies[slot].id) std::swap(slot, other);
  const auto asks = [&](uint32_t body) {
    return state.details[body].properties.report_hit_speed.value_or(kInfinity) <= contact.speed;
  };
  if (asks(slot)) return RaisePairEvent(state, EventKind::kHit, slot, other, contact);
  if (asks(other)) RaisePairEvent(state, EventKind::kHit, other, slot, Reversed(contact));
}

void EndSensorOverlap(State& state, uint32_t overlap) {
  RaisePairEvent(state, EventKind::kSensorExited, state.sensor_overlaps[overlap].a,
                 state.sensor_overlaps[overlap].b);
  state.sensor_overlaps.Remove(overlap);
}

void EndPairEvents(State& state, uint32_t slot) {
  const uint32_t first = state.events.size();
  state.contact_pairs.ForEach(slot, [&](uint32_t contact_pair, uint32_t other) {
    if (const auto& arrival = state.contact_pairs[contact_pair].arrival)
      RaiseHit(state, slot, other, *arrival);
    if (state.contact_pairs[contact_pair].listener != 0)
      RaiseContactEnded(state, state.contact_pairs[contact_pair]);
    state.contact_pairs.Remove(contact_pair);
  });
  state.sensor_overlaps.ForEach(
      slot, [&](uint32_t overlap, uint32_t) { EndSensorOverlap(state, overlap); });
  SortEventsFrom(state, first);
}

void SortEventsFrom(State& state, uint32_t first) {
  if (first == state.events.size()) return;
  // EditAll would make each deletion in a transaction copy the events of all before it.
  for (uint32_t i = first; i < state.events.size(); ++i) state.events.Edit(i);
  const std::span<Event> added(&state.events.Edit(first), state.events.size() - first);
  std::ranges::sort(added, [](const Event& a, const Event& b) {
    return std::tie(a.id, a.kind, a.other_id) < std::tie(b.id, b.kind, b.other_id);
  });
}

}  // namespace taut

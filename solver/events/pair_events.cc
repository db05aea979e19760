#include "solver/events/pair_events.h"

#include <algorithm>
#include <span>
#include <tuple>

namespace taut {

void RaisePairEvent(State& state, EventKind kind, uint32_t slot, uint32_t other,
                    const std::optional<EventContact>& contact) {
  state.events.PushBack({.kind = kind,
                         .id = state.bodies[slot].id,
                         .tag = state.details[slot].properties.tag,
                         .tick = state.tick,
                         .other_id = state.bodies[other].id,
                         .other_tag = state.details[other].properties.tag,
                         .contact = contact});
}

void RaiseContactEnded(State& state, const Touch& touch) {
  const bool a_asked = state.bodies[touch.a].id == touch.asker;
  RaisePairEvent(state, EventKind::kContactEnded, a_asked ? touch.a : touch.b,
                 a_asked ? touch.b : touch.a);
}

void EndStay(State& state, uint32_t stay) {
  RaisePairEvent(state, EventKind::kSensorExited, state.stays[stay].a, state.stays[stay].b);
  state.stays.Remove(stay);
}

void EndTouchesAndStays(State& state, uint32_t slot) {
  const uint32_t first = state.events.size();
  state.touches.ForEach(slot, [&](uint32_t touch, uint32_t) {
    if (state.touches[touch].asker != 0) RaiseContactEnded(state, state.touches[touch]);
    state.touches.Remove(touch);
  });
  state.stays.ForEach(slot, [&](uint32_t stay, uint32_t) { EndStay(state, stay); });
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

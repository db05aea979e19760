#include "solver/events/sleep_events.h"

namespace taut {
namespace {

void Announce(State& state, uint32_t slot) {
  const Body& body = state.bodies[slot];
  if (!body.reports_sleep || body.activity == Activity::kSetAside) return;
  if (state.details[slot].announced == body.activity) return;
  state.details.Edit(slot).announced = body.activity;
  state.events.PushBack({body.awake() ? EventKind::kBodyWoke : EventKind::kBodySlept, body.id,
                         state.details[slot].properties.tag, state.tick});
}

}  // namespace

void StartSleepEvents(State& state, uint32_t slot) {
  const Body& body = state.bodies[slot];
  if (!body.reports_sleep || state.details[slot].announced) return;
  state.details.Edit(slot).announced =
      body.activity == Activity::kAsleep ? Activity::kAsleep : Activity::kAwake;
}

void RaiseSleepEvents(State& state, std::span<const uint32_t> changed) {
  if (state.feature_counts.sleep_listeners == 0) return;
  for (const uint32_t slot : changed) Announce(state, slot);
  for (const uint32_t slot : state.disturbed.members()) Announce(state, slot);  // after the solve
}

}  // namespace taut

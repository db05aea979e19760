#include "solver/step/set_aside.h"

#include "solver/events/pair_events.h"
#include "solver/state/activity.h"

namespace taut {

void SetAside(State& state, const LostBody& lost) {
  WakeNeighbors(state, lost.slot);
  EndPairEvents(state, lost.slot);
  RemovePairsOf(state, lost.slot);
  UnlistJointsOf(state, lost.slot);
  RemoveProxy(state, lost.slot);
  Halt(state, lost.slot, Activity::kSetAside);
  state.events.PushBack({lost.reason, state.bodies[lost.slot].id,
                         state.details[lost.slot].properties.tag, state.tick});
}

}  // namespace taut

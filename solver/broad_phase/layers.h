#ifndef TAUT_SOLVER_BROAD_PHASE_LAYERS_H_
#define TAUT_SOLVER_BROAD_PHASE_LAYERS_H_

#include "solver/state/body_records.h"

namespace taut {

// Where the next tick puts the body.
inline BroadPhaseLayer BroadPhaseLayerFor(const Body& body) {
  if (body.geometry == nullptr || body.activity == Activity::kSetAside)
    return BroadPhaseLayer::kNowhere;
  if (body.presence == Presence::kSensor) return BroadPhaseLayer::kSensors;
  if (body.presence == Presence::kQueryOnly) return BroadPhaseLayer::kQueryOnly;
  if (body.awake()) return BroadPhaseLayer::kMoving;
  return body.dynamic() ? BroadPhaseLayer::kSleeping : BroadPhaseLayer::kFixed;
}

}  // namespace taut

#endif  // TAUT_SOLVER_BROAD_PHASE_LAYERS_H_

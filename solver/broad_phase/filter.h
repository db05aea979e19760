#ifndef TAUT_SOLVER_BROAD_PHASE_FILTER_H_
#define TAUT_SOLVER_BROAD_PHASE_FILTER_H_

#include <cstdint>

#include "solver/state/state.h"

namespace taut {

// Whether layers, groups, joints and ignored pairs all let two bodies meet.
inline bool PassesFilters(const State& state, uint32_t slot_a, uint32_t slot_b) {
  const Body& a = state.bodies[slot_a];
  const Body& b = state.bodies[slot_b];
  if (a.no_collide_group != 0 && a.no_collide_group == b.no_collide_group) return false;
  if ((a.mask & b.layers) == 0 || (b.mask & a.layers) == 0) return false;
  const auto forbids = [](const Joint& joint) { return joint.enabled && !joint.collide_connected; };
  return state.joints.Find(slot_a, slot_b, forbids) == kNone &&
         state.ignored_pairs.Find(slot_a, slot_b) == kNone;
}

// Whether two bodies can be A and B of a Pair.
inline bool CanPair(const Body& a, const Body& b) {
  const auto present = [](const Body& body) {
    return body.geometry != nullptr && body.solid() && body.activity != Activity::kSetAside;
  };
  return present(a) && present(b) && b.dynamic() && (!a.dynamic() || a.id < b.id);
}

// A pair lasts only while its bounds overlap. A displaced body's bounds are out of date.
inline bool BoundsAllowPair(const State& state, uint32_t a, uint32_t b) {
  return state.displaced.Contains(a) || state.displaced.Contains(b) ||
         Overlap(state.proxies[a].bounds, state.proxies[b].bounds);
}

inline bool MayCollide(const State& state, uint32_t slot_a, uint32_t slot_b) {
  const Body& a = state.bodies[slot_a];
  const Body& b = state.bodies[slot_b];
  return (a.dynamic() || b.dynamic()) && a.solid() && b.solid() &&
         PassesFilters(state, slot_a, slot_b);
}

// For the stages that stop a body without a contact, and so know no side of a one-way body.
inline bool MayBlock(const State& state, uint32_t slot_a, uint32_t slot_b) {
  return !state.bodies[slot_a].one_way && !state.bodies[slot_b].one_way &&
         MayCollide(state, slot_a, slot_b);
}

}  // namespace taut

#endif  // TAUT_SOLVER_BROAD_PHASE_FILTER_H_

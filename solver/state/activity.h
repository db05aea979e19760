// Waking bodies and taking pairs away: the steps that edits and ticks have in common.
#ifndef TAUT_SOLVER_STATE_ACTIVITY_H_
#define TAUT_SOLVER_STATE_ACTIVITY_H_

#include <cstdint>
#include <vector>

#include "solver/state/state.h"

namespace taut {

// Does nothing to a body that is not dynamic, or is set aside. What the body touches wakes in the
// next tick.
void WakeBody(State& state, uint32_t slot);

// For a body that is about to move, change or go: wakes whatever it might be holding up.
void WakeNeighbors(State& state, uint32_t slot);

// Stops an awake body where it is, as asleep or set aside.
void Halt(State& state, uint32_t slot, Activity activity);

// Frees a list of manifolds.
void RemoveManifolds(State& state, uint32_t first);
void RemovePair(State& state, uint32_t slot);
void RemovePairsOf(State& state, uint32_t body);

// Takes the body out of its tree.
void RemoveProxy(State& state, uint32_t slot);

// Stops joints being solved, until a tick finds that they should be.
void UnlistJoint(State& state, uint32_t slot);
void UnlistJointsOf(State& state, uint32_t body);

// Marks a pair as listed, and returns its entry for State::awake_pairs.
AwakePair ListPair(State& state, uint32_t slot);

// Brings the awake lists up to date with the disturbed bodies, waking all that these touch or are
// joined to, and so on. No island is stored: it is whatever this reaches.
class Waker {
 public:
  // Appends to `pairs` those that are now awake; the caller merges them into the state's list.
  void Spread(State& state, std::vector<AwakePair>& pairs);

 private:
  void Visit(State& state, uint32_t slot, std::vector<AwakePair>& pairs);

  std::vector<AwakeBody> bodies_;
  std::vector<AwakeJoint> joints_;
};

// Drops from the awake lists what has gone or fallen asleep.
void PruneAwakeLists(State& state);

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_ACTIVITY_H_

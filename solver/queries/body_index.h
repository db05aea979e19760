// Finds the bodies that a query could meet.
//
// The state's trees hold bounds that were forecast as the last tick began. Most bodies are still
// within theirs. The strays, which an edit or the tick has taken outside, are kept in a tree here.
// Only a body that is awake or displaced can be one, so no others are ever looked at.
#ifndef TAUT_SOLVER_QUERIES_BODY_INDEX_H_
#define TAUT_SOLVER_QUERIES_BODY_INDEX_H_

#include <cstdint>
#include <vector>

#include "solver/queries/tree_walk.h"
#include "solver/state/state.h"

namespace taut {

class BodyIndex {
 public:
  // Before any walk, if the state may have changed in any way.
  void Refresh(const State& state);

  // Calls visit(slot) once for each body that a probe could meet within `limit`, which a visit may
  // lower. make_probe(room) gives a probe that is larger by that much all round. The order depends
  // on history.
  void Walk(const State& state, auto make_probe, const float& limit, auto visit) const {
    const auto probe = make_probe(0.0F);
    WalkTree(strays_, probe, limit, visit);
    const auto visit_shelved = [&](uint32_t slot) {
      if (stray_slots_.empty() || !notes_[slot].stray) visit(slot);
    };
    // What is fixed comes last: a level is the dearest thing to search, and least often in front.
    for (size_t i = state.trees.size(); i-- > 0;) {
      if (state.trees[i].root() == kNone) continue;
      const auto broad_phase_layer = static_cast<BroadPhaseLayer>(i);
      const bool exact = broad_phase_layer == BroadPhaseLayer::kFixed ||
                         broad_phase_layer == BroadPhaseLayer::kMoving;
      WalkTree(state.trees[i], exact ? probe : make_probe(kLastCreep), limit, visit_shelved);
    }
  }

 private:
  // A body keeps the bounds that it had before the tick in which it fell asleep. In a tick of one
  // second, the longest, it can have crept this far.
  static constexpr float kLastCreep = 0.04F;  // m

  struct Note {
    Aabb bounds;          // its own
    uint64_t stamp = 0;   // of the state that `bounds` is for
    uint64_t listed = 0;  // the latest refresh that found it astray
    bool stray = false;   // it is in `strays_`
  };

  void Check(const State& state, uint32_t slot);

  BoundsTree strays_;
  std::vector<uint32_t> stray_slots_;
  std::vector<Note> notes_;  // by slot
  std::vector<BoundsTree::Entry> added_;
  uint64_t refreshes_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_BODY_INDEX_H_

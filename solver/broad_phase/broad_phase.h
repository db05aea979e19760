// Keeps one rule true: two bodies have a Pair exactly when they may collide and their bounds
// overlap. So a pair is new exactly when the bounds did not overlap a tick ago, and no table of
// pairs is needed. The narrow phase removes the pairs that have drifted apart.
#ifndef TAUT_SOLVER_BROAD_PHASE_BROAD_PHASE_H_
#define TAUT_SOLVER_BROAD_PHASE_BROAD_PHASE_H_

#include <array>
#include <cstdint>
#include <vector>

#include "solver/core/parallel.h"
#include "solver/core/tree_query.h"
#include "solver/state/state.h"

namespace taut {

class BroadPhase {
 public:
  explicit BroadPhase(TreeQuery query) : query_(query) {}

  // Forecasts each awake or displaced body's travel, and gives it bounds that hold it.
  void UpdateBounds(State& state, bool only_displaced = false);
  // Creates the pairs that the new bounds make, and appends those that are awake.
  void FindPairs(State& state, std::vector<AwakePair>& awake);
  // Moves bodies to the trees that suit what they are doing now.
  void ReinsertProxies(State& state, std::span<const uint32_t> slots);
  // The bodies that got new bounds in this tick, in no particular order.
  void ForEachMoved(auto&& visit) const {
    for (const uint32_t slot : moved_earlier_) visit(slot);
    for (const uint32_t slot : moved_) visit(slot);
  }

 private:
  enum class Change : uint8_t {
    kNone,
    kMoved,
    kUnsure,  // the old bounds say nothing of which pairs it has
  };
  struct Candidate {
    uint32_t a, b;
  };
  struct Worker {
    std::vector<uint32_t> moved, misplaced, kinematic, crowded, hits;
    std::array<std::vector<uint32_t>, kBroadPhaseLayers> shifted;
    std::vector<Candidate> found;
  };

  void Forecast(State& state, uint32_t slot, bool displaced, float margin, Worker& worker);
  bool FindHits(const State& state, uint32_t slot, std::vector<uint32_t>& hits) const;
  void Search(const State& state, uint32_t slot, Worker& worker) const;
  bool IsNew(const State& state, uint32_t slot, uint32_t other) const;
  void WakeVacated(State& state);
  void MarkCrowded(State& state);

  TreeQuery query_;
  std::vector<Change> changes_;  // by slot; all kNone between ticks
  std::vector<Aabb> previous_;   // by slot, for a body that has changed
  std::vector<uint32_t> moved_, slots_;
  std::vector<uint32_t> moved_earlier_;  // in this tick, before a fracture
  std::vector<uint32_t> kinematic_;      // those in the tree of moving bodies
  std::array<std::vector<BoundsTree::Entry>, kBroadPhaseLayers> entries_;
  PerWorker<Worker> workers_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_BROAD_PHASE_BROAD_PHASE_H_

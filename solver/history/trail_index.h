// Finds the tracks that a query could meet at any moment of the window. A track's box holds its
// whole trail, so one index serves every tick, and nothing is spent on it until a query comes.
#ifndef TAUT_SOLVER_HISTORY_TRAIL_INDEX_H_
#define TAUT_SOLVER_HISTORY_TRAIL_INDEX_H_

#include <array>
#include <cstdint>
#include <vector>

#include "solver/history/tracks.h"
#include "solver/queries/tree_walk.h"

namespace taut {

// Holds all within `reach` of a point.
Aabb BoxAround(const Position& point, float reach);

class TrailIndex {
 public:
  // Before any walk, if the tracks may have changed.
  void Refresh(Tracks& tracks);

  // Calls visit(index) as WalkTree does.
  void Walk(const auto& probe, const float& limit, auto visit) const {
    for (const BoundsTree& tree : trees_) WalkTree(tree, probe, limit, visit);
  }

 private:
  // Two trees, so that the upkeep of those that move does not grow with those that rest.
  enum Tree : uint8_t { kMoving, kResting, kNeither };

  struct Trail {
    Aabb origins;
    float reach = 0;
    Aabb box;
    uint32_t stale_samples = 0;  // that `origins` holds, though the track has lost them
    Tree tree = kNeither;
  };

  static void Extend(const Tracks& tracks, const Track& track, uint32_t samples, Trail& trail);
  static Trail Trace(const Tracks& tracks, const Track& track);
  void Update(const Tracks& tracks, uint32_t index);

  std::array<BoundsTree, kNeither> trees_;
  std::array<std::vector<BoundsTree::Entry>, kNeither> added_;
  std::vector<Trail> trails_;  // by track
};

}  // namespace taut

#endif  // TAUT_SOLVER_HISTORY_TRAIL_INDEX_H_

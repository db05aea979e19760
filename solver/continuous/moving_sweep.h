// Continuous collision between bodies that move.
//
// Contacts foresee a hit from the velocities that a tick starts with. This looks at the paths that
// the bodies then really took, and puts back those that passed into each other. They keep their
// velocities, so the next tick's contact exchanges the momentum.
#ifndef TAUT_SOLVER_CONTINUOUS_MOVING_SWEEP_H_
#define TAUT_SOLVER_CONTINUOUS_MOVING_SWEEP_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/core/tree_query.h"
#include "solver/state/state.h"

namespace taut {

// A body that went far enough in the tick to pass through another.
struct FastBody {
  uint32_t slot;
  Position start;
  Vec3 shift;  // before this sweep, which may shorten the one in its Proxy
  Quat start_rotation;
  Vec3 turn;
  bool unforeseen = false;  // the tick threw it where no contact looked, so it counts as continuous
};

class MovingSweep {
 public:
  // Appends the bodies that it moved to `stopped`. Those in `overflowed`, which is sorted, have no
  // path.
  void Run(State& state, TreeQuery query, std::span<const FastBody> fast,
           std::span<const uint32_t> overflowed, std::vector<uint32_t>& stopped);

  // A body's motion over the tick, taken to be steady.
  struct Path {
    Position CenterAt(float time) const { return start + time * shift; }
    Quat RotationAt(float time) const;

    uint32_t slot = kNone;
    Position start;
    Quat rotation;
    Vec3 shift, turn;
    bool fast = false, unforeseen = false;
  };

 private:
  // The earliest hit that a body must give way to.
  struct Stop {
    float time = 1;
    uint32_t other = kNone;  // path
    Vec3 carry;              // how far the other takes it along in the rest of the tick
  };
  struct Encounter {
    uint32_t first, second;  // paths
  };

  uint32_t PathOf(const State& state, uint32_t slot);
  void FindEncounters(const State& state, TreeQuery query, uint32_t fast_count);
  void Judge(const State& state, Encounter encounter);
  void Apply(State& state, TreeQuery query, const Stop& stop, Path& path);

  std::vector<Path> paths_;        // those of fast bodies first
  std::vector<uint32_t> path_of_;  // by slot; all kNone between ticks
  std::vector<Encounter> encounters_;
  std::vector<Stop> stops_, earlier_stops_;  // by path: of this round, and of the last
  BoundsTree swept_tree_;                    // of paths; empty between ticks
  std::vector<BoundsTree::Entry> entries_;
  std::vector<uint32_t> hits_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_CONTINUOUS_MOVING_SWEEP_H_

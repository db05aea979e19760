// Keeps the manifolds of awake pairs up to date.
//
// A pair is looked at again only when its bodies have used up its slack. Until then a pair that is
// apart stays apart, and one that touches keeps its manifolds, whose separations the solver carries
// on from tick to tick. The idea is Box3D's contact recycling.
#ifndef TAUT_SOLVER_CONTACTS_CONTACT_UPDATER_H_
#define TAUT_SOLVER_CONTACTS_CONTACT_UPDATER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/contacts/fixed_neighbors.h"
#include "solver/contacts/manifold_builder.h"
#include "solver/contacts/pair_collision.h"
#include "solver/core/parallel.h"
#include "solver/state/state.h"

namespace taut {

class ContactUpdater {
 public:
  struct Counts {
    void operator+=(const Counts& more) {
      collided += more.collided;
      parted += more.parted;
    }
    uint32_t collided = 0, parted = 0;
  };

  // Wakes the sleeping bodies that are touched. A pair whose bounds have parted is removed, and its
  // entry's slot set to kNone.
  Counts Update(State& state, std::span<AwakePair> pairs);
  // The same for pairs that are new, or newly awake.
  Counts Admit(State& state, std::span<AwakePair> pairs);

 private:
  // Only one thread may take manifolds from the pool, so a change in their number waits for it.
  struct Replacement {
    AwakePair* pair;
    uint32_t first, count;  // in Worker::manifolds
  };
  struct Worker {
    std::vector<Replacement> replacements;
    std::vector<Manifold> manifolds;
    std::vector<AwakePair*> stale, parted;
    std::vector<uint32_t> touched;
    uint32_t collided = 0;
    size_t cost = 0;
    CollideQuery query;
    Collision collision;
    PairNeighbors neighbors;
    std::vector<Manifold> built = std::vector<Manifold>(kMaxSurfaceManifolds);
  };

  Counts Run(State& state, std::span<AwakePair> pairs, uint32_t grain);
  // Lists the pairs that have parted, and those that have used up their slack.
  static void FindStalePairs(const State& state, std::span<AwakePair> pairs,
                             const CollisionHorizon& horizon, Worker& worker);
  static void Recollide(State& state, AwakePair& pair, const CollisionHorizon& horizon,
                        Worker& worker);
  static void Keep(State& state, const PairFrame& frame, AwakePair& pair,
                   std::span<Manifold> manifolds, Worker& worker);
  static void Commit(State& state, Worker& worker);

  PerWorker<Worker> workers_;
  size_t cost_ = 0;  // since Update last began
};

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_CONTACT_UPDATER_H_

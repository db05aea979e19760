// Collides compounds child by child. A caller that follows a pair from tick to tick can tell it
// much that saves work.
#ifndef TAUT_SOLVER_NARROW_PHASE_COMPOUND_PAIR_H_
#define TAUT_SOLVER_NARROW_PHASE_COMPOUND_PAIR_H_

#include <cstdint>
#include <span>

#include "solver/narrow_phase/collide.h"

namespace taut {

struct CompoundHints {
  struct Normal {
    uint32_t part_a, part_b;
    Vec3 normal;
  };

  // Those of the last manifolds. The searches between the same children start from them.
  std::span<const Normal> normals;

  // B's rotation vector about the query's origin, over as long as its travel. The query's margin
  // holds `turn_margin` for that, which is far more than most children need.
  Vec3 turn;
  float turn_margin = 0;

  // For ChildClearances: what is left of the distance that was reserved after the last call.
  float slack = -kInfinity;
  float pace = kInfinity;  // how far any point of B moves in a tick, relative to A
};

// Either or both is a compound, and B is no surface.
void CollideCompounds(const CollideQuery& query, const CompoundHints& hints, CollideCache& cache,
                      Collision& result);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_COMPOUND_PAIR_H_

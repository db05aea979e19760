// Which bodies a radial impulse reaches, and how it pushes each.
#ifndef TAUT_SOLVER_WORLD_BLAST_H_
#define TAUT_SOLVER_WORLD_BLAST_H_

#include <cstdint>
#include <vector>

#include "solver/core/tree_query.h"
#include "solver/state/state.h"

namespace taut {

struct BlastImpulse {
  uint32_t slot = 0;
  Vec3 impulse;
  Vec3 arm;  // from the centre of mass
};

// By id. It sees every edit so far.
std::vector<BlastImpulse> FindBlastImpulses(const State& state, TreeQuery query,
                                            const RadialImpulse& blast);

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_BLAST_H_

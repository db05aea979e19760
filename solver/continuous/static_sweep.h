#ifndef TAUT_SOLVER_CONTINUOUS_STATIC_SWEEP_H_
#define TAUT_SOLVER_CONTINUOUS_STATIC_SWEEP_H_

#include <cstdint>
#include <vector>

#include "solver/core/tree_query.h"
#include "solver/state/state.h"

namespace taut {

// The share of a tick's shift and turn that a dynamic body can make from its pose in the state
// without passing into something fixed. Contacts see most hits coming; this catches the rest, such
// as a body that the solve itself has just thrown. `hits` is scratch space.
float FreeShareOfMotion(const State& state, TreeQuery query, uint32_t slot, const Vec3& shift,
                        const Vec3& turn, std::vector<uint32_t>& hits);

}  // namespace taut

#endif  // TAUT_SOLVER_CONTINUOUS_STATIC_SWEEP_H_

// The distance between two convex parts, or the depth of their overlap.
#ifndef TAUT_SOLVER_QUERIES_SEPARATION_H_
#define TAUT_SOLVER_QUERIES_SEPARATION_H_

#include <optional>

#include "solver/queries/convex.h"

namespace taut {

struct Separation {
  double distance = 0;  // negative in an overlap
  WideVec normal = {};  // unit, from the target to the mover
  WideVec point = {};   // on the target's core
};

// Of the cores, if they are apart. `guess` is roughly the normal, at any length.
std::optional<Separation> CoreDistance(const Convex& target, const Convex& mover,
                                       const WideVec& guess);

// Of cores that touch or overlap: the shortest move that parts them. It finds no point.
Separation CorePenetration(const Convex& target, const Convex& mover);

// Of the cores, in either case.
Separation CoreSeparation(const Convex& target, const Convex& mover);

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_SEPARATION_H_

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

// Of the cores, if they are apart. `guess` is roughly the normal, at any length. Once the
// distance is sure to exceed `enough`, it may return any that does, with no normal or point.
std::optional<Separation> CoreDistance(const Convex& target, const Convex& mover,
                                       const WideVec& guess, double enough = kInfinity);

// Gives a point to the gap along some axis, if a corner of one core is then on the other. Neither
// is a hull.
std::optional<Separation> MeetAtCorner(const Convex& target, const Convex& mover, Separation gap);

// Of cores that touch or overlap: the shortest move that parts them. It finds no point.
Separation CorePenetration(const Convex& target, const Convex& mover);

// Of the cores, in either case. `enough` may be negative.
Separation CoreSeparation(const Convex& target, const Convex& mover, double enough = kInfinity);

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_SEPARATION_H_

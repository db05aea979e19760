// The guard against tunnelling through static geometry.
#ifndef TAUT_SOLVER_NARROW_PHASE_TIME_OF_IMPACT_H_
#define TAUT_SOLVER_NARROW_PHASE_TIME_OF_IMPACT_H_

#include "solver/narrow_phase/collide.h"

namespace taut {

// A solid's motion over one tick: at time t in [0, 1] its pivot has moved by t * travel, and
// it has turned about the pivot by the rotation vector t * turn, which may exceed a full turn.
struct Sweep {
  const Geometry* geometry = nullptr;
  Vec3 local_pivot;  // the centre of mass, in the shape's frame
  Vec3 pivot;
  Quat rotation;
  Vec3 travel;
  Vec3 turn;
};

// The time at which to stop the sweep so that it neither sinks deep into `obstacle` nor passes
// through it, or `latest` if it can go that far. Shallow overlap is left to the contact solver, so
// a shape that slides or rolls along the obstacle, or leaves it, is never stopped. Nor is
// a mesh or a height field, which can only be the obstacle.
float TimeOfImpact(const Sweep& sweep, const PlacedShape& obstacle, float latest);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_TIME_OF_IMPACT_H_

// Where a world's objects are in world space, for drawing them. Asking changes nothing.
#ifndef TAUT_SOLVER_WORLD_PLACEMENT_H_
#define TAUT_SOLVER_WORLD_PLACEMENT_H_

#include <vector>

#include "taut/world.h"

namespace taut {

struct PlacedConstraint {
  ConstraintId id = 0;
  BodyId body_a = kWorldBody, body_b = kWorldBody;
  Frame a, b;
};

struct PlacedBody {
  BodyId id = 0;
  Motion motion = Motion::kDynamic;
  Activity activity = Activity::kAwake;
  Position center;  // of mass
  Vec3 min, max;    // its world-aligned bounds, less `center`
};

std::vector<PlacedConstraint> PlacedConstraints(const World& world);  // the enabled ones, by id
std::vector<PlacedBody> PlacedBodies(const World& world);             // those with a shape, by id

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_PLACEMENT_H_

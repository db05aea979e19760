// Where a world's objects are. Asking changes nothing.
#ifndef TAUT_EMBED_PLACEMENT_H_
#define TAUT_EMBED_PLACEMENT_H_

#include <vector>

#include "taut/embed/aabb.h"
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
  Position center;          // of mass
  Vec3 min, max;            // its world-aligned bounds, less `center`
  bool has_guides = false;  // wheels, a belt, a solid side, a thrust or a volume
};

struct PlacedWheel {
  WheelState state;
  float radius = 0;
};

std::vector<PlacedConstraint> PlacedConstraints(const World& world);  // the enabled ones, by id
std::vector<PlacedBody> PlacedBodies(const World& world);             // those with a shape, by id

std::vector<PlacedWheel> PlacedWheels(const World& world,
                                      BodyId id);  // none unless it is a vehicle

// In the shape's own frame.
const Aabb& ShapeBounds(const Shape& shape);
// Likewise, with its scale, its children and its patches. The body must have a shape.
const Aabb& BodyShapeBounds(const World& world, BodyId id);

// The frames, in world space, that a definition's anchors and axes give. A kind with no anchor has
// it at `child_center`.
absl::StatusOr<LocalFrames> WorldFramesOf(const ConstraintDef& def, const Position& child_center);

}  // namespace taut

#endif  // TAUT_EMBED_PLACEMENT_H_

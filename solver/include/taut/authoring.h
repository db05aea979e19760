// Changes to the masses and inertias of a jointed rig that make it easier to solve.
#ifndef TAUT_AUTHORING_H_
#define TAUT_AUTHORING_H_

#include "taut/fields.h"
#include "taut/types.h"

namespace taut {

// The dynamic bodies that enabled constraints connect to `root`. The walk ends at the world and at
// bodies that are not dynamic. A body's parent is its neighbour nearest the root, whichever way
// round the constraint is; in a loop, the lowest id wins a tie.
struct Skeleton {
  BodyId root = 0;    // must be dynamic
  GroupId group = 0;  // follow only this group's constraints; 0 follows all

  static constexpr void ListFields(auto& field) {
    field("root", &Skeleton::root, {.id = IdSpace::kBody});
    field("group", &Skeleton::group, {.id = IdSpace::kGroup});
  }
};

// Raises moments of inertia until, within `max_ratio`, each body's greatest moment matches the sum
// of its children's, and its own least. None ever passes the sum that the whole skeleton began
// with.
struct InertiaOptimization {
  Skeleton skeleton;
  float max_ratio = 4;  // from 2
  int passes = 8;       // each at most doubles a moment

  static constexpr void ListFields(auto& field) {
    using T = InertiaOptimization;
    field("skeleton", &T::skeleton);
    field("max_ratio", &T::max_ratio);
    field("passes", &T::passes);
  }
};

// Raises light bodies until no two joined ones differ by more than `max_ratio`, and then scales all
// back to the total that they had. Inertias follow the masses.
struct MassOptimization {
  Skeleton skeleton;
  float max_ratio = 4;  // from 1

  static constexpr void ListFields(auto& field) {
    field("skeleton", &MassOptimization::skeleton);
    field("max_ratio", &MassOptimization::max_ratio);
  }
};

}  // namespace taut

#endif  // TAUT_AUTHORING_H_

#ifndef TAUT_SOLVER_WORLD_PARTS_H_
#define TAUT_SOLVER_WORLD_PARTS_H_

#include "solver/queries/asker.h"
#include "solver/state/state.h"
#include "solver/world/reporter.h"
#include "solver/world/stepper.h"
#include "taut/world.h"

namespace taut {

struct World::Parts {
  explicit Parts(SimdLevel level) : simd(level), stepper(level) {}

  SimdLevel simd;
  State state;
  Stepper stepper;
  Reporter reporter;
  Asker asker;
};

// For the parts of the public API that are not members of World.
struct WorldAccess {
  static World::Parts& PartsOf(const World& world) { return *world.parts_; }
};

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_PARTS_H_

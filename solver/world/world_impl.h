#ifndef TAUT_SOLVER_WORLD_WORLD_IMPL_H_
#define TAUT_SOLVER_WORLD_WORLD_IMPL_H_

#include "solver/queries/query_executor.h"
#include "solver/state/state.h"
#include "solver/step/reporter.h"
#include "solver/step/stepper.h"
#include "taut/world.h"

namespace taut {

struct World::Impl {
  explicit Impl(SimdLevel level) : simd(level), stepper(level) {}

  SimdLevel simd;
  State state;
  Stepper stepper;
  Reporter reporter;
  QueryExecutor query_executor;
};

// For the parts of the public API that are not members of World.
struct WorldAccess {
  static World::Impl& ImplOf(const World& world) { return *world.impl_; }
};

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_WORLD_IMPL_H_

// Drag, and the change of buoyancy within a tick, as springs and dampers that are implicit in each
// sub-step. As forces they would make a light or a thin body jump about.
#ifndef TAUT_SOLVER_VOLUMES_FLUID_ROWS_H_
#define TAUT_SOLVER_VOLUMES_FLUID_ROWS_H_

#include <vector>

#include "solver/scalar/row.h"
#include "solver/volumes/volumes.h"

namespace taut {

class FluidRows {
 public:
  // `volumes` is null if they did nothing in this tick.
  void Run(const ScalarJob& job, const Volumes* volumes, const Pass& pass);

 private:
  struct Spring {
    TwistRow axis, response;
    float stiffness, damping, flow;
    float gain;  // of its rate, on its impulse
    float impulse;
  };
  struct Immersed {
    RowBody body;
    uint32_t end_spring;
  };

  void Add(const ScalarJob& job, uint32_t slot, const Immersion& immersion);

  std::vector<Immersed> bodies_;
  std::vector<Spring> springs_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_VOLUMES_FLUID_ROWS_H_

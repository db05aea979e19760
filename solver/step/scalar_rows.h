// All of a batch's rows that are solved one at a time; see scalar/row.h.
#ifndef TAUT_SOLVER_STEP_SCALAR_ROWS_H_
#define TAUT_SOLVER_STEP_SCALAR_ROWS_H_

#include <vector>

#include "solver/scalar/coupling_rows.h"
#include "solver/scalar/rolling_rows.h"
#include "solver/vehicles/vehicle_rows.h"
#include "solver/volumes/fluid_rows.h"

namespace taut {

// What the stages before the solve have found for them.
struct ScalarSources {
  const WheelCaster& wheels;
  const Volumes* volumes;  // null if they did nothing
};

class ScalarRows {
 public:
  void Run(const ScalarJob& job, const ScalarSources& sources, const Pass& pass) {
    fluids_.Run(job, sources.volumes, pass);
    rolling_.Run(job, pass);
    vehicles_.Run(job, sources.wheels, pass);
    couplings_.Run(job, pass);
  }
  void Inspect(const ScalarJob& job, std::vector<Suspect>& suspects) {
    couplings_.Inspect(job, suspects);
  }
  // Returns what the world's hash gains.
  uint64_t Store(const ScalarJob& job, Accepted accepted) {
    return rolling_.Store(job, accepted) + vehicles_.Store(job, accepted) +
           couplings_.Store(job, accepted);
  }

 private:
  FluidRows fluids_;
  RollingRows rolling_;
  VehicleRows vehicles_;
  CouplingRows couplings_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_STEP_SCALAR_ROWS_H_

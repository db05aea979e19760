#ifndef TAUT_SOLVER_STATE_TUNING_H_
#define TAUT_SOLVER_STATE_TUNING_H_

#include "taut/step.h"

namespace taut {

// What a world's settings come to at its tick rate.
struct Tuning {
  int substeps = 1;
  int iterations = 1;  // of each pass
  float tau = 0, damping = 1;
};

inline Tuning TuningOf(const WorldSettings& settings) {
  return {settings.substeps, settings.iterations, settings.tau, settings.damping};
}

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_TUNING_H_

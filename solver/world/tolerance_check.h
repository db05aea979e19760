#ifndef TAUT_SOLVER_WORLD_TOLERANCE_CHECK_H_
#define TAUT_SOLVER_WORLD_TOLERANCE_CHECK_H_

#include "absl/status/status.h"
#include "taut/embed/checks.h"
#include "taut/limits.h"

namespace taut {

// Of a world or a group.
inline absl::Status CheckTolerance(float tolerance) {
  if (tolerance == 0) return absl::OkStatus();
  return CheckRange("tolerance", tolerance, limits::kMinTolerance, limits::kMaxTolerance);
}

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_TOLERANCE_CHECK_H_

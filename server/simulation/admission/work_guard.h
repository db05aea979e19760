#ifndef TAUT_SERVER_SIMULATION_ADMISSION_WORK_GUARD_H_
#define TAUT_SERVER_SIMULATION_ADMISSION_WORK_GUARD_H_

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "server/base/errors.h"
#include "server/simulation/admission/admission.h"
#include "taut/embed/metering.h"

namespace taut::simulation {

// Decides when to stop one tick, correction or batch. Admission goes by a forecast, which knows
// nothing of children, triangles, manifolds, events or extra sub-steps; this goes by the work done.
class WorkGuard {
 public:
  static constexpr const char* kInATick = "or more units of work in a tick";

  // `things` names the work in an error. `caller` fails once nobody waits for it.
  WorkGuard(const Admission& admission, const char* things, Interrupt caller = nullptr)
      : admission_(admission), things_(things), caller_(std::move(caller)) {}

  // Errors name no field.
  absl::Status Check(const Progress& progress, size_t undo_work);

  // Whether Check failed for the work itself, so that it would fail again.
  bool is_over_limit() const { return over_limit_; }

 private:
  absl::Status Reserve(size_t bytes);

  const Admission& admission_;
  const char* things_;
  Interrupt caller_;
  size_t granted_bytes_ = kFreeGrowthBytes;
  std::vector<Reservation> reservations_;
  bool over_limit_ = false;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ADMISSION_WORK_GUARD_H_

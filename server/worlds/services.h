#ifndef TAUT_SERVER_WORLDS_SERVICES_H_
#define TAUT_SERVER_WORLDS_SERVICES_H_

#include <cstddef>
#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "server/base/errors.h"
#include "server/base/task_thread.h"
#include "server/scheduler/memory_budget.h"
#include "server/scheduler/scheduler.h"
#include "server/shapes/limits.h"
#include "server/simulation/admission/admission.h"
#include "server/simulation/codec/shapes.h"
#include "server/worlds/limits.h"
#include "server/worlds/stats.h"

namespace taut::worlds {

// What the worlds of one server share. Any thread may use it.
struct Services {
  simulation::Admission NewAdmission() const {
    return simulation::Admission(limits, [this](size_t bytes) { return memory.Reserve(bytes); });
  }

  // Keep the result while the shape is cooked. Errors name the field within the shape.
  absl::StatusOr<simulation::Reservation> AdmitShape(const ShapeDef& def) const {
    constexpr size_t kMemoryPerComplexity =
        8 * shapes::kBytesPerComplexity;  // with a mesh's tree as it is built
    const char* field = std::holds_alternative<MeshDef>(def) ? "mesh" : "height_field";
    TAUT_RETURN_IF_ERROR(Within(field, simulation::CheckTriangles(def, limits)));
    auto reservation = memory.Reserve(kMemoryPerComplexity * simulation::ComplexityOf(def));
    TAUT_RETURN_IF_ERROR(Within("kind", reservation.status()));
    return reservation;
  }

  void Notice(const std::string& world, const std::string& message) const {
    if (notify) notify(world, message);
  }

  const Limits& limits;
  scheduler::MemoryBudget& memory;
  scheduler::Scheduler& scheduler;
  TaskThread& timers;
  Notify notify;
};

}  // namespace taut::worlds

#endif  // TAUT_SERVER_WORLDS_SERVICES_H_

#ifndef TAUT_SERVER_SIMULATION_ADMISSION_BATCH_COST_H_
#define TAUT_SERVER_SIMULATION_ADMISSION_BATCH_COST_H_

#include <cstddef>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "taut/v1/batch.pb.h"

namespace taut::simulation {

// The cost of some batches, estimated from their commands without looking at the world.
struct BatchCost {
  // In one request, and in the batches that are stamped for one tick. One such command may touch
  // every body, and cannot be interrupted.
  static constexpr size_t kMaxProjections = 64;
  static constexpr size_t kMaxRadialImpulses = 1024;
  static constexpr size_t kMaxPoses = 1 << 20;
  // For one tick alone: a request's commands stop at its deadline, but a tick has none.
  static constexpr size_t kMaxStampedWholeWorld = 1024;

  static BatchCost Of(const v1::Batch& batch);
  BatchCost& operator+=(const BatchCost& other) { return Add(other, 1); }
  BatchCost& operator-=(const BatchCost& other) { return Add(other, -1); }

  // As WorldLimits::max_work counts it, in a world of that many bodies and constraints.
  size_t Work(size_t objects) const {
    return commands + poses + (projections + radial_impulses + whole_world) * objects;
  }

  absl::Status CheckRequest(size_t max_commands) const;  // errors name "batches"
  absl::Status CheckTick(size_t max_commands) const;     // errors name "tick"

  size_t commands = 0;
  size_t projections = 0, radial_impulses = 0, poses = 0;
  size_t whole_world = 0;  // other commands that may touch every body
  size_t growing = 0;      // commands that may make the world larger or its ticks longer

 private:
  BatchCost& Add(const BatchCost& other, int sign);
  absl::Status Check(absl::string_view field, size_t max_commands, absl::string_view where) const;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ADMISSION_BATCH_COST_H_

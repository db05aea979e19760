// From the properties that a user gives to the records that a tick reads.
#ifndef TAUT_SOLVER_WORLD_BODY_DEFINITION_H_
#define TAUT_SOLVER_WORLD_BODY_DEFINITION_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "solver/geometry/mass.h"
#include "solver/state/state.h"

namespace taut {

inline constexpr uint32_t kMaxVacatedBoxes = 4096;  // further ones are merged into the last

// Properties that have passed every check, and what follows from them.
struct BodyDefinition {
  BodyProperties properties;
  const Geometry* geometry = nullptr;
  BodyMass mass;
  uint32_t group = 0;  // slot
  const Geometry* crouching = nullptr;
  std::shared_ptr<const Shape> derived_shape;
  std::shared_ptr<const VehicleModel> vehicle;
};

// What a shape is about to become.
struct NewShape {
  ShapeId id = 0;
  std::shared_ptr<const Shape> shape;
};

inline ShapeId CrouchShapeOf(const BodyProperties& properties) {
  return properties.character ? properties.character->crouch_shape : 0;
}

absl::StatusOr<BodyDefinition> DefineBody(const State& state, const BodyProperties& properties,
                                          const NewShape& new_shape = {});

// Writes a definition into a body that has none, and counts it as a user of its shape and group.
void InstallDefinition(State& state, uint32_t slot, const BodyDefinition& definition);
void UninstallDefinition(State& state, uint32_t slot);

// Changes a live body. Its origin stays where it is, and so do its joints' anchors.
void RedefineBody(State& state, uint32_t slot, const BodyDefinition& definition);

// For a body that is about to jump, change or go. Wakes what it may be holding up.
void DisturbSurroundings(State& state, uint32_t slot);

// After a change to a body's pose, velocity or definition: stops it on its locked axes, wakes it if
// it can move, and brings its hash and the next report up to date.
void ConcludeEdit(State& state, uint32_t slot);

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_BODY_DEFINITION_H_

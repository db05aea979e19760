// Carries out commands and scenes on a solver's world. The caller has checked for unknown fields.
#ifndef TAUT_SERVER_SIMULATION_COMMANDS_H_
#define TAUT_SERVER_SIMULATION_COMMANDS_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "taut/simd.h"
#include "taut/v1/command.pb.h"
#include "taut/v1/scene.pb.h"
#include "taut/world.h"

namespace taut::simulation {

using IdList = google::protobuf::RepeatedField<uint32_t>;

// A create command adds its object's id to `created`. Errors name the field from the kind of
// command down: "create_body.mass".
absl::Status RunCommand(const v1::Command& command, World& world, IdList& created);

// Errors name the field within `settings`.
absl::Status SetSettings(const v1::WorldSettings& settings, World& world);

// Errors name the field within `scene`: "bodies[3].mass".
absl::StatusOr<World> BuildWorld(const v1::Scene& scene, std::optional<SimdLevel> simd);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_COMMANDS_H_

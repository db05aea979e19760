// Carries out commands and scenes on a solver's world. The caller has checked for unknown fields.
#ifndef TAUT_SERVER_SIMULATION_COMMANDS_COMMANDS_H_
#define TAUT_SERVER_SIMULATION_COMMANDS_COMMANDS_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/base/errors.h"
#include "server/simulation/codec/shapes.h"
#include "server/simulation/prefabs/prefabs.h"
#include "taut/simd.h"
#include "taut/v1/command.pb.h"
#include "taut/v1/scene.pb.h"
#include "taut/world.h"

namespace taut::simulation {

using IdList = google::protobuf::RepeatedField<uint32_t>;

// State that the batches of one request, or the objects of one scene, share.
struct RequestScope {
  // A short command may register, spawn or delete many objects. Those of failed batches count too.
  static constexpr size_t kMaxPrefabWork = 1 << 20;

  Uploads uploads;
  size_t prefab_work = 0;
  Interrupt interrupt;  // polled before each command and each object of a scene
};

// What a command acts on.
struct CommandContext {
  World& world;
  Prefabs& prefabs;
  RequestScope& request;
};

// A create command adds its object's id to `created`. Errors name the field from the kind of
// command down: "create_body.mass".
absl::Status RunCommand(const v1::Command& command, const CommandContext& context, IdList& created);

// Errors name the field within `settings`.
absl::Status SetSettings(const v1::WorldSettings& settings, World& world);

// Errors name the field within `scene`: "bodies[3].mass".
absl::StatusOr<World> BuildWorld(const v1::Scene& scene, std::optional<SimdLevel> simd,
                                 Prefabs& prefabs, RequestScope& request);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_COMMANDS_COMMANDS_H_

// The commands whose arguments are parallel arrays.
#ifndef TAUT_SERVER_SIMULATION_COMMANDS_PACKED_COMMANDS_H_
#define TAUT_SERVER_SIMULATION_COMMANDS_PACKED_COMMANDS_H_

#include "absl/status/status.h"
#include "taut/v1/command.pb.h"
#include "taut/world.h"

namespace taut::simulation {

absl::Status SetPoses(const v1::SetPoses& command, World& world);
absl::Status SetVelocities(const v1::SetVelocities& command, World& world);
absl::Status ApplyImpulses(const v1::ApplyImpulses& command, World& world);
absl::Status SetServoTargets(const v1::ServoTargets& command, World& world);
absl::Status ShedChildren(const v1::ShedChildren& command, World& world);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_COMMANDS_PACKED_COMMANDS_H_

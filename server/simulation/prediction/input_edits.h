// The list of commands that a predictor runs, and how a packet edits it. A character's input, which
// is most of the traffic, takes 4 bytes and 4 more for each number that is not 0.
#ifndef TAUT_SERVER_SIMULATION_PREDICTION_INPUT_EDITS_H_
#define TAUT_SERVER_SIMULATION_PREDICTION_INPUT_EDITS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "taut/store/v1/packet.pb.h"
#include "taut/v1/command.pb.h"

namespace taut::prediction {

using CommandPtr = std::shared_ptr<const v1::Command>;

struct Input {
  uint64_t tick = 0;  // the number of ticks done when it runs
  bool own = false;   // it is of the player's source
  CommandPtr command;
  uint64_t fingerprint = 0;  // only the world has these
};

// Turns the list with the fingerprints `held` into `inputs`. `tick` is the packet's.
store::v1::InputEdits WriteEdits(std::span<const uint64_t> held, std::span<const Input> inputs,
                                 uint64_t tick);

// Returns the earliest tick that it changed. Inputs must be in order of tick, from `first_tick` to
// at most kMaxTicksAhead after `tick`. After an error `inputs` means nothing.
absl::StatusOr<std::optional<uint64_t>> ApplyEdits(const store::v1::InputEdits& edits,
                                                   uint64_t first_tick, uint64_t tick,
                                                   std::vector<Input>& inputs);

}  // namespace taut::prediction

#endif  // TAUT_SERVER_SIMULATION_PREDICTION_INPUT_EDITS_H_

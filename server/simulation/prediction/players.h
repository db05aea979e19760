// A world's side of prediction.
#ifndef TAUT_SERVER_SIMULATION_PREDICTION_PLAYERS_H_
#define TAUT_SERVER_SIMULATION_PREDICTION_PLAYERS_H_

#include <cstddef>

#include "server/simulation/state_machine/simulation.h"
#include "taut/v1/player.pb.h"

namespace taut::prediction {

inline constexpr size_t kMaxPlayers = 256;  // in one request

using Players = google::protobuf::RepeatedPtrField<v1::Player>;
using PlayerUpdates = google::protobuf::RepeatedPtrField<v1::PlayerUpdate>;

// One for each player. An error names the field under "players[i]". The simulation's edits must
// have been reported, and it stays as it is.
PlayerUpdates UpdatePlayers(simulation::Simulation& simulation, const Players& players,
                            const Interrupt& interrupt = nullptr);

}  // namespace taut::prediction

#endif  // TAUT_SERVER_SIMULATION_PREDICTION_PLAYERS_H_

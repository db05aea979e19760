#ifndef TAUT_SERVER_SIMULATION_PREDICTION_PACKET_MAKER_H_
#define TAUT_SERVER_SIMULATION_PREDICTION_PACKET_MAKER_H_

#include <cstdint>
#include <set>
#include <vector>

#include "absl/status/status.h"
#include "server/simulation/prediction/checksums.h"
#include "server/simulation/prediction/holdings.h"
#include "server/simulation/prediction/window.h"
#include "server/simulation/reads/interest.h"
#include "server/simulation/state_machine/simulation.h"
#include "taut/store/v1/packet.pb.h"
#include "taut/v1/player.pb.h"

namespace taut::prediction {

// Makes one player's next packet, which takes its predictor from one confirmed tick to the next.
//
// The predictor holds the bodies of its interest and all that can act on them from the first of
// those ticks on, so the commands that name them give it the world's bits. The caller shows it the
// world at both ticks in turn.
class PacketMaker {
 public:
  static constexpr uint32_t kMaxDelayTicks = 64;

  PacketMaker(const v1::Player& player, const simulation::Simulation& simulation)
      : player_(player), simulation_(simulation), now_(simulation.world().tick()) {}

  // Reads the request. Errors of all these name the field within the player.
  absl::Status Open(const simulation::History& history);
  uint64_t first_tick() const { return first_tick_; }
  uint64_t last_tick() const { return last_tick_; }
  // Makes it a packet that holds a whole state, of a checkpoint.
  void RestartAtCheckpoint();

  // At first_tick(). It may restart instead, and then wants this call again at last_tick().
  absl::Status Begin(Window& window);
  // At last_tick().
  absl::Status Finish(const simulation::WorldState& state, v1::PlayerUpdate& update);
  // In the place of those two, for a world that has no state to send yet.
  void Skip(v1::PlayerUpdate& update);
  // The first that was refused.
  const absl::Status& feedback_status() const { return feedback_status_; }

 private:
  absl::Status ReadCursor();
  absl::Status ReadFeedback(absl::string_view bytes);
  void Resend(uint32_t number);
  bool MayAnswer();
  void Restart();
  std::vector<BodyId> FindInterest() const;
  std::vector<BodyId> FindChanged(const World& world) const;
  bool AddInputs(const Window& window, std::vector<BodyId>& opaque);
  void AddInput(const WindowCommand& command, const simulation::WorldState& state,
                std::vector<BodyId>& opaque);
  bool Holds(BodyId id) const;
  void Keep(const std::string& packet);

  const v1::Player& player_;
  const simulation::Simulation& simulation_;
  const uint64_t now_;
  simulation::Interest interest_;
  store::v1::Cursor cursor_;
  Holdings holdings_;
  std::vector<BodyId> old_bodies_;
  uint64_t first_tick_ = 0, last_tick_ = 0;
  uint64_t checkpoint_tick_ = 0;  // the latest that is old enough

  absl::Status feedback_status_;
  bool restarts_ = false, answers_ = false;
  std::vector<BodyId> desynced_;
  std::set<uint32_t> resent_;  // places among the kept packets

  store::v1::Packet packet_;
  std::vector<BodyId> bodies_;  // ascending
  std::set<GroupId> groups_;    // that the predictor has, as of the input that is being added
  std::vector<Input> inputs_;
  std::vector<BodyId> stale_;  // those that the inputs do not bring to last_tick()
};

}  // namespace taut::prediction

#endif  // TAUT_SERVER_SIMULATION_PREDICTION_PACKET_MAKER_H_

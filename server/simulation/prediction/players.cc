#include "server/simulation/prediction/players.h"

#include <optional>
#include <set>
#include <vector>

#include "server/base/errors.h"
#include "server/simulation/codec/encode.h"
#include "server/simulation/prediction/packet_maker.h"
#include "taut/embed/float_environment.h"

namespace taut::prediction {
namespace {

// Of the whole world, to reach confirmed ticks that are no longer checkpoints. Past that, players
// are sent whole states.
constexpr uint64_t kMaxResimulatedTicks = 32;
constexpr size_t kMaxReplyBytes = 64 << 20;

// Visits each tick that some player needs once, oldest first.
class PlayerRound {
 public:
  PlayerRound(simulation::Simulation& simulation, const Players& players)
      : timeline_(simulation.timeline()), players_(players) {
    for (int i = 0; i < players.size(); ++i) {
      updates_.Add();
      makers_.emplace_back(std::in_place, players[i], simulation);
      Check(i, timeline_.history() != nullptr
                   ? makers_[i]->Open(*timeline_.history())
                   : FieldError("", "the world keeps no history; set its history_ticks",
                                absl::StatusCode::kFailedPrecondition));
    }
  }

  PlayerUpdates Run(const Interrupt& interrupt) {
    for (const uint64_t tick : ChooseTicks()) {
      const simulation::WorldState& state = timeline_.StateAt(tick);
      std::optional<Window> window;
      for (int i = 0; i < players_.size(); ++i) {
        if (makers_[i]) Check(i, Poll(interrupt));
        if (makers_[i]) Check(i, Visit(i, state, window));
      }
    }
    return std::move(updates_);
  }

 private:
  void Check(int player, const absl::Status& status) {
    if (status.ok()) return;
    makers_[player].reset();
    updates_[player].Clear();
    updates_[player].set_cursor(players_[player].cursor());
    SetError(player, status);
  }

  void SetError(int player, const absl::Status& status) {
    *updates_[player].mutable_error() = simulation::Encode(Within("players", player, status));
  }

  std::set<uint64_t> ChooseTicks() {
    std::set<uint64_t> ticks;
    uint64_t resimulated = 0;
    const auto take = [&](uint64_t tick) {
      if (ticks.contains(tick)) return true;
      const uint64_t cost = tick - timeline_.history()->CheckpointBefore(tick);
      if (resimulated + cost > kMaxResimulatedTicks || !timeline_.CheckDepth(tick, tick).ok())
        return false;
      resimulated += cost;
      ticks.insert(tick);
      return true;
    };
    for (std::optional<PacketMaker>& maker : makers_) {
      if (!maker) continue;
      if (!take(maker->first_tick())) maker->RestartAtCheckpoint();
      ticks.insert(maker->last_tick());
    }
    return ticks;
  }

  absl::Status Visit(int player, const simulation::WorldState& state,
                     std::optional<Window>& window) {
    PacketMaker& maker = *makers_[player];
    v1::PlayerUpdate& update = updates_[player];
    if (maker.first_tick() == state.tick()) {
      if (!CanIsolate(state.world())) {
        maker.Skip(update);
        makers_[player].reset();
        return absl::OkStatus();
      }
      if (!window) window.emplace(state, timeline_);
      TAUT_RETURN_IF_ERROR(maker.Begin(*window));
    }
    if (maker.last_tick() != state.tick()) return absl::OkStatus();
    TAUT_RETURN_IF_ERROR(maker.Finish(state, update));
    TAUT_RETURN_IF_ERROR(
        CheckCount("", bytes_ + update.ByteSizeLong(), kMaxReplyBytes, "bytes for all players"));
    bytes_ += update.ByteSizeLong();
    if (!maker.feedback_status().ok()) SetError(player, maker.feedback_status());
    makers_[player].reset();
    return absl::OkStatus();
  }

  simulation::Timeline& timeline_;
  const Players& players_;
  std::vector<std::optional<PacketMaker>> makers_;  // of those that are not done
  PlayerUpdates updates_;
  size_t bytes_ = 0;
};

}  // namespace

PlayerUpdates UpdatePlayers(simulation::Simulation& simulation, const Players& players,
                            const Interrupt& interrupt) {
  if (players.empty()) return {};
  const StandardFloatEnvironment environment;
  return PlayerRound(simulation, players).Run(interrupt);
}

}  // namespace taut::prediction

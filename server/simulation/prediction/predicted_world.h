#ifndef TAUT_SERVER_SIMULATION_PREDICTION_PREDICTED_WORLD_H_
#define TAUT_SERVER_SIMULATION_PREDICTION_PREDICTED_WORLD_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "server/simulation/commands/undo_log.h"
#include "server/simulation/prediction/input_edits.h"
#include "server/simulation/prediction/shape_cache.h"
#include "taut/store/v1/packet.pb.h"
#include "taut/v1/batch.pb.h"

namespace taut::prediction {

// A predictor's bodies, from the confirmed tick to the predicted one. It simulates again only from
// the earliest input that a packet changes, and only when it is next asked for the present.
class PredictedWorld {
 public:
  PredictedWorld();

  // All of the packet or none. Returns the bodies that may be out of step.
  absl::StatusOr<std::vector<BodyId>> Apply(const store::v1::Packet& packet);
  absl::Status Step(const v1::Batch& own);
  absl::Status EditConfirmed(const v1::Batch& batch);

  const World& Present();
  simulation::SavedState SavePresent();
  ShapeCache& shapes() { return shapes_; }

  bool ready() const { return known_.epoch.has_value(); }
  bool in_step() const { return known_.in_step; }
  uint64_t tick() const { return known_.tick; }
  uint64_t server_tick() const { return known_.server_tick; }
  uint64_t confirmed_tick() const { return known_.checkpoints.begin()->first; }
  uint64_t confirmed_hash() const { return known_.hash; }

 private:
  // All that a packet changes. It is cheap to copy, which is how a bad one is undone.
  struct Known {
    std::optional<uint64_t> epoch;
    uint64_t tick = 0, server_tick = 0;
    uint64_t hash = 0;
    bool in_step = false;
    std::map<uint64_t, std::shared_ptr<const SavedWorld>> checkpoints;  // the first is confirmed
    simulation::Prefabs prefabs;                                        // without instances
    std::vector<BodyId> bodies;
    std::vector<Input> inputs;
    std::map<uint64_t, std::shared_ptr<const v1::Batch>> own;  // by tick
  };

  absl::StatusOr<std::vector<BodyId>> ApplyOrSpoil(const store::v1::Packet& packet);
  absl::Status Restart(const store::v1::Packet& packet);
  absl::Status ChangeBodies(const store::v1::Packet& packet);
  absl::Status Install(const store::v1::Objects& objects);
  void SetServerTick(uint64_t tick);
  void ConfirmUpTo(uint64_t tick);
  std::vector<BodyId> Verify(const store::v1::Checksums& theirs);

  void ForgetAfter(uint64_t tick);
  void MakeConfirmed();
  void RunTo(uint64_t tick);
  void RunInputs();
  void RunGuesses(std::span<const Input> known);
  absl::Status Run(std::span<const v1::Command* const> commands);
  std::span<const Input> InputsAt(uint64_t tick) const;

  Known known_;
  ShapeCache shapes_;
  World world_;
  bool world_is_good_ = true;  // it is what the inputs give at its tick
};

}  // namespace taut::prediction

#endif  // TAUT_SERVER_SIMULATION_PREDICTION_PREDICTED_WORLD_H_

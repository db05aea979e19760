#ifndef TAUT_SERVER_SIMULATION_PREDICTION_HOLDINGS_H_
#define TAUT_SERVER_SIMULATION_PREDICTION_HOLDINGS_H_

#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "server/simulation/commands/world_state.h"
#include "taut/store/v1/packet.pb.h"

namespace taut::prediction {

// The shapes and prefabs that a predictor has, so that a world sends each only once.
class Holdings {
 public:
  absl::Status Read(const store::v1::Cursor& cursor);
  void Write(store::v1::Cursor& cursor) const;

  // As a packet with an epoch does. The contents stay, unless there are too many.
  void Restart();
  void SetContents(const google::protobuf::RepeatedField<uint64_t>& hashes);
  // False if one of its ids means something else in `state`, or it holds too much.
  bool Fit(const simulation::WorldState& state) const;
  bool HasShape(ShapeId id) const { return shapes_.contains(id); }

  // These add to `out` what the predictor lacks. The first two ignore an id that `state` lacks.
  void SendShape(ShapeId id, const simulation::WorldState& state, store::v1::Objects& out);
  void SendPrefab(uint32_t id, const simulation::WorldState& state, store::v1::Objects& out);
  // The last call for `out`, which stays empty if there is nothing to send. `held` is all that the
  // predictor then has.
  void SendBodies(const std::vector<BodyId>& bodies, const std::vector<BodyId>& held,
                  const simulation::WorldState& state, bool with_settings, store::v1::Objects& out);

 private:
  std::map<ShapeId, uint64_t> shapes_;  // the hash of each one's content
  std::set<uint64_t> contents_;
  std::map<uint32_t, std::pair<uint64_t, ShapeId>> prefabs_;  // each one's hash and first shape
};

}  // namespace taut::prediction

#endif  // TAUT_SERVER_SIMULATION_PREDICTION_HOLDINGS_H_

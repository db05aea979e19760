#ifndef TAUT_SERVER_SIMULATION_SIMULATION_H_
#define TAUT_SERVER_SIMULATION_SIMULATION_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/simulation/group_edits.h"
#include "server/simulation/request_log.h"
#include "taut/simd.h"
#include "taut/v1/batch.pb.h"
#include "taut/v1/scene.pb.h"
#include "taut/v1/world.pb.h"
#include "taut/world.h"

namespace taut::simulation {

// A world driven by the API's messages, with no clock, thread or socket of its own. A game client
// that gives one the same batches and ticks as the server gets the server's bits.
//
// One thread at a time may use it.
class Simulation {
 public:
  // Errors name the field within `scene`. `epoch` is only passed on, in version().
  static absl::StatusOr<Simulation> Create(const v1::Scene& scene, uint64_t epoch = 0,
                                           std::optional<SimdLevel> simd = std::nullopt,
                                           Uploads uploads = {});

  // Applies all of the batch or none. An error names the field under "batches[index]".
  v1::BatchResult Apply(const v1::Batch& batch, int index, RequestScope& request);
  // The same for a request of one batch.
  v1::BatchResult Apply(const v1::Batch& batch, int index = 0, Uploads uploads = {});
  // Replaces every setting. Errors name the field within `settings`.
  absl::Status SetSettings(const v1::WorldSettings& settings);

  // Both overwrite `changes` with all that neither has reported yet.
  void Step(Changes& changes);
  void Flush(Changes& changes);
  // What the latest of those two found deleted. By id; never one that is also in its `groups`.
  const std::vector<GroupId>& removed_groups() const { return removed_groups_; }

  // Until it is lent one, GroupState::seconds is 0. Nothing else depends on it.
  void SetClock(World::Clock seconds_now) { world_.SetClock(seconds_now); }

  v1::Version version() const;
  const World& world() const { return world_; }
  const Prefabs& prefabs() const { return prefabs_; }

 private:
  Simulation(World world, Prefabs prefabs, uint64_t epoch)
      : world_(std::move(world)), prefabs_(std::move(prefabs)), epoch_(epoch) {}

  absl::StatusOr<v1::BatchResult> ApplyOnce(const v1::Batch& batch, RequestScope& request);
  absl::StatusOr<v1::BatchResult> Run(const v1::Batch& batch, RequestScope& request);

  World world_;
  Prefabs prefabs_;
  uint64_t epoch_;
  uint64_t revision_ = 0;
  RequestLog requests_;
  GroupEdits group_edits_;  // that are not reported yet
  std::vector<GroupId> removed_groups_;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_SIMULATION_H_

#ifndef TAUT_CLIENT_VIEWER_WORLD_PAST_H_
#define TAUT_CLIENT_VIEWER_WORLD_PAST_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "server/base/errors.h"
#include "server/simulation/save/save_file.h"

namespace taut::viewer {

// A live world's history as of one moment. It is simulated here, from a save, so that looking back
// changes nothing, and goes on working while the world moves on.
class WorldPast {
 public:
  static absl::StatusOr<WorldPast> Open(std::string save) {
    absl::StatusOr<simulation::Simulation> copy = save::Load(save);
    TAUT_RETURN_IF_ERROR(copy.status());
    return WorldPast(std::move(save), *std::move(copy));
  }

  uint64_t first() const { return first_; }
  uint64_t last() const { return last_; }
  uint64_t at() const { return simulation_.version().tick(); }
  const simulation::Simulation& simulation() const { return simulation_; }

  // Shows the nearest tick that it has.
  absl::Status Seek(uint64_t tick) {
    tick = std::clamp(tick, first_, last_);
    // A rewind forgets what came after it, so going forwards begins again from the save.
    if (tick > at()) {
      absl::StatusOr<simulation::Simulation> copy = save::Load(save_);
      TAUT_RETURN_IF_ERROR(copy.status());
      simulation_ = *std::move(copy);
    }
    if (tick == at()) return absl::OkStatus();
    v1::Rewind rewind;
    rewind.set_tick(tick);
    return simulation_.Rewind(rewind, ++rewinds_);
  }

 private:
  WorldPast(std::string save, simulation::Simulation simulation)
      : save_(std::move(save)),
        simulation_(std::move(simulation)),
        first_(simulation_.oldest_tick()),
        last_(at()) {}

  std::string save_;
  simulation::Simulation simulation_;
  uint64_t first_, last_;
  uint64_t rewinds_ = 0;
};

}  // namespace taut::viewer

#endif  // TAUT_CLIENT_VIEWER_WORLD_PAST_H_

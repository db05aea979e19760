#ifndef TAUT_SERVER_HOST_WORLD_RUNNER_H_
#define TAUT_SERVER_HOST_WORLD_RUNNER_H_

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/host/audience.h"
#include "server/host/exchange.h"
#include "server/host/pacer.h"
#include "server/host/witness.h"
#include "server/simulation/simulation.h"
#include "taut/v1/world_service.pb.h"

namespace taut::host {

// A simulation with its clock, its waiting exchanges and its readers. All but Describe is for the
// one task that owns the world.
class WorldRunner {
 public:
  WorldRunner(std::string name, v1::Clock clock, simulation::Simulation simulation);

  // As of the latest tick or edit. Any thread may ask.
  v1::World Describe() const;
  const simulation::Simulation& simulation() const { return simulation_; }

  void Enqueue(Exchange exchange) { exchanges_.push_back(std::move(exchange)); }
  absl::Status Watch(const std::shared_ptr<Subscription>& subscription);
  void AddWitness(std::shared_ptr<Witness> witness);
  simulation::Image Capture(bool with_history) { return simulation_.Capture(with_history); }
  // Not while stepping().
  absl::Status Update(const v1::UpdateWorldRequest& request);
  // Fails the exchanges with `status`, and ends the streams.
  void End(const absl::Status& status, const absl::Status& for_watches);

  // Does the next piece of work, which holds at most one tick. False if there is none now.
  bool Advance();
  // When there will be work even if no request comes.
  std::optional<Time> next_tick() const;
  // Whether an exchange has run some of its ticks but not all.
  bool stepping() const { return stepping_; }

 private:
  struct Summary {
    bool real_time = false;
    WorldSettings settings;
    v1::Version version;
    WorldCounts counts;
    size_t prefabs = 0, instances = 0;
    uint32_t history_ticks = 0;
    uint64_t oldest_tick = 0;
    Pacer pacer;
  };

  void AdvanceManually();
  void AdvanceInRealTime();
  float Tick();
  void PublishEdits();
  void Publish();
  void ShowWitnesses(const simulation::Report& report);
  void Summarize();
  v1::Clock clock() const { return real_time_ ? v1::CLOCK_REAL_TIME : v1::CLOCK_MANUAL; }
  double tick_rate() const { return simulation_.world().settings().tick_rate; }

  const std::string name_;
  simulation::Simulation simulation_;
  Audience audience_;
  std::vector<std::shared_ptr<Witness>> witnesses_;
  simulation::Report report_;
  uint64_t published_revision_;

  bool real_time_;
  Pacer pacer_;
  std::deque<Exchange> exchanges_;
  bool stepping_ = false;

  mutable std::mutex summary_mutex_;
  Summary summary_;
};

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_WORLD_RUNNER_H_

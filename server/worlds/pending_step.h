#ifndef TAUT_SERVER_WORLDS_PENDING_STEP_H_
#define TAUT_SERVER_WORLDS_PENDING_STEP_H_

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "server/base/call.h"
#include "server/base/clock.h"
#include "server/simulation/state_machine/simulation.h"
#include "server/watch/subscribers.h"
#include "server/watch/subscription.h"
#include "server/worlds/limits.h"
#include "server/worlds/stats.h"
#include "taut/v1/step.pb.h"

namespace taut::worlds {

// One Step request, from its arrival to its reply.
class PendingStep {
 public:
  // What can be checked without the world. Batches are checked one by one, as they are applied.
  static absl::Status Check(const v1::StepRequest& request, const Limits& limits);

  // `subscription` collects the changes for the reply.
  PendingStep(v1::StepRequest request, simulation::Uploads uploads, Call<v1::StepResponse> call,
              std::shared_ptr<watch::Subscription> subscription);

  // Rewinds, and hands over the stamped batches, unless it refuses the whole request.
  absl::Status Begin(simulation::Simulation& simulation, watch::Subscribers& subscribers,
                     bool real_time, size_t max_ticks);
  void ApplyUnstamped(simulation::Simulation& simulation) { Apply(simulation, /*stamped=*/false); }
  // An error says why the world is halted, and stands for all the ticks that are left.
  void CountTick(const absl::StatusOr<float>& milliseconds);
  void CountFailedBatches(Totals& totals) const;
  // These two reply, the first with the answers to the queries and the players' packets.
  void Finish(simulation::Simulation& simulation);
  void Fail(const absl::Status& status) { call_.reply(status); }

  // On a manual clock.
  bool wants_tick() const { return ticks_left_ > 0; }
  bool rewinds() const { return request_.has_rewind(); }
  // Its batches and queries stop too once `ended` fails.
  void StopWhen(Interrupt ended);
  bool cancelled() const { return call_.stop.stop_requested(); }

 private:
  bool wants_states() const {
    return request_.report() != v1::REPORT_FULL && request_.report() != v1::REPORT_EVENTS_ONLY;
  }
  absl::Status PlanTicks(uint64_t tick, bool real_time, size_t max_ticks);
  void Apply(simulation::Simulation& simulation, bool stamped);

  v1::StepRequest request_;
  simulation::RequestScope scope_;
  Call<v1::StepResponse> call_;
  std::shared_ptr<watch::Subscription> subscription_;
  Time arrived_ = Now();
  uint64_t ticks_left_ = 0;
  absl::Status halted_;
  v1::StepResponse response_;
};

}  // namespace taut::worlds

#endif  // TAUT_SERVER_WORLDS_PENDING_STEP_H_

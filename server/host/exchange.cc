#include "server/host/exchange.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "server/host/limits.h"
#include "server/simulation/encode.h"
#include "server/simulation/errors.h"
#include "server/simulation/queries.h"

namespace taut::host {

using simulation::CheckCount;

namespace {

v1::Changes Report(v1::Report report, const Snapshot& collected, const World& world) {
  using simulation::ChangeLists;
  const std::vector<Event>& events = collected.changes.events;
  v1::Changes result;
  if (report == v1::REPORT_FULL) {
    result = simulation::Encode(ChangeLists{.bodies = world.BodyStates(),
                                            .constraints = world.ReportedConstraintStates(),
                                            .groups = world.ReportedGroupStates(),
                                            .characters = world.CharacterStates(),
                                            .events = events});
    result.set_full(true);
  } else if (report == v1::REPORT_EVENTS_ONLY) {
    result = simulation::Encode(ChangeLists{.events = events});
  } else {
    result = simulation::Encode(collected.lists());
  }
  result.set_lost_events(collected.lost_events);
  return result;
}

v1::TickStats Encode(const StepStats& stats) {
  v1::TickStats result;
  result.set_awake_bodies(stats.awake_bodies);
  result.set_manifolds(stats.manifolds);
  result.set_joints(stats.joints);
  result.set_islands(stats.islands);
  result.set_threads(stats.solver_threads);
  return result;
}

}  // namespace

absl::Status Exchange::Check(const v1::StepRequest& request) {
  TAUT_TRY(CheckCount("batches", request.batches_size(), kMaxBatchesPerRequest, "batches"));
  size_t commands = 0;
  size_t projections = 0;
  size_t blasts = 0;
  size_t poses = 0;
  for (const v1::Batch& batch : request.batches()) {
    commands += batch.commands_size();
    for (const v1::Command& command : batch.commands()) {
      if (command.has_project_group()) ++projections;
      if (command.has_apply_radial_impulse()) ++blasts;
      poses += command.set_poses().ids_size();
    }
  }
  TAUT_TRY(CheckCount("batches", commands, kMaxCommandsPerRequest, "commands"));
  TAUT_TRY(CheckCount("batches", projections, kMaxProjectionsPerRequest, "projections"));
  TAUT_TRY(CheckCount("batches", blasts, kMaxRadialImpulsesPerRequest, "radial impulses"));
  TAUT_TRY(CheckCount("batches", poses, kMaxPosesPerRequest, "poses"));
  TAUT_TRY(simulation::CheckQueries(request.queries()));
  return CheckCount("ticks", request.ticks(), kMaxTicksPerRequest, "ticks");
}

Exchange::Exchange(v1::StepRequest request, simulation::Uploads uploads,
                   Call<v1::StepResponse> call, std::shared_ptr<Subscription> feed)
    : request_(std::move(request)),
      scope_{std::move(uploads)},
      call_(std::move(call)),
      feed_(std::move(feed)) {}

absl::Status Exchange::PlanTicks(uint64_t tick, bool real_time) {
  if (real_time && (request_.ticks() > 0 || request_.has_until_tick())) {
    return simulation::Refuse(request_.has_until_tick() ? "until_tick" : "ticks",
                              "a real-time world ticks by itself; leave this out",
                              absl::StatusCode::kFailedPrecondition);
  }
  if (!request_.has_until_tick()) {
    ticks_left_ = request_.ticks();
    return absl::OkStatus();
  }
  ticks_left_ = std::max(request_.until_tick(), tick) - tick;
  return CheckCount("until_tick", ticks_left_, kMaxTicksPerRequest, "more ticks");
}

absl::Status Exchange::Begin(simulation::Simulation& simulation, Audience& audience,
                             bool real_time) {
  if (cancelled()) return CallerGone();
  TAUT_TRY(PlanTicks(simulation.world().tick(), real_time));
  TAUT_TRY(audience.Add(feed_));
  TAUT_TRY(feed_->end().value_or(absl::OkStatus()));
  feed_->wants_states =
      request_.report() != v1::REPORT_FULL && request_.report() != v1::REPORT_EVENTS_ONLY;
  if (real_time) {
    response_.set_early_ms(std::chrono::duration<float, std::milli>(Now() - arrived_).count());
  }
  for (int i = 0; i < request_.batches_size(); ++i) {
    *response_.add_results() = simulation.Apply(request_.batches(i), i, scope_);
  }
  return absl::OkStatus();
}

void Exchange::CountTick(float milliseconds) {
  response_.add_tick_ms(milliseconds);
  if (ticks_left_ > 0) --ticks_left_;
}

void Exchange::Finish(const simulation::Simulation& simulation) {
  const Subscription::Next collected = feed_->TakeAll();
  if (collected.end) return Fail(*collected.end);
  // On a stream, the next reply may ask for the changes since this one.
  feed_->wants_states = request_.report() != v1::REPORT_EVENTS_ONLY;

  const Snapshot nothing;
  const World& world = simulation.world();
  *response_.mutable_version() = simulation.version();
  *response_.mutable_changes() =
      Report(request_.report(), collected.frame ? collected.frame->snapshot() : nothing, world);
  if (!response_.tick_ms().empty()) *response_.mutable_stats() = Encode(world.stats());
  *response_.mutable_answers() = simulation::Answer(world, request_.queries());
  call_.reply(std::move(response_));
}

}  // namespace taut::host

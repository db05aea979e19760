#include "server/worlds/pending_step.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "server/base/errors.h"
#include "server/simulation/admission/batch_cost.h"
#include "server/simulation/changes/encode_changes.h"
#include "server/simulation/codec/encode.h"
#include "server/simulation/prediction/players.h"
#include "server/simulation/reads/queries.h"
#include "server/worlds/epoch.h"

namespace taut::worlds {

namespace {

v1::Changes Encode(v1::Report wanted, const simulation::Report& collected, const World& world) {
  simulation::ChangeLists lists = simulation::ListsOf(collected);
  Changes whole;
  if (wanted == v1::REPORT_FULL) whole = simulation::FullState(world);
  if (wanted == v1::REPORT_FULL || wanted == v1::REPORT_EVENTS_ONLY) {
    lists.bodies = whole.bodies;
    lists.constraints = whole.constraints;
    lists.groups = whole.groups;
    lists.characters = whole.characters;
    lists.vehicles = whole.vehicles;
    lists.removed_bodies = lists.removed_constraints = lists.removed_groups = {};
  }
  v1::Changes result = simulation::Encode(lists);
  result.set_full(wanted == v1::REPORT_FULL);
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
  result.set_raised_rigs(stats.raised_rigs);
  result.set_raised_work(stats.raised_work);
  return result;
}

}  // namespace

absl::Status PendingStep::Check(const v1::StepRequest& request, const Limits& limits) {
  TAUT_RETURN_IF_ERROR(
      CheckCount("batches", request.batches_size(), kMaxBatchesPerRequest, "batches"));
  simulation::BatchCost effort;
  for (const v1::Batch& batch : request.batches()) effort += simulation::BatchCost::Of(batch);
  TAUT_RETURN_IF_ERROR(effort.CheckRequest(limits.max_commands));
  TAUT_RETURN_IF_ERROR(simulation::CheckQueries(request.queries()));
  TAUT_RETURN_IF_ERROR(
      CheckCount("players", request.players_size(), prediction::kMaxPlayers, "players"));
  return CheckCount("ticks", request.ticks(), limits.max_ticks, "ticks", "max-ticks");
}

PendingStep::PendingStep(v1::StepRequest request, simulation::Uploads uploads,
                         Call<v1::StepResponse> call,
                         std::shared_ptr<watch::Subscription> subscription)
    : request_(std::move(request)),
      scope_{.uploads = std::move(uploads)},
      call_(std::move(call)),
      subscription_(std::move(subscription)) {}

void PendingStep::StopWhen(Interrupt ended) {
  scope_.interrupt = [ended = std::move(ended), stop = call_.stop] {
    return stop.stop_requested() ? CallerGone() : ended();
  };
}

absl::Status PendingStep::PlanTicks(uint64_t tick, bool real_time, size_t max_ticks) {
  if (real_time && (request_.ticks() > 0 || request_.has_until_tick())) {
    return FieldError(request_.has_until_tick() ? "until_tick" : "ticks",
                      "a real-time world ticks by itself; leave this out",
                      absl::StatusCode::kFailedPrecondition);
  }
  if (!request_.has_until_tick()) {
    ticks_left_ = request_.ticks();
    return absl::OkStatus();
  }
  ticks_left_ = std::max(request_.until_tick(), tick) - tick;
  return CheckCount("until_tick", ticks_left_, max_ticks, "more ticks", "max-ticks");
}

absl::Status PendingStep::Begin(simulation::Simulation& simulation, watch::Subscribers& subscribers,
                                bool real_time, size_t max_ticks) {
  if (cancelled()) return CallerGone();
  TAUT_RETURN_IF_ERROR(PlanTicks(rewinds() ? request_.rewind().tick() : simulation.world().tick(),
                                 real_time, max_ticks));
  TAUT_RETURN_IF_ERROR(subscribers.Add(subscription_));
  TAUT_RETURN_IF_ERROR(subscription_->end().value_or(absl::OkStatus()));
  if (rewinds()) {
    TAUT_RETURN_IF_ERROR(Within("rewind", simulation.Rewind(request_.rewind(), NewEpoch())));
  }
  if (wants_states()) ++subscription_->steps_wanting_states;
  subscription_->wants_states = subscription_->steps_wanting_states > 0;
  if (real_time) {
    response_.set_early_ms(std::chrono::duration<float, std::milli>(Now() - arrived_).count());
  }
  for (int i = 0; i < request_.batches_size(); ++i) response_.add_results();
  Apply(simulation, /*stamped=*/true);
  return absl::OkStatus();
}

void PendingStep::Apply(simulation::Simulation& simulation, bool stamped) {
  for (int i = 0; i < request_.batches_size() && !cancelled(); ++i) {
    const v1::Batch& batch = request_.batches(i);
    if (batch.has_tick() == stamped)
      *response_.mutable_results(i) = simulation.Apply(batch, i, scope_);
  }
}

void PendingStep::CountTick(const absl::StatusOr<float>& milliseconds) {
  if (milliseconds.ok()) {
    response_.add_tick_ms(*milliseconds);
    if (ticks_left_ > 0) --ticks_left_;
  } else {
    halted_ = milliseconds.status();
    ticks_left_ = 0;
  }
}

void PendingStep::CountFailedBatches(Totals& totals) const {
  for (const v1::BatchResult& result : response_.results()) {
    if (result.has_error())
      totals.CountFailedBatch(static_cast<absl::StatusCode>(result.error().code()));
  }
}

void PendingStep::Finish(simulation::Simulation& simulation) {
  if (!halted_.ok()) {
    if (request_.batches().empty() && !rewinds() && response_.tick_ms().empty())
      return Fail(halted_);
    *response_.mutable_halted() = simulation::Encode(halted_);
  }
  if (wants_states()) --subscription_->steps_wanting_states;
  // The first of a tick's replies carries its changes, unless that would drop a later one's states.
  const bool defers =
      request_.report() == v1::REPORT_EVENTS_ONLY && subscription_->steps_wanting_states > 0;
  const auto collected = defers ? watch::Subscription::Next() : subscription_->TakeAll();
  if (collected.end) return Fail(*collected.end);
  // On a stream, the next reply may ask for the changes since this one.
  subscription_->wants_states = request_.report() != v1::REPORT_EVENTS_ONLY;

  const simulation::Report nothing;
  const World& world = simulation.world();
  *response_.mutable_version() = simulation.version();
  *response_.mutable_changes() =
      Encode(request_.report(), collected.report ? *collected.report : nothing, world);
  if (request_.confirmed_events() && collected.report)
    simulation::AddConfirmedEvents(*collected.report, *response_.mutable_changes());
  if (!response_.tick_ms().empty()) *response_.mutable_stats() = Encode(world.stats());
  *response_.mutable_answers() =
      simulation::Answer(simulation, request_.queries(), scope_.interrupt);
  *response_.mutable_players() =
      prediction::UpdatePlayers(simulation, request_.players(), scope_.interrupt);
  if (cancelled()) return Fail(CallerGone());
  call_.reply(std::move(response_));
}

}  // namespace taut::worlds

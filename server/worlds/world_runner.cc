#include "server/worlds/world_runner.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/errors.h"
#include "server/scheduler/limits.h"
#include "server/simulation/codec/encode.h"
#include "server/simulation/codec/field_mask.h"
#include "server/watch/limits.h"
#include "taut/assert.h"
#include "taut/embed/usage.h"

namespace taut::worlds {
namespace {

// Measuring every group's joints costs a few percent of a tick.
constexpr std::chrono::milliseconds kSampleInterval(250);
// A small world can be watched however short memory is.
constexpr size_t kFreeReplicaBytes = 1 << 20;

// It names just the settings that the request does, so that it has the same effect after any late
// batch. Empty if there are none.
absl::StatusOr<std::optional<v1::UpdateSettings>> SettingsUpdateOf(
    const v1::UpdateWorldRequest& request) {
  const auto& paths = request.update_mask().paths();
  v1::UpdateSettings update;
  *update.mutable_settings() = request.settings();
  google::protobuf::FieldMask& mask = *update.mutable_update_mask();
  for (int i = 0; i < paths.size(); ++i) {
    absl::string_view path = paths[i];
    if (absl::ConsumePrefix(&path, "settings.")) {
      mask.add_paths(static_cast<std::string>(path));
    } else if (path != "settings" && path != "clock" && path != "history_ticks" &&
               path != "lease_seconds" && path != "hold") {
      return FieldError(
          absl::StrCat("update_mask.paths[", i, "]"),
          Quote(path) + " is not clock, history_ticks, lease_seconds, hold or a setting");
    }
  }
  if (std::find(paths.begin(), paths.end(), "settings") != paths.end()) {
    const google::protobuf::Descriptor& fields = *v1::WorldSettings::descriptor();
    mask.Clear();
    for (int i = 0; i < fields.field_count(); ++i) mask.add_paths(fields.field(i)->name());
  }
  if (paths.empty() ? request.has_settings() : !mask.paths().empty()) return update;
  return std::nullopt;
}

}  // namespace

WorldRunner::WorldRunner(std::string name, storage::Metadata metadata,
                         simulation::Simulation simulation, const Services& services)
    : name_(std::move(name)),
      services_(services),
      metadata_(std::move(metadata)),
      lease_(metadata_.lease_seconds, metadata_.hold),
      simulation_(std::move(simulation)),
      tick_admission_(simulation_, services.memory),
      subscribers_(simulation_.version().epoch(), services.limits.max_streams),
      published_revision_(simulation_.version().revision()) {
  simulation_.SetClock(
      [] { return std::chrono::duration<double>(Now().time_since_epoch()).count(); });
  simulation_.SetEnded([this] { return CheckNotStopped(); });
  pacer_.Start(Now(), tick_rate());
  Summarize();
}

void WorldRunner::StopWork(absl::Status why) {
  const std::lock_guard lock(summary_mutex_);
  if (is_stopped_) return;
  stopped_ = std::move(why);
  is_stopped_ = true;
}

absl::Status WorldRunner::CheckNotStopped() const {
  return is_stopped_ ? stopped_ : absl::OkStatus();
}

void WorldRunner::Enqueue(PendingStep step) {
  step.StopWhen([this] { return CheckNotStopped(); });
  steps_.push_back(std::move(step));
}

v1::World WorldRunner::Describe() const {
  std::unique_lock lock(summary_mutex_);
  const Summary summary = summary_;
  lock.unlock();

  v1::World world;
  world.set_name(name_);
  world.set_clock(summary.metadata.clock);
  *world.mutable_settings() = simulation::Encode(summary.settings);
  world.set_substeps(SubstepsPerTick(summary.settings));
  *world.mutable_version() = summary.version;
  world.mutable_counts()->set_shapes(summary.counts.shapes);
  world.mutable_counts()->set_bodies(summary.counts.bodies);
  world.mutable_counts()->set_constraints(summary.counts.constraints);
  world.mutable_counts()->set_groups(summary.counts.groups);
  world.mutable_counts()->set_prefabs(summary.prefabs);
  world.mutable_counts()->set_instances(summary.instances);
  world.set_history_ticks(summary.history_ticks);
  world.set_oldest_tick(summary.oldest_tick);
  world.set_overruns(summary.totals.overruns);
  world.set_skipped_ticks(summary.totals.skipped_ticks);
  world.set_halted(static_cast<std::string>(summary.halted.message()));
  world.set_lease_seconds(summary.metadata.lease_seconds);
  world.set_hold(summary.metadata.hold);
  return world;
}

WorldStats WorldRunner::Stats() const {
  WorldStats stats{.name = name_,
                   .streams = subscribers_.CountStreams(),
                   .stream_lag_ticks = subscribers_.Lag()};
  const std::lock_guard lock(summary_mutex_);
  stats.real_time = summary_.metadata.clock == v1::CLOCK_REAL_TIME;
  stats.halted = !summary_.halted.ok();
  stats.held = !summary_.metadata.hold.empty();
  stats.totals = summary_.totals;
  stats.bodies = summary_.counts.bodies;
  stats.awake_bodies = summary_.awake_bodies;
  stats.constraints = summary_.counts.constraints;
  stats.contacts = summary_.contacts;
  stats.group_error = summary_.group_error;
  stats.raised_rigs = summary_.raised_rigs;
  stats.memory_bytes = summary_.memory_bytes;
  return stats;
}

bool WorldRunner::HasRealTimeClock() const {
  const std::lock_guard lock(summary_mutex_);
  return summary_.metadata.clock == v1::CLOCK_REAL_TIME;
}

absl::Status WorldRunner::Watch(const std::shared_ptr<watch::Watcher>& watcher,
                                TaskThread& fanout_thread) {
  TAUT_ASSERT(published_revision_ == simulation_.version().revision());
  if (!subscribers_.has_fanout()) {
    const size_t bytes = watch::kReplicaBytesPerBody * simulation_.world().counts().bodies;
    if (bytes > kFreeReplicaBytes)
      TAUT_RETURN_IF_ERROR(Within("world", services_.memory.Reserve(bytes).status()));
  }
  return subscribers_.Add(watcher, simulation_, fanout_thread);
}

void WorldRunner::AddObserver(std::shared_ptr<storage::JournalObserver> observer) {
  std::erase_if(observers_, [](const auto& other) { return other->gone(); });
  simulation_.KeepJournal(true);
  observer->Begin({simulation_, metadata_});
  observers_.push_back(std::move(observer));
}

absl::Status WorldRunner::Update(const v1::UpdateWorldRequest& request) {
  TAUT_ASSERT(!stepping_);
  TAUT_RETURN_IF_ERROR(lease_.Check(request.if_hold()));
  const absl::StatusOr<std::optional<v1::UpdateSettings>> settings = SettingsUpdateOf(request);
  TAUT_RETURN_IF_ERROR(settings.status());
  v1::UpdateWorldRequest wanted;
  wanted.set_clock(metadata_.clock);
  wanted.set_history_ticks(simulation_.history_ticks());
  wanted.set_lease_seconds(metadata_.lease_seconds);
  wanted.set_hold(metadata_.hold);
  TAUT_RETURN_IF_ERROR(simulation::ApplyMask(request, request.update_mask(), wanted));
  TAUT_RETURN_IF_ERROR(simulation::Simulation::CheckHistoryTicks(wanted.history_ticks()));
  if (wanted.history_ticks() > simulation_.history_ticks()) {
    TAUT_RETURN_IF_ERROR(simulation::CheckHistoryLength(wanted.history_ticks(), services_.limits));
  }
  TAUT_RETURN_IF_ERROR(CheckHoldText(wanted.hold()));

  const double old_rate = tick_rate();
  if (settings->has_value()) TAUT_RETURN_IF_ERROR(simulation_.UpdateSettings(**settings));
  TAUT_RETURN_IF_ERROR(simulation_.SetHistory(wanted.history_ticks()));
  if (!real_time() || !metadata_.hold.empty() || tick_rate() != old_rate)
    pacer_.Start(Now(), tick_rate());
  if (!tick_admission_.halted().ok()) CheckTick().IgnoreError();
  PublishEdits();
  // This fails only if a removal has begun meanwhile.
  absl::Status status = lease_.Change(request.if_hold(), wanted.lease_seconds(), wanted.hold());
  const storage::Metadata metadata =
      storage::MakeMetadata(wanted.clock(), wanted.lease_seconds(), wanted.hold());
  if (status.ok() && metadata != metadata_) {
    metadata_ = metadata;
    NotifyObservers({});
    if (!metadata_.hold.empty()) Hold();
  }
  Summarize();
  return status;
}

// Clients whose streams end here reconnect, and so reach the world on its new server.
void WorldRunner::Hold() {
  const absl::Status held = CheckNotHeld();
  std::erase_if(observers_, [&](const std::shared_ptr<storage::JournalObserver>& observer) {
    if (observer->outlasts_hold()) return false;
    observer->End({simulation_, metadata_}, held);
    return true;
  });
  simulation_.KeepJournal(!observers_.empty());
  for (PendingStep& step : std::exchange(steps_, {})) step.Fail(held);
  subscribers_.End(held, held);
}

void WorldRunner::End(const absl::Status& status, const absl::Status& for_watches) {
  for (const auto& observer : std::exchange(observers_, {})) {
    observer->End({simulation_, metadata_}, for_watches);
  }
  for (PendingStep& step : std::exchange(steps_, {})) step.Fail(status);
  stepping_ = false;
  metadata_.clock = v1::CLOCK_MANUAL;
  subscribers_.End(status, for_watches);
}

std::optional<Time> WorldRunner::next_tick() const {
  if (!real_time() || !metadata_.hold.empty()) return std::nullopt;
  if (tick_admission_.halted().ok() || !steps_.empty()) return pacer_.next_tick();
  return tick_admission_.next_try();
}

bool WorldRunner::HasWork() const {
  return real_time() ? Now() >= next_tick().value_or(Time::max()) : !steps_.empty();
}

void WorldRunner::Advance() {
  if (HasWork()) real_time() ? AdvanceInRealTime() : AdvanceManually();
}

void WorldRunner::AdvanceManually() {
  PendingStep& step = steps_.front();
  absl::Status status;
  if (!stepping_) {
    status = step.Begin(simulation_, subscribers_, /*real_time=*/false, services_.limits.max_ticks);
    if (status.ok()) step.ApplyUnstamped(simulation_);
    step.CountFailedBatches(totals_);
  }
  if (step.cancelled()) status = CallerGone();

  if (status.ok() && step.wants_tick()) {
    step.CountTick(Tick([&] {
      return step.cancelled()
                 ? absl::CancelledError("its tick outlasted the call that asked for it")
                 : absl::OkStatus();
    }));
  } else if (!tick_admission_.halted().ok()) {
    CheckTick().IgnoreError();
  }
  PublishEdits();
  Summarize();
  stepping_ = status.ok() && step.wants_tick();
  if (stepping_) return;
  if (status.ok()) {
    step.Finish(simulation_);
  } else {
    step.Fail(status);
  }
  steps_.pop_front();
}

// Stamped batches go first, so that the late ones of all steps share one correction.
void WorldRunner::AdvanceInRealTime() {
  TAUT_ASSERT(!stepping_ && metadata_.hold.empty());
  std::vector<PendingStep> applied;
  size_t finished = 0;
  const auto apply_unstamped = [&] {
    for (; finished < applied.size(); ++finished) applied[finished].ApplyUnstamped(simulation_);
  };
  for (; !steps_.empty(); steps_.pop_front()) {
    PendingStep& step = steps_.front();
    if (step.rewinds()) apply_unstamped();
    if (const absl::Status status =
            step.Begin(simulation_, subscribers_, /*real_time=*/true, services_.limits.max_ticks);
        status.ok()) {
      applied.push_back(std::move(step));
    } else {
      step.Fail(status);
    }
  }
  apply_unstamped();
  for (const PendingStep& step : applied) step.CountFailedBatches(totals_);
  const absl::StatusOr<float> milliseconds = Tick(nullptr);
  if (milliseconds.ok()) {
    pacer_.FinishTick(Now(), tick_rate());
  } else {
    pacer_.Start(Now(), tick_rate());
    PublishEdits();
  }
  Summarize();
  for (PendingStep& step : applied) {
    step.CountTick(milliseconds);
    step.Finish(simulation_);
  }
}

// Errors name "world".
absl::Status WorldRunner::CheckTick() {
  const bool was_halted = !tick_admission_.halted().ok();
  const absl::Status& halted = tick_admission_.Check();
  if (was_halted && halted.ok()) {
    pacer_.Start(Now(), tick_rate());  // the time that it stood still is not made up
    services_.Notice(name_, "it is within its limits again");
  }
  return halted.ok() ? halted : Halt(halted, was_halted);
}

absl::Status WorldRunner::Halt(const absl::Status& why, bool was_halted) {
  TAUT_RETURN_IF_ERROR(CheckNotStopped());
  if (!was_halted) services_.Notice(name_, absl::StrCat("it is halted: ", why.message()));
  return FieldError("world", absl::StrCat("is halted: ", why.message()), why.code());
}

// Returns the milliseconds that it took, or why the world is halted.
absl::StatusOr<float> WorldRunner::Tick(const Interrupt& caller) {
  const Time start = Now();
  TAUT_RETURN_IF_ERROR(CheckTick());
  if (const absl::Status& stop = tick_admission_.Step(report_, caller); !stop.ok())
    return Halt(stop, /*was_halted=*/false);
  const Time end = Now();
  has_brief_ticks_ = end - start < scheduler::kBriefTurn;
  const double seconds = std::chrono::duration<double>(end - start).count();
  const World& world = simulation_.world();
  totals_.CountTick(seconds, world.stats());
  if (end >= next_sample_ || world.stats().joints == 0) {
    group_error_ = WidestGroupGap(world);
    next_sample_ = end + kSampleInterval;
  }
  Publish();
  return static_cast<float>(1000 * seconds);
}

// Tells readers of the edits, if any, that no tick has followed.
void WorldRunner::PublishEdits() {
  if (published_revision_ == simulation_.version().revision()) return;
  simulation_.Flush(report_);
  Publish();
}

void WorldRunner::Publish() {
  TAUT_ASSERT(simulation_.version().revision() > published_revision_);
  published_revision_ = simulation_.version().revision();
  for (const simulation::DroppedBatch& dropped : report_.dropped_batches) {
    totals_.CountFailedBatch(dropped.error.code());
  }
  NotifyObservers(report_);
  subscribers_.Publish(simulation_, report_);
}

void WorldRunner::NotifyObservers(const simulation::Report& report) {
  if (observers_.empty()) return;
  const std::vector<simulation::JournalEntry> entries = simulation_.TakeJournal();
  std::erase_if(observers_, [&](const std::shared_ptr<storage::JournalObserver>& observer) {
    return !observer->Observe({simulation_, metadata_}, entries, report);
  });
  simulation_.KeepJournal(!observers_.empty());
}

void WorldRunner::Summarize() {
  const World& world = simulation_.world();
  const simulation::Prefabs& prefabs = simulation_.prefabs();
  totals_.overruns = pacer_.overruns();
  totals_.skipped_ticks = pacer_.skipped_ticks();
  Summary summary{metadata_,
                  tick_admission_.halted(),
                  world.settings(),
                  simulation_.version(),
                  world.counts(),
                  prefabs.prefabs().size(),
                  prefabs.instances().size(),
                  simulation_.history_ticks(),
                  simulation_.oldest_tick(),
                  totals_,
                  world.stats().awake_bodies,
                  UsageOf(world).pairs,
                  simulation_.memory_bytes(),
                  group_error_};
  for (const RaisedRig& rig : world.raised_rigs())
    ++summary.raised_rigs[static_cast<size_t>(rig.cause)];
  const std::lock_guard lock(summary_mutex_);
  summary_ = std::move(summary);
}

}  // namespace taut::worlds

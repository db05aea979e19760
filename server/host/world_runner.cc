#include "server/host/world_runner.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/simulation/encode.h"
#include "server/simulation/errors.h"
#include "server/simulation/field_mask.h"

namespace taut::host {
namespace {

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
    } else if (path != "settings" && path != "clock" && path != "history_ticks") {
      return simulation::Refuse(
          absl::StrCat("update_mask.paths[", i, "]"),
          simulation::Quote(path) + " is not clock, history_ticks or a setting");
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

WorldRunner::WorldRunner(std::string name, v1::Clock clock, simulation::Simulation simulation)
    : name_(std::move(name)),
      simulation_(std::move(simulation)),
      audience_(simulation_.version().epoch()),
      published_revision_(simulation_.version().revision()),
      real_time_(clock == v1::CLOCK_REAL_TIME) {
  simulation_.SetClock(
      [] { return std::chrono::duration<double>(Now().time_since_epoch()).count(); });
  pacer_.Start(Now(), tick_rate());
  Summarize();
}

v1::World WorldRunner::Describe() const {
  std::unique_lock lock(summary_mutex_);
  const Summary summary = summary_;
  lock.unlock();

  v1::World world;
  world.set_name(name_);
  world.set_clock(summary.real_time ? v1::CLOCK_REAL_TIME : v1::CLOCK_MANUAL);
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
  world.set_overruns(summary.pacer.overruns());
  world.set_skipped_ticks(summary.pacer.skipped_ticks());
  return world;
}

absl::Status WorldRunner::Watch(const std::shared_ptr<Subscription>& subscription) {
  TAUT_TRY(audience_.Add(subscription));
  subscription->Push(std::make_shared<Frame>(Snapshot{
      simulation_.version(), {simulation::WholeState(simulation_.world())}, /*full=*/true}));
  return absl::OkStatus();
}

void WorldRunner::AddWitness(std::shared_ptr<Witness> witness) {
  std::erase_if(witnesses_, [](const auto& other) { return other->gone(); });
  simulation_.KeepJournal(true);
  witness->Begin({simulation_, clock()});
  witnesses_.push_back(std::move(witness));
}

absl::Status WorldRunner::Update(const v1::UpdateWorldRequest& request) {
  const absl::StatusOr<std::optional<v1::UpdateSettings>> settings = SettingsUpdateOf(request);
  TAUT_TRY(settings.status());
  v1::UpdateWorldRequest wanted;
  wanted.set_clock(clock());
  wanted.set_history_ticks(simulation_.history_ticks());
  TAUT_TRY(simulation::ApplyMask(request, request.update_mask(), wanted));
  TAUT_TRY(simulation::Simulation::CheckHistoryTicks(wanted.history_ticks()));

  const double old_rate = tick_rate();
  if (settings->has_value()) TAUT_TRY(simulation_.UpdateSettings(**settings));
  TAUT_TRY(simulation_.SetHistory(wanted.history_ticks()));
  if (!real_time_ || tick_rate() != old_rate) pacer_.Start(Now(), tick_rate());
  const bool was_real_time = std::exchange(real_time_, wanted.clock() == v1::CLOCK_REAL_TIME);
  PublishEdits();
  if (real_time_ != was_real_time) ShowWitnesses({});
  Summarize();
  return absl::OkStatus();
}

void WorldRunner::End(const absl::Status& status, const absl::Status& for_watches) {
  for (const auto& witness : std::exchange(witnesses_, {})) {
    witness->End({simulation_, clock()}, for_watches);
  }
  for (Exchange& exchange : std::exchange(exchanges_, {})) exchange.Fail(status);
  stepping_ = false;
  real_time_ = false;
  audience_.End(status, for_watches);
}

std::optional<Time> WorldRunner::next_tick() const {
  return real_time_ ? std::optional(pacer_.next_tick()) : std::nullopt;
}

bool WorldRunner::Advance() {
  if (real_time_) {
    if (Now() < pacer_.next_tick()) return false;
    AdvanceInRealTime();
  } else {
    if (exchanges_.empty()) return false;
    AdvanceManually();
  }
  return true;
}

void WorldRunner::AdvanceManually() {
  Exchange& exchange = exchanges_.front();
  absl::Status status;
  if (!stepping_) {
    status = exchange.Begin(simulation_, audience_, /*real_time=*/false);
    if (status.ok()) exchange.ApplyUnstamped(simulation_);
  } else if (exchange.cancelled()) {
    status = CallerGone();
  }

  if (status.ok() && exchange.wants_tick()) exchange.CountTick(Tick());
  PublishEdits();
  Summarize();
  stepping_ = status.ok() && exchange.wants_tick();
  if (stepping_) return;
  if (status.ok()) {
    exchange.Finish(simulation_);
  } else {
    exchange.Fail(status);
  }
  exchanges_.pop_front();
}

// Stamped batches go first, so that the late ones of all exchanges share one correction.
void WorldRunner::AdvanceInRealTime() {
  std::vector<Exchange> applied;
  size_t finished = 0;
  const auto apply_unstamped = [&] {
    for (; finished < applied.size(); ++finished) applied[finished].ApplyUnstamped(simulation_);
  };
  for (Exchange& exchange : std::exchange(exchanges_, {})) {
    if (exchange.rewinds()) apply_unstamped();
    if (const absl::Status status = exchange.Begin(simulation_, audience_, /*real_time=*/true);
        status.ok()) {
      applied.push_back(std::move(exchange));
    } else {
      exchange.Fail(status);
    }
  }
  apply_unstamped();
  const float milliseconds = Tick();
  pacer_.FinishTick(Now(), tick_rate());
  Summarize();
  for (Exchange& exchange : applied) {
    exchange.CountTick(milliseconds);
    exchange.Finish(simulation_);
  }
}

// Returns the milliseconds that it took.
float WorldRunner::Tick() {
  const Time start = Now();
  simulation_.Step(report_);
  const std::chrono::duration<float, std::milli> elapsed = Now() - start;
  Publish();
  return elapsed.count();
}

// Tells readers of the edits, if any, that no tick has followed.
void WorldRunner::PublishEdits() {
  if (published_revision_ == simulation_.version().revision()) return;
  simulation_.Flush(report_);
  Publish();
}

void WorldRunner::Publish() {
  const v1::Version version = simulation_.version();
  published_revision_ = version.revision();
  ShowWitnesses(report_);
  audience_.Publish(version, report_);
}

void WorldRunner::ShowWitnesses(const simulation::Report& report) {
  if (witnesses_.empty()) return;
  const std::vector<simulation::JournalEntry> entries = simulation_.TakeJournal();
  std::erase_if(witnesses_, [&](const std::shared_ptr<Witness>& witness) {
    return !witness->See({simulation_, clock()}, entries, report);
  });
  simulation_.KeepJournal(!witnesses_.empty());
}

void WorldRunner::Summarize() {
  const World& world = simulation_.world();
  const simulation::Prefabs& prefabs = simulation_.prefabs();
  Summary summary{real_time_,
                  world.settings(),
                  simulation_.version(),
                  world.counts(),
                  prefabs.prefabs().size(),
                  prefabs.instances().size(),
                  simulation_.history_ticks(),
                  simulation_.oldest_tick(),
                  pacer_};
  const std::lock_guard lock(summary_mutex_);
  summary_ = std::move(summary);
}

}  // namespace taut::host

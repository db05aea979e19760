#include "server/watch/subscribers.h"

#include <algorithm>
#include <utility>

#include "server/base/errors.h"
#include "server/watch/event_log.h"
#include "server/watch/fanout.h"
#include "server/watch/limits.h"

namespace taut::watch {
namespace {

bool IsStream(const std::shared_ptr<Subscription>& subscription) {
  return subscription != nullptr && subscription->kind() != Subscription::Kind::kOneReply;
}

}  // namespace

absl::Status Subscribers::Add(const std::shared_ptr<Subscription>& subscription) {
  if (subscription->world_id == world_id_) return absl::OkStatus();
  if (uint64_t none = Subscription::kNoWorld;
      !subscription->world_id.compare_exchange_strong(none, world_id_)) {
    // A stream keeps to one name, so this world has taken the place of the one that it joined.
    return FieldError("world", "was deleted or replaced", absl::StatusCode::kNotFound);
  }
  if (IsStream(subscription) &&
      CountStepStreams() >= std::min(kReservedStepStreams, max_streams_)) {
    TAUT_RETURN_IF_ERROR(CheckRoomForStream());
  }
  const std::lock_guard lock(mutex_);
  subscriptions_.push_back(subscription);
  return absl::OkStatus();
}

absl::Status Subscribers::Add(const std::shared_ptr<Watcher>& watcher,
                              const simulation::Simulation& simulation, TaskThread& fanout_thread) {
  TAUT_RETURN_IF_ERROR(CheckRoomForStream());
  while (fanout_ == nullptr || !fanout_->Add(watcher, simulation)) {
    SetFanout(std::make_shared<Fanout>(simulation, fanout_thread));
  }
  return absl::OkStatus();
}

void Subscribers::Publish(const simulation::Simulation& simulation, simulation::Report& report) {
  const auto subscriptions = Subscriptions();
  const auto wants_states = [](const auto& subscription) { return subscription->wants_states; };
  const bool has_events = !report.events.empty() || !report.confirmed_events.empty() ||
                          !report.dropped_batches.empty() || report.correction;
  ReportPtr events;
  if (has_events && !std::ranges::all_of(subscriptions, wants_states)) {
    simulation::Report copy = WithoutStatesOrEvents(report);
    copy.events = report.events;
    copy.confirmed_events = report.confirmed_events;
    events = std::make_shared<simulation::Report>(std::move(copy));
  }
  ReportPtr everything;
  if (fanout_ != nullptr || std::ranges::any_of(subscriptions, wants_states)) {
    everything = std::make_shared<simulation::Report>(std::exchange(report, {}));
  }
  for (const auto& subscription : subscriptions) {
    const ReportPtr& wanted = subscription->wants_states ? everything : events;
    if (wanted != nullptr) subscription->Push(wanted);
  }
  if (fanout_ != nullptr && !fanout_->Publish(simulation, everything)) SetFanout(nullptr);
}

void Subscribers::End(const absl::Status& status, const absl::Status& for_watches) {
  for (const auto& subscription : Subscriptions()) subscription->End(status);
  if (fanout_ != nullptr) fanout_->End(for_watches);
  SetFanout(nullptr);
  const std::lock_guard lock(mutex_);
  subscriptions_.clear();
}

size_t Subscribers::CountStreams() const {
  const size_t step_streams = CountStepStreams();
  const std::lock_guard lock(mutex_);
  return step_streams + (fanout_ == nullptr ? 0 : fanout_->CountWatchers());
}

size_t Subscribers::CountStepStreams() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(subscriptions_,
                               [](const auto& weak) { return IsStream(weak.lock()); });
}

uint64_t Subscribers::Lag() const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Fanout> fanout = fanout_;
  lock.unlock();
  return fanout == nullptr ? 0 : fanout->Lag();
}

std::vector<std::shared_ptr<Subscription>> Subscribers::Subscriptions() {
  std::vector<std::shared_ptr<Subscription>> present;
  const std::lock_guard lock(mutex_);
  std::erase_if(subscriptions_, [&](const std::weak_ptr<Subscription>& weak) {
    std::shared_ptr<Subscription> subscription = weak.lock();
    if (subscription == nullptr) return true;
    present.push_back(std::move(subscription));
    return false;
  });
  return present;
}

absl::Status Subscribers::CheckRoomForStream() const {
  return CheckCount("world", CountStreams() + 1, max_streams_, "streams", "max-streams");
}

void Subscribers::SetFanout(std::shared_ptr<Fanout> fanout) {
  const std::lock_guard lock(mutex_);
  fanout_.swap(fanout);
}

}  // namespace taut::watch

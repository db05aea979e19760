#include "server/host/audience.h"

#include <algorithm>
#include <utility>

#include "server/host/broadcast.h"
#include "server/simulation/errors.h"

namespace taut::host {
namespace {

bool IsStream(const std::shared_ptr<Subscription>& subscription) {
  return subscription != nullptr && subscription->kind() != Subscription::Kind::kOneReply;
}

}  // namespace

absl::Status Audience::Add(const std::shared_ptr<Subscription>& subscription) {
  if (subscription->world_id == world_id_) return absl::OkStatus();
  if (subscription->world_id) {
    return simulation::Refuse("world", "a stream keeps to the world of its first request",
                              absl::StatusCode::kFailedPrecondition);
  }
  if (IsStream(subscription)) TAUT_TRY(CheckRoomForStream());
  subscription->world_id = world_id_;
  const std::lock_guard lock(mutex_);
  members_.push_back(subscription);
  return absl::OkStatus();
}

absl::Status Audience::Add(const std::shared_ptr<Watcher>& watcher,
                           const simulation::Simulation& simulation, TaskThread& courier) {
  TAUT_TRY(CheckRoomForStream());
  while (broadcast_ == nullptr || !broadcast_->Add(watcher, simulation)) {
    SetBroadcast(std::make_shared<Broadcast>(simulation, courier));
  }
  return absl::OkStatus();
}

void Audience::Publish(const simulation::Simulation& simulation, simulation::Report& report) {
  const auto members = Members();
  const auto wants_states = [](const auto& member) { return member->wants_states; };
  const bool has_news =
      !report.events.empty() || !report.dropped_batches.empty() || report.correction;
  FramePtr events;
  if (has_news && !std::ranges::all_of(members, wants_states)) {
    Snapshot news{simulation.version()};
    news.changes.events = report.events;
    news.changes.dropped_batches = report.dropped_batches;
    news.changes.correction = report.correction;
    events = std::make_shared<Frame>(std::move(news));
  }
  FramePtr everything;
  if (broadcast_ != nullptr || std::ranges::any_of(members, wants_states)) {
    everything = std::make_shared<Frame>(Snapshot{simulation.version(), std::exchange(report, {})});
  }
  for (const auto& member : members) {
    if (const FramePtr& frame = member->wants_states ? everything : events) member->Push(frame);
  }
  if (broadcast_ != nullptr &&
      !broadcast_->Publish(simulation, {everything, &everything->snapshot().changes})) {
    SetBroadcast(nullptr);
  }
}

void Audience::End(const absl::Status& status, const absl::Status& for_watches) {
  for (const auto& member : Members()) member->End(status);
  if (broadcast_ != nullptr) broadcast_->End(for_watches);
  SetBroadcast(nullptr);
  const std::lock_guard lock(mutex_);
  members_.clear();
}

size_t Audience::CountStreams() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(members_, [](const auto& weak) { return IsStream(weak.lock()); }) +
         (broadcast_ == nullptr ? 0 : broadcast_->CountWatchers());
}

uint64_t Audience::Lag() const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Broadcast> broadcast = broadcast_;
  lock.unlock();
  return broadcast == nullptr ? 0 : broadcast->Lag();
}

std::vector<std::shared_ptr<Subscription>> Audience::Members() {
  std::vector<std::shared_ptr<Subscription>> present;
  const std::lock_guard lock(mutex_);
  std::erase_if(members_, [&](const std::weak_ptr<Subscription>& weak) {
    std::shared_ptr<Subscription> member = weak.lock();
    if (member == nullptr) return true;
    present.push_back(std::move(member));
    return false;
  });
  return present;
}

absl::Status Audience::CheckRoomForStream() const {
  return simulation::CheckCount("world", CountStreams() + 1, max_streams_, "streams",
                                "max-streams");
}

void Audience::SetBroadcast(std::shared_ptr<Broadcast> broadcast) {
  const std::lock_guard lock(mutex_);
  broadcast_.swap(broadcast);
}

}  // namespace taut::host

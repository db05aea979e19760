#include "server/host/audience.h"

#include <algorithm>
#include <utility>

#include "server/simulation/errors.h"

namespace taut::host {

absl::Status Audience::Add(const std::shared_ptr<Subscription>& subscription) {
  if (subscription->world_id == world_id_) return absl::OkStatus();
  if (subscription->world_id) {
    return simulation::Refuse("world", "a stream keeps to the world of its first request",
                              absl::StatusCode::kFailedPrecondition);
  }
  if (subscription->kind() != Subscription::Kind::kOneReply) {
    TAUT_TRY(simulation::CheckCount("world", CountStreams() + 1, max_streams_, "streams",
                                    "max-streams"));
  }
  const std::lock_guard lock(mutex_);
  subscription->world_id = world_id_;
  members_.push_back(subscription);
  return absl::OkStatus();
}

void Audience::Publish(const v1::Version& version, simulation::Report& report) {
  const auto members = Members();
  const auto wants_states = [](const auto& member) { return member->wants_states; };
  const bool has_news =
      !report.events.empty() || !report.dropped_batches.empty() || report.correction;
  FramePtr events;
  if (has_news && !std::all_of(members.begin(), members.end(), wants_states)) {
    Snapshot news{version};
    news.changes.events = report.events;
    news.changes.dropped_batches = report.dropped_batches;
    news.changes.correction = report.correction;
    events = std::make_shared<Frame>(std::move(news));
  }
  FramePtr everything;
  if (std::any_of(members.begin(), members.end(), wants_states)) {
    everything = std::make_shared<Frame>(Snapshot{version, std::exchange(report, {})});
  }
  for (const auto& member : members) {
    if (const FramePtr& frame = member->wants_states ? everything : events) member->Push(frame);
  }
}

void Audience::End(const absl::Status& status, const absl::Status& for_watches) {
  for (const auto& member : Members()) {
    member->End(member->kind() == Subscription::Kind::kWatch ? for_watches : status);
  }
  const std::lock_guard lock(mutex_);
  members_.clear();
}

size_t Audience::CountStreams() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(members_, [](const std::weak_ptr<Subscription>& weak) {
    const std::shared_ptr<Subscription> member = weak.lock();
    return member != nullptr && member->kind() != Subscription::Kind::kOneReply;
  });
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

}  // namespace taut::host

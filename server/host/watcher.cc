#include "server/host/watcher.h"

#include "server/host/broadcast.h"
#include "server/simulation/errors.h"
#include "server/streams/limits.h"

namespace taut::host {

Watcher::~Watcher() {
  if (const auto broadcast = broadcast_.lock()) broadcast->Wake();
}

absl::Status Watcher::Ask(const v1::WatchWorldRequest& request) {
  std::unique_lock lock(mutex_);
  const uint64_t number = ++requests_;
  lock.unlock();
  absl::StatusOr<streams::Request> decoded = streams::Decode(request, number);
  TAUT_TRY(decoded.status());

  lock.lock();
  const bool was_waiting = request_.has_value();
  if (was_waiting) decoded->resume = std::move(request_->resume);
  request_ = *std::move(decoded);
  const auto broadcast = broadcast_.lock();
  lock.unlock();
  if (broadcast != nullptr && !was_waiting) broadcast->Hear(weak_from_this());
  return absl::OkStatus();
}

Watcher::Next Watcher::Take() {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Broadcast> to_wake;
  if (!parcels_.empty() && taken_ == parcels_.front()->messages.size()) {
    bytes_ -= parcels_.front()->bytes;
    parcels_.pop_front();
    taken_ = 0;
    if (std::exchange(passed_over_, false)) to_wake = broadcast_.lock();
  }
  Next next;
  if (parcels_.empty()) {
    next.end = end_;
  } else {
    next.message = {parcels_.front(), &parcels_.front()->messages[taken_++]};
  }
  lock.unlock();
  if (to_wake != nullptr) to_wake->Wake();
  return next;
}

void Watcher::Attach(std::weak_ptr<Broadcast> broadcast) {
  const std::lock_guard lock(mutex_);
  broadcast_ = std::move(broadcast);
}

std::optional<streams::Request> Watcher::TakeRequest() {
  const std::lock_guard lock(mutex_);
  return std::exchange(request_, std::nullopt);
}

bool Watcher::HasRoom() {
  const std::lock_guard lock(mutex_);
  passed_over_ =
      parcels_.size() >= streams::kMaxWaitingSnapshots || bytes_ >= streams::kMaxWaitingBytes;
  return !passed_over_;
}

void Watcher::Send(streams::ParcelPtr parcel) {
  {
    const std::lock_guard lock(mutex_);
    if (end_) return;
    bytes_ += parcel->bytes;
    parcels_.push_back(std::move(parcel));
  }
  notify_();
}

void Watcher::End(absl::Status status) {
  {
    const std::lock_guard lock(mutex_);
    if (!end_) end_ = std::move(status);
  }
  notify_();
}

std::optional<uint64_t> Watcher::waiting_tick() {
  const std::lock_guard lock(mutex_);
  return parcels_.empty() ? std::nullopt : std::optional(parcels_.front()->tick);
}

}  // namespace taut::host

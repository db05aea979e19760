#include "server/watch/watcher.h"

#include "server/simulation/errors.h"
#include "server/watch/fanout.h"
#include "server/watch/limits.h"

namespace taut::watch {

Watcher::~Watcher() {
  if (const auto fanout = fanout_.lock()) fanout->Wake();
}

absl::Status Watcher::SetRequest(const v1::WatchWorldRequest& request) {
  std::unique_lock lock(mutex_);
  const uint64_t number = ++requests_;
  lock.unlock();
  absl::StatusOr<Request> decoded = Decode(request, number);
  TAUT_RETURN_IF_ERROR(decoded.status());

  lock.lock();
  const bool was_waiting = request_.has_value();
  if (was_waiting) decoded->resume = std::move(request_->resume);
  request_ = *std::move(decoded);
  const auto fanout = fanout_.lock();
  lock.unlock();
  if (fanout != nullptr && !was_waiting) fanout->OnRequest(weak_from_this());
  return absl::OkStatus();
}

Watcher::Next Watcher::Take() {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Fanout> to_wake;
  if (!queue_.empty() && taken_ == queue_.front()->messages.size()) {
    bytes_ -= queue_.front()->bytes;
    queue_.pop_front();
    taken_ = 0;
    if (std::exchange(skipped_, false)) to_wake = fanout_.lock();
  }
  Next next;
  if (queue_.empty()) {
    next.end = end_;
  } else {
    next.message = {queue_.front(), &queue_.front()->messages[taken_++]};
  }
  lock.unlock();
  if (to_wake != nullptr) to_wake->Wake();
  return next;
}

void Watcher::Attach(std::weak_ptr<Fanout> fanout) {
  const std::lock_guard lock(mutex_);
  fanout_ = std::move(fanout);
}

std::optional<Request> Watcher::TakeRequest() {
  const std::lock_guard lock(mutex_);
  return std::exchange(request_, std::nullopt);
}

bool Watcher::HasRoom() {
  const std::lock_guard lock(mutex_);
  skipped_ = queue_.size() >= kMaxWaitingSnapshots || bytes_ >= kMaxWaitingBytes;
  return !skipped_;
}

void Watcher::Send(EncodedSnapshotPtr encoded) {
  {
    const std::lock_guard lock(mutex_);
    if (end_) return;
    bytes_ += encoded->bytes;
    queue_.push_back(std::move(encoded));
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
  return queue_.empty() ? std::nullopt : std::optional(queue_.front()->tick);
}

}  // namespace taut::watch

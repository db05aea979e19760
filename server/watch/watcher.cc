#include "server/watch/watcher.h"

#include "server/base/errors.h"
#include "server/watch/fanout.h"
#include "server/watch/limits.h"

namespace taut::watch {

namespace {

constexpr size_t kMinAccountedIds = 4096;

}  // namespace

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

void Watcher::Attach(std::weak_ptr<Fanout> fanout) {
  const std::lock_guard lock(mutex_);
  fanout_ = std::move(fanout);
}

std::optional<Request> Watcher::TakeRequest() {
  const std::lock_guard lock(mutex_);
  return std::exchange(request_, std::nullopt);
}

// The flag is set first, so that an item that is done meanwhile cannot miss it.
bool Watcher::HasRoom() {
  skipped_ = true;
  const Waiting queued = waiting();
  if (queued.items >= kMaxWaitingSnapshots || queued.bytes >= kMaxWaitingBytes) return false;
  skipped_ = false;
  return true;
}

void Watcher::Send(EncodedSnapshotPtr snapshot) {
  // The feed keeps the ids that a reader with an interest knows for as long as it watches.
  if (snapshot->entered_bodies >= kMinAccountedIds) {
    if (const absl::Status room = memory_.Reserve(0).status(); !room.ok())
      return Evict(Within("interest", room));
  }
  // A write cannot be taken back, so the budget decides before one starts.
  Enqueue(snapshot->messages, snapshot->tick);
  memory_.Account(shared_from_this());
  Notify();
}

void Watcher::Evict(const absl::Status& why) {
  Outbox::Evict(why);
  WakeFanout();  // so that it forgets this reader
}

void Watcher::OnItemDone(size_t /*bytes*/) {
  if (skipped_.exchange(false)) WakeFanout();
}

void Watcher::WakeFanout() {
  std::unique_lock lock(mutex_);
  const auto fanout = fanout_.lock();
  lock.unlock();
  if (fanout != nullptr) fanout->Wake();
}

}  // namespace taut::watch

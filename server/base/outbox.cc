#include "server/base/outbox.h"
#include <utility>
#include "taut/assert.h"

namespace taut {

void Outbox::Enqueue(const std::vector<Message>& messages, uint64_t tick) {
  TAUT_ASSERT(!messages.empty());
  Item item{messages, 0, tick};
  for (const Message& message : messages) item.bytes += message->size();
  const std::lock_guard lock(mutex_);
  if (end_) return;
  if (items_.empty()) waiting_since_ = Now();
  bytes_ += item.bytes;
  items_.push_back(std::move(item));
}

void Outbox::End(absl::Status status) {
  {
    const std::lock_guard lock(mutex_);
    if (!end_) end_ = std::move(status);
  }
  notify_();
}

Outbox::Next Outbox::Take() {
  std::unique_lock lock(mutex_);
  std::optional<size_t> done;
  if (!items_.empty() && taken_ == items_.front().messages.size()) {
    done = items_.front().bytes;
    TAUT_ASSERT(bytes_ >= *done);
    bytes_ -= *done;
    items_.pop_front();
    taken_ = 0;
  }
  Next next = items_.empty() ? Next{.end = end_} : Next{items_.front().messages[taken_++]};
  writing_bytes_ = next.message == nullptr ? 0 : next.message->size();
  waiting_since_ = Now();
  lock.unlock();
  if (done) OnItemDone(*done);
  return next;
}

Outbox::Waiting Outbox::waiting() const {
  const std::lock_guard lock(mutex_);
  if (items_.empty()) return {};
  return {items_.size(), bytes_, items_.front().tick};
}

Outbox::Usage Outbox::usage() const {
  const std::lock_guard lock(mutex_);
  return {evicted_ ? writing_bytes_ : bytes_, waiting_since_};
}

void Outbox::Evict(const absl::Status& why) {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(evicted_, true)) return;
    end_ = why;
    items_.clear();
    bytes_ = taken_ = 0;
  }
  notify_();
}

absl::Status Outbox::eviction() const {
  const std::lock_guard lock(mutex_);
  return evicted_ ? *end_ : absl::OkStatus();
}

}  // namespace taut

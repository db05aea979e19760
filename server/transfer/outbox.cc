#include "server/transfer/outbox.h"

#include "server/base/call.h"

namespace taut::transfer {
namespace {

constexpr size_t kBytesOfAMessage = 64;  // so that tiny ones are bounded too

}  // namespace

absl::Status Outbox::Push(const google::protobuf::Message& message) {
  if (receiver_.stop.stop_requested()) return CallerGone();
  std::string encoded = message.SerializeAsString();
  TAUT_RETURN_IF_ERROR(bytes_.Add(encoded.size() + kBytesOfAMessage));
  {
    const std::lock_guard lock(mutex_);
    messages_.push_back(std::move(encoded));
  }
  receiver_.notify();
  return absl::OkStatus();
}

void Outbox::End(absl::Status status) {
  {
    const std::lock_guard lock(mutex_);
    if (!end_) end_ = std::move(status);
  }
  receiver_.notify();
}

Outbox::Next Outbox::Take() {
  const std::lock_guard lock(mutex_);
  if (messages_.empty()) return {.end = end_};
  std::string message = std::move(messages_.front());
  messages_.pop_front();
  bytes_.Remove(message.size() + kBytesOfAMessage);
  return {.message = std::move(message)};
}

}  // namespace taut::transfer

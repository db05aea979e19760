#include "server/transfer/download.h"
#include <memory>
#include <string>
#include "server/base/call.h"
#include "taut/errors.h"

namespace taut::transfer {
namespace {

constexpr size_t kBytesOfAMessage = 192;  // so that tiny ones are bounded too

}  // namespace

absl::Status Download::Send(const google::protobuf::Message& message) {
  TAUT_RETURN_IF_ERROR(Add(message));
  return Flush(/*headroom_bytes=*/0);
}

absl::Status Download::Add(const google::protobuf::Message& message) {
  if (stop_.stop_requested()) return CallerGone();
  const auto encoded = std::make_shared<const std::string>(message.SerializeAsString());
  TAUT_RETURN_IF_ERROR(bytes_.Add(encoded->size() + kBytesOfAMessage));
  Enqueue({encoded}, /*tick=*/0);
  return absl::OkStatus();
}

absl::Status Download::Flush(size_t headroom_bytes) {
  memory_.Account(shared_from_this(), headroom_bytes);
  Notify();
  return eviction();
}

void Download::OnItemDone(size_t bytes) { bytes_.Remove(bytes + kBytesOfAMessage); }

}  // namespace taut::transfer

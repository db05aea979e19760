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
  if (stop_.stop_requested()) return CallerGone();
  const auto encoded = std::make_shared<const std::string>(message.SerializeAsString());
  TAUT_RETURN_IF_ERROR(bytes_.Add(encoded->size() + kBytesOfAMessage));
  Push({encoded});
  memory_.Account(shared_from_this());
  return eviction();
}

void Download::OnItemDone(size_t bytes) { bytes_.Remove(bytes + kBytesOfAMessage); }

}  // namespace taut::transfer

#include "taut/client/watch.h"

#include <utility>

#include "client/cpp/connection.h"
#include "taut/client/client.h"

namespace taut::client {

struct Watch::Parts
    : OpenCall<grpc::ClientReaderWriter<v1::WatchWorldRequest, v1::WatchWorldResponse>> {};

Watch Client::WatchWorld(const std::string& world, const WatchOptions& /*options*/) const {
  v1::WatchWorldRequest request;
  request.set_world(world);
  auto parts = std::make_unique<Watch::Parts>();
  parts->stream = Connection::Prepare(*this, world, parts->context).WatchWorld(&parts->context);
  parts->stream->Write(request);  // if it fails, so does the first read
  return Watch(std::move(parts));
}

Watch::Watch(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Watch::Watch(Watch&&) noexcept = default;
Watch::~Watch() = default;

absl::StatusOr<std::optional<v1::WatchWorldResponse>> Watch::Next() {
  v1::WatchWorldResponse whole;
  for (v1::WatchWorldResponse part; !parts_->end && parts_->stream->Read(&part);) {
    whole.MergeFrom(part);  // appends to the arrays
    whole.set_more(false);
    if (!part.more()) return whole;
  }
  if (const absl::Status& end = parts_->Finish(); !end.ok()) return end;
  return std::nullopt;
}

void Watch::Cancel() { parts_->context.TryCancel(); }

}  // namespace taut::client

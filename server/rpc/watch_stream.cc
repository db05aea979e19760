#include "server/rpc/watch_stream.h"

#include <string>
#include <utility>

#include "server/rpc/stream.h"

namespace taut::rpc {
namespace {

using host::Subscription;

// Has one write in flight at most. What the reader has not taken waits in the host.
class WatchStream final : public Stream {
 public:
  using Stream::Stream;

 private:
  void OnRequest() override {
    v1::WatchWorldRequest request;
    if (!Take(request)) return;
    subscription_ = host_.NewSubscription(Subscription::Kind::kWatch, Notifier());
    host_.Watch(request, subscription_);
  }

  void OnWritten() override { WriteNext(); }
  void OnNotice() override { WriteNext(); }

  void WriteNext() {
    if (frame_ == nullptr) {
      Subscription::Next next = subscription_->TakeNext();
      if (next.frame == nullptr && next.end) End(*next.end);
      if (next.frame == nullptr) return;
      frame_ = std::move(next.frame);
      part_ = 0;
    }
    // gRPC sends the frame's own bytes, and keeps the frame until it has.
    const std::string& message = frame_->messages()[part_];
    const grpc::Slice slice(
        const_cast<char*>(message.data()), message.size(),
        [](void* frame) { delete static_cast<host::FramePtr*>(frame); },
        new host::FramePtr(frame_));
    if (++part_ == frame_->messages().size()) frame_ = nullptr;
    Write(slice);
  }

  std::shared_ptr<Subscription> subscription_;
  host::FramePtr frame_;  // partly written
  size_t part_ = 0;
};

}  // namespace

std::shared_ptr<Stream> NewWatchStream(host::Host& host) {
  return std::make_shared<WatchStream>(host);
}

}  // namespace taut::rpc

#include "server/rpc/watch_stream.h"

#include <string>
#include <utility>

#include "server/rpc/stream.h"
#include "server/watch/watcher.h"

namespace taut::rpc {
namespace {

// Has one write in flight at most. What the reader has not taken waits in the host.
class WatchStream final : public Stream {
 public:
  using Stream::Stream;

 private:
  void OnRequest() override {
    v1::WatchWorldRequest request;
    if (!ParseRequest(request)) return;
    absl::Status status;
    if (watcher_ == nullptr) {
      watcher_ = host_.NewWatcher(Notifier());
      host_.Watch(request, watcher_);
    } else {
      status = watcher_->SetRequest(request);
    }
    const std::lock_guard lock(mutex_);
    if (!status.ok()) End(status);
    Read();
  }

  void OnLastRequest() override {
    if (watcher_ == nullptr) Stream::OnLastRequest();
  }

  void OnWritten() override { WriteNext(*watcher_); }
  void OnNotify() override { WriteNext(*watcher_); }
  void OnNotifyDuringWrite() override { EndIfEvicted(*watcher_); }

  std::shared_ptr<watch::Watcher> watcher_;
};

}  // namespace

std::shared_ptr<Stream> NewWatchStream(host::Host& host) {
  return std::make_shared<WatchStream>(host);
}

}  // namespace taut::rpc

#ifndef TAUT_SERVER_WATCH_WATCHER_H_
#define TAUT_SERVER_WATCH_WATCHER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "server/watch/feed.h"
#include "taut/v1/watch.pb.h"

namespace taut::watch {

class Fanout;

// One snapshot stream, between its call and its world's Fanout. Any thread may call. The caller
// leaves by letting go of it.
class Watcher : public Sink, public std::enable_shared_from_this<Watcher> {
 public:
  struct Next {
    std::shared_ptr<const std::string> message;  // a serialised response; null if none waits
    std::optional<absl::Status> end;             // set if none ever will
  };

  // `notify` tells that Take has something new. It runs on any thread, under no lock of the host's.
  explicit Watcher(std::function<void()> notify) : notify_(std::move(notify)) {}
  ~Watcher() override;

  // For the call. Host::Watch asks with the first request. One that is not yet obeyed is replaced.
  absl::Status SetRequest(const v1::WatchWorldRequest& request);
  // A message counts as waiting until the call after the one that gave it.
  Next Take();

  // For the host.
  void Attach(std::weak_ptr<Fanout> fanout);
  std::optional<Request> TakeRequest();
  bool HasRoom() override;
  void Send(EncodedSnapshotPtr encoded) override;
  void End(absl::Status status);
  // Of the oldest snapshot that waits.
  std::optional<uint64_t> waiting_tick();

 private:
  const std::function<void()> notify_;

  std::mutex mutex_;
  std::weak_ptr<Fanout> fanout_;
  uint64_t requests_ = 0;
  std::optional<Request> request_;

  std::deque<EncodedSnapshotPtr> queue_;
  size_t bytes_ = 0;
  size_t taken_ = 0;  // messages of the first encoded
  bool skipped_ = false;
  std::optional<absl::Status> end_;
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_WATCHER_H_

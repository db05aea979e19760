#ifndef TAUT_SERVER_HOST_WATCHER_H_
#define TAUT_SERVER_HOST_WATCHER_H_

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
#include "server/streams/feed.h"
#include "taut/v1/watch.pb.h"

namespace taut::host {

class Broadcast;

// One snapshot stream, between its call and its world's Broadcast. Any thread may call. The caller
// leaves by letting go of it.
class Watcher : public streams::Reader, public std::enable_shared_from_this<Watcher> {
 public:
  struct Next {
    std::shared_ptr<const std::string> message;  // a serialised response; null if none waits
    std::optional<absl::Status> end;             // set if none ever will
  };

  // `notify` tells that Take has something new. It runs on any thread, under no lock of the host's.
  explicit Watcher(std::function<void()> notify) : notify_(std::move(notify)) {}
  ~Watcher() override;

  // For the call. Host::Watch asks with the first request. One that is not yet obeyed is replaced.
  absl::Status Ask(const v1::WatchWorldRequest& request);
  // A message counts as waiting until the call after the one that gave it.
  Next Take();

  // For the host.
  void Attach(std::weak_ptr<Broadcast> broadcast);
  std::optional<streams::Request> TakeRequest();
  bool HasRoom() override;
  void Send(streams::ParcelPtr parcel) override;
  void End(absl::Status status);
  // Of the oldest snapshot that waits.
  std::optional<uint64_t> waiting_tick();

 private:
  const std::function<void()> notify_;

  std::mutex mutex_;
  std::weak_ptr<Broadcast> broadcast_;
  uint64_t requests_ = 0;
  std::optional<streams::Request> request_;

  std::deque<streams::ParcelPtr> parcels_;
  size_t bytes_ = 0;
  size_t taken_ = 0;  // messages of the first parcel
  bool passed_over_ = false;
  std::optional<absl::Status> end_;
};

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_WATCHER_H_

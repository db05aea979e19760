#ifndef TAUT_CLIENT_WATCH_H_
#define TAUT_CLIENT_WATCH_H_

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "taut/v1/watch.pb.h"

namespace taut::client {

struct WatchOptions {};

// The snapshots of one world, for one thread at a time.
class Watch {
 public:
  Watch(Watch&&) noexcept;
  ~Watch();

  // Waits for the next snapshot, and joins its parts. Empty once the world has been deleted.
  absl::StatusOr<std::optional<v1::WatchWorldResponse>> Next();
  // Makes Next fail with CANCELLED. Any thread may call it.
  void Cancel();

 private:
  friend class Client;
  struct Parts;
  explicit Watch(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace taut::client

#endif  // TAUT_CLIENT_WATCH_H_

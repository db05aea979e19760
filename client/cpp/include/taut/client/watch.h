#ifndef TAUT_CLIENT_WATCH_H_
#define TAUT_CLIENT_WATCH_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "taut/v1/watch.pb.h"

namespace taut::client {

// As in v1::WatchWorldRequest. By default: every body, exactly, at every tick.
struct WatchOptions {
  double rate = 0;  // Hz
  std::optional<v1::Interest> interest;
  double precision = 0;  // m
};

// The snapshots of one world, for one thread at a time. Only Next blocks. Mirror adds them up.
class Watch {
 public:
  Watch(Watch&&) noexcept;
  ~Watch();

  // Waits for the next snapshot, and joins its parts. Empty once the world has been deleted.
  absl::StatusOr<std::optional<v1::WatchWorldResponse>> Next();
  // Replaces all the options. The first snapshot to obey has the number that this returns, or a
  // later one, as its `request_number`. Any thread may call it.
  uint64_t Change(const WatchOptions& options);
  // Makes Next fail with CANCELLED. Any thread may call it.
  void Cancel();

 private:
  friend class Client;
  struct Impl;
  explicit Watch(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace taut::client

#endif  // TAUT_CLIENT_WATCH_H_

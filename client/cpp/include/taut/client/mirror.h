#ifndef TAUT_CLIENT_MIRROR_H_
#define TAUT_CLIENT_MIRROR_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "taut/client/client.h"
#include "taut/client/watch.h"
#include "taut/client/world_copy.h"

namespace taut::client {

struct MirrorOptions {
  WatchOptions watch;
  // How far tick() runs behind. Default: the time between two snapshots, and 50 ms for jitter.
  std::optional<absl::Duration> delay;
  // How long it tries to reconnect before it gives up. With zero it never does.
  absl::Duration patience = absl::Minutes(1);
};

// A copy of the world of one name, for a game loop. A thread of its own receives the snapshots, and
// reconnects and resumes when the stream breaks. The rest is for one thread at a time, and changes
// only within Update, so reading it takes no lock.
class Mirror {
 public:
  // Hears of each snapshot just after it is applied: its events, and what entered and left.
  using Listener = std::function<void(const v1::WatchWorldResponse&)>;

  Mirror(Client client, std::string world, MirrorOptions options = {});
  Mirror(Mirror&&) noexcept;
  ~Mirror();

  // Applies the snapshots that have come, waiting up to `wait` if none has, and moves tick() on.
  // False once the world has been deleted. That and an error are final, and follow every snapshot.
  absl::StatusOr<bool> Update(const Listener& listener = nullptr,
                              absl::Duration wait = absl::ZeroDuration());
  // Replaces the rate, the interest and the precision.
  void Change(WatchOptions options);

  const WorldCopy& world() const;
  // The moment to draw.
  double tick() const;
  std::optional<Pose> PoseOf(uint32_t id) const { return world().PoseAt(id, tick()); }
  // OK while snapshots flow; otherwise why they do not.
  absl::Status connection() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace taut::client

#endif  // TAUT_CLIENT_MIRROR_H_

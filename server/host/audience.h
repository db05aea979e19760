#ifndef TAUT_SERVER_HOST_AUDIENCE_H_
#define TAUT_SERVER_HOST_AUDIENCE_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "server/host/subscription.h"
#include "server/simulation/report.h"
#include "taut/v1/world.pb.h"

namespace taut::host {

// The readers of one world. A reader leaves by letting go of its subscription.
class Audience {
 public:
  // `world_id` tells the world from any other, even of the same name.
  Audience(uint64_t world_id, size_t max_streams)
      : world_id_(world_id), max_streams_(max_streams) {}

  // Does nothing if it is a member already.
  absl::Status Add(const std::shared_ptr<Subscription>& subscription);
  // Takes the contents of `report` if a reader wants them; if none does, the world goes on using
  // the same buffers.
  void Publish(const v1::Version& version, simulation::Report& report);
  // A watch ends with `for_watches`, and any other with `status`.
  void End(const absl::Status& status, const absl::Status& for_watches);

  // Any thread may ask.
  size_t CountStreams() const;

 private:
  std::vector<std::shared_ptr<Subscription>> Members();

  uint64_t world_id_;
  size_t max_streams_;
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<Subscription>> members_;
};

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_AUDIENCE_H_

#ifndef TAUT_SERVER_HOST_AUDIENCE_H_
#define TAUT_SERVER_HOST_AUDIENCE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "server/host/subscription.h"
#include "taut/step.h"
#include "taut/v1/world.pb.h"

namespace taut::host {

// The readers of one world. A reader leaves by letting go of its subscription.
class Audience {
 public:
  explicit Audience(uint64_t epoch) : epoch_(epoch) {}

  // Does nothing if it is a member already.
  absl::Status Add(const std::shared_ptr<Subscription>& subscription);
  // Takes the contents of `changes` if a reader wants them; if none does, the world goes on using
  // the same buffers.
  void Publish(const v1::Version& version, Changes& changes,
               const std::vector<GroupId>& removed_groups);
  // A watch ends with `for_watches`, and any other with `status`.
  void End(const absl::Status& status, const absl::Status& for_watches);

 private:
  std::vector<std::shared_ptr<Subscription>> Members();

  uint64_t epoch_;
  std::vector<std::weak_ptr<Subscription>> members_;
};

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_AUDIENCE_H_

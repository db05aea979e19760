#ifndef TAUT_SERVER_WORLDS_LEASE_H_
#define TAUT_SERVER_WORLDS_LEASE_H_

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "server/base/clock.h"

namespace taut::worlds {

// Errors name "hold".
absl::Status CheckHoldText(const std::string& hold);
// What callers get from a world that has this hold. OK if it is empty.
absl::Status HoldError(const std::string& hold);

// A world's lease and hold, which say who may remove it and when. A removal does not wait for the
// world's task, so this is where it and a change of hold exclude each other. Any thread may call.
class Lease {
 public:
  Lease(uint32_t lease_seconds, std::string hold)
      : lease_seconds_(lease_seconds), hold_(std::move(hold)) {}

  // Before and after each call that renews the lease. It does not run out between the two.
  void BeginCall();
  void EndCall();
  void Renew();
  // The earliest that the lease may run out. Empty without one, or while the world is held.
  std::optional<Time> Expiry(Time now) const;

  // Each of these three fails unless the hold is `if_hold`.
  absl::Status Check(const std::string& if_hold) const;
  absl::Status Change(const std::string& if_hold, uint32_t lease_seconds, std::string hold);
  // The world is about to be removed: Change fails from now on, unless AbortDelete follows.
  absl::Status BeginDelete(const std::string& if_hold);
  absl::Status BeginDeleteIfExpired(Time now);
  void AbortDelete();

 private:
  // These two need `mutex_`.
  absl::Status Compare(const std::string& if_hold) const;
  std::optional<Time> End(Time now) const;

  mutable std::mutex mutex_;
  uint32_t lease_seconds_;
  std::string hold_;
  Time renewed_ = Now();
  size_t callers_ = 0;
  bool deleting_ = false;
};

}  // namespace taut::worlds

#endif  // TAUT_SERVER_WORLDS_LEASE_H_

#ifndef TAUT_SERVER_BASE_CALL_H_
#define TAUT_SERVER_BASE_CALL_H_

#include <functional>
#include <stop_token>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace taut {

// The caller's side of a request that is answered later.
template <typename Response>
struct Call {
  // Called exactly once, on any thread. It must not block.
  std::function<void(absl::StatusOr<Response>)> reply;
  // Set when the caller has cancelled, gone, or run out of time.
  std::stop_token stop;
};

inline absl::Status CallerGone() { return absl::CancelledError("the call was cancelled"); }
inline absl::Status ShuttingDown() { return absl::UnavailableError("the server is shutting down"); }

// For long work to poll.
inline std::function<absl::Status()> InterruptOf(std::stop_token stop) {
  return
      [stop = std::move(stop)] { return stop.stop_requested() ? CallerGone() : absl::OkStatus(); };
}

}  // namespace taut

#endif  // TAUT_SERVER_BASE_CALL_H_

// A WatchWorldRequest, checked and decoded.
#ifndef TAUT_SERVER_WATCH_REQUEST_H_
#define TAUT_SERVER_WATCH_REQUEST_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "server/watch/region.h"
#include "taut/types.h"
#include "taut/v1/watch.pb.h"

namespace taut::watch {

// What a reader wants of every snapshot.
struct Options {
  double rate = 0;
  std::optional<Interest> interest;
  double precision = 0;
  bool operator==(const Options&) const = default;
};

struct Request {
  uint64_t number = 0;  // within its stream, from 1
  std::shared_ptr<const Options> options;
  std::optional<v1::Resume> resume;
};

// Errors name the field. It does not look at `world`.
absl::StatusOr<Request> Decode(const v1::WatchWorldRequest& request, uint64_t number);

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_REQUEST_H_

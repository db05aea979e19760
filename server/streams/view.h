#ifndef TAUT_SERVER_STREAMS_VIEW_H_
#define TAUT_SERVER_STREAMS_VIEW_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "server/streams/coverage.h"
#include "server/streams/parcel.h"
#include "server/streams/replica.h"
#include "server/streams/request.h"

namespace taut::streams {

// The ids that a reader with an interest holds.
struct Holdings {
  absl::flat_hash_set<BodyId> bodies;
  absl::flat_hash_set<ConstraintId> constraints;
  bool operator==(const Holdings&) const = default;
};

// What a reader wants and what it has been sent, from which its next snapshot follows.
class View {
 public:
  View(const Request& first, const Replica& replica);

  void Change(const Request& later);
  // Brings the reader to the replica's latest moment.
  Snapshot Advance(Replica& replica);

  const Wish& wish() const { return *wish_; }
  // Empty before the first snapshot, unless it resumed.
  const std::optional<Moment>& moment() const { return moment_; }
  bool has_request() const { return request_number_ != 0; }
  // Whether the two would get the same snapshots from now on.
  bool Matches(const View& other) const;

 private:
  void ChooseAll(Replica& replica, Snapshot& snapshot);
  void ChooseByInterest(Replica& replica, Snapshot& snapshot);

  std::shared_ptr<const Wish> wish_;
  std::optional<Moment> moment_;
  std::optional<Holdings> held_;      // if empty, it holds everything
  std::optional<Coverage> coverage_;  // that chose `held_`, if known

  // For the next snapshot.
  uint64_t request_number_ = 0;
  bool history_gone_ = false;
  bool resend_moving_ = false;  // it may hold them to another precision
};

}  // namespace taut::streams

#endif  // TAUT_SERVER_STREAMS_VIEW_H_

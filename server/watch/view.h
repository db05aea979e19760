#ifndef TAUT_SERVER_WATCH_VIEW_H_
#define TAUT_SERVER_WATCH_VIEW_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "server/watch/replica.h"
#include "server/watch/request.h"
#include "server/watch/resolved_interest.h"
#include "server/watch/snapshot.h"

namespace taut::watch {

// The ids that a reader with an interest holds.
struct KnownIds {
  absl::flat_hash_set<BodyId> bodies;
  absl::flat_hash_set<ConstraintId> constraints;
  bool operator==(const KnownIds&) const = default;
};

// What a reader wants and what it has been sent, from which its next snapshot follows.
class View {
 public:
  View(const Request& first, const Replica& replica);

  void Change(const Request& later);
  // Brings the reader to the replica's latest cursor.
  Snapshot Advance(Replica& replica);

  // For a view that will not advance again.
  void ForgetIds() { known_.reset(); }

  const Options& options() const { return *options_; }
  // Empty before the first snapshot, unless it resumed.
  const std::optional<Cursor>& cursor() const { return cursor_; }
  bool has_request() const { return request_number_ != 0; }
  // Whether the two would get the same snapshots from now on.
  bool Matches(const View& other) const;

 private:
  void ChooseAll(Replica& replica, Snapshot& snapshot);
  void ChooseByInterest(Replica& replica, Snapshot& snapshot);

  std::shared_ptr<const Options> options_;
  std::optional<Cursor> cursor_;
  std::optional<KnownIds> known_;             // if empty, it holds everything
  std::optional<ResolvedInterest> interest_;  // that chose `known_`, if known

  // For the next snapshot.
  uint64_t request_number_ = 0;
  bool history_gone_ = false;
  bool resend_moving_ = false;  // it may hold them to another precision
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_VIEW_H_

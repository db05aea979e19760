#ifndef TAUT_SERVER_WATCH_FEED_H_
#define TAUT_SERVER_WATCH_FEED_H_

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/base/clock.h"
#include "server/watch/limits.h"
#include "server/watch/replica.h"
#include "server/watch/request.h"
#include "server/watch/snapshot.h"
#include "server/watch/update.h"
#include "server/watch/view.h"

namespace taut::watch {

// Where one watch's snapshots go. Destroying it removes it from the feed.
class Sink {
 public:
  virtual ~Sink() = default;
  // After returning false, it must have the feed served again when there is room.
  virtual bool HasRoom() = 0;
  virtual void Send(EncodedSnapshotPtr encoded) = 0;
  // True once it will take no more, which also removes it.
  virtual bool closed() const { return false; }
};

// When a feed next has a snapshot to send, if the world goes on changing: at whichever comes first.
struct Schedule {
  uint64_t tick = std::numeric_limits<uint64_t>::max();
  std::optional<Time> time;
  std::optional<Time> unsent;  // this one holds even if the world changes no more
};

// Turns a world's updates into each reader's snapshots. It has no thread and no clock of its own.
class Feed {
 public:
  // The first update is a full one, and comes before any other call.
  void Apply(const Update& update, Time now) { replica_.Apply(update, now); }
  void Apply(const ReportingSet& reporting) { replica_.Apply(reporting); }
  // A reader joins with its first request.
  void HandleRequest(const std::shared_ptr<Sink>& reader, const Request& request);

  // Sends what is due. After each snapshot it may stop and return false, as `go_on` says; the next
  // call then takes up from there.
  bool Serve(Time now, absl::FunctionRef<bool()> go_on);
  // Brings every reader up to date, whatever its rate or its room.
  void Finish();

  uint64_t revision() const { return replica_.latest().revision; }
  // Both as of the latest whole round of Serve.
  bool has_readers() const { return !groups_.empty(); }
  Schedule schedule() const;

 private:
  // Readers with the same options and the same known state, which share each snapshot.
  struct SinkGroup {
    View view;
    std::vector<std::weak_ptr<Sink>> readers;
    Time served{};
    bool stalled = false;  // none of them had room
    bool settled = false;  // it has lately been compared with the others
    uint32_t snapshots = 0;
  };

  bool IsBehind(const SinkGroup& group) const;
  bool IsDue(const SinkGroup& group, Time now) const;
  uint64_t DueTick(const SinkGroup& group) const;
  bool Serve(size_t index, Time now);
  void Compact(Time now);

  Replica replica_;
  std::vector<SinkGroup> groups_;
  size_t next_ = 0;  // in a round that was stopped
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_FEED_H_

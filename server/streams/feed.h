#ifndef TAUT_SERVER_STREAMS_FEED_H_
#define TAUT_SERVER_STREAMS_FEED_H_

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/streams/limits.h"
#include "server/streams/parcel.h"
#include "server/streams/replica.h"
#include "server/streams/request.h"
#include "server/streams/update.h"
#include "server/streams/view.h"

namespace taut::streams {

// Where one stream's snapshots go. It leaves by being destroyed.
class Reader {
 public:
  virtual ~Reader() = default;
  // Once it has said no, it must see to it that the feed is served when there is room again.
  virtual bool HasRoom() = 0;
  virtual void Send(ParcelPtr parcel) = 0;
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
  // The first is a full one, and comes before any other call.
  void Apply(const Update& update, Time now) { replica_.Apply(update, now); }
  void Apply(const RollCall& roll) { replica_.Apply(roll); }
  // The reader joins with its first.
  void Obey(const std::shared_ptr<Reader>& reader, const Request& request);

  // Sends what is due. After each snapshot it may stop and return false, as `go_on` says; the next
  // call then takes up from there.
  bool Serve(Time now, absl::FunctionRef<bool()> go_on);
  // Brings every reader up to date, whatever its rate or its room.
  void Finish();

  uint64_t revision() const { return replica_.latest().revision; }
  // Both as of the latest whole round of Serve.
  bool has_readers() const { return !parties_.empty(); }
  Schedule schedule() const;

 private:
  // Readers that want and hold the same, and so share each snapshot.
  struct Party {
    View view;
    std::vector<std::weak_ptr<Reader>> readers;
    Time served{};
    bool stalled = false;  // none of them had room
    bool settled = false;  // it has lately been compared with the others
    uint32_t snapshots = 0;
  };

  bool IsBehind(const Party& party) const;
  bool IsDue(const Party& party, Time now) const;
  uint64_t DueTick(const Party& party) const;
  bool Serve(size_t index, Time now);
  void Tidy(Time now);

  Replica replica_;
  std::vector<Party> parties_;
  size_t next_ = 0;  // in a round that was stopped
};

}  // namespace taut::streams

#endif  // TAUT_SERVER_STREAMS_FEED_H_

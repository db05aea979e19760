#ifndef TAUT_SERVER_STREAMS_NEWS_LOG_H_
#define TAUT_SERVER_STREAMS_NEWS_LOG_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/simulation/changes/report.h"
#include "server/streams/region.h"

namespace taut::streams {

// Where the bodies of an event were as it happened. An id of 0 stands for no body, and an event
// with none is for every reader.
using Whereabouts = std::array<Footprint, 2>;

// The events, dropped batches and corrections of a world's recent past, kept once for all readers.
// A place in it is the number of those that came before, so what a reader missed is a difference.
class NewsLog {
 public:
  uint64_t end() const { return end_; }
  bool Reaches(uint64_t place) const { return place >= begin(); }
  // Whether so much has come since `place` that its reader should not wait for more.
  bool IsFillingSince(uint64_t place) const;

  // `whereabouts` has one for each event. It takes none of the states.
  void Add(const simulation::Report& report, std::vector<Whereabouts> whereabouts);
  // Forgets what came before `place`, and more if over kMaxKeptEvents are left. What came last
  // stays whole, however large.
  void Forget(uint64_t place);

  // All since `place`, with no states. What is forgotten counts in `lost_events`.
  simulation::Report Since(uint64_t place,
                           absl::FunctionRef<bool(const Whereabouts&)> wanted) const;

 private:
  struct Entry {
    uint64_t place = 0;
    uint64_t weight_before = 0;  // of all earlier entries
    simulation::Report news;
    std::vector<Whereabouts> whereabouts;
  };

  uint64_t begin() const { return entries_.empty() ? end_ : entries_.front().place; }
  std::deque<Entry>::const_iterator FirstFrom(uint64_t place) const;

  std::deque<Entry> entries_;
  uint64_t end_ = 0;
  uint64_t weight_ = 0;  // of all that was ever added
};

}  // namespace taut::streams

#endif  // TAUT_SERVER_STREAMS_NEWS_LOG_H_

#ifndef TAUT_SERVER_WATCH_EVENT_LOG_H_
#define TAUT_SERVER_WATCH_EVENT_LOG_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/simulation/changes/report.h"
#include "server/watch/region.h"

namespace taut::watch {

// Where the bodies of an event were as it happened. An id of 0 stands for no body, and an event
// with none is for every reader.
using EventLocation = std::array<BodyBounds, 2>;

// A report's dropped batches, its correction and its count of lost events.
simulation::Report WithoutStatesOrEvents(const simulation::Report& report);

// The events, dropped batches and corrections of a world's recent past, kept once for all readers.
// An offset in it is the number of those that came before, so what a reader missed is a difference.
class EventLog {
 public:
  uint64_t end() const { return end_; }
  bool Reaches(uint64_t offset) const { return offset >= begin(); }
  // Whether so much has come since `offset` that its reader should not wait for more.
  bool IsFillingSince(uint64_t offset) const;

  // `locations` has one for each event. It takes none of the states.
  void Add(const simulation::Report& report, std::vector<EventLocation> locations);
  // Forgets what came before `offset`, and more if over kMaxKeptEvents are left. What came last
  // stays whole, however large.
  void Compact(uint64_t offset);

  // All since `offset`, with no states. What is forgotten counts in `lost_events`.
  simulation::Report Since(uint64_t offset,
                           absl::FunctionRef<bool(const EventLocation&)> wanted) const;

 private:
  struct Entry {
    uint64_t offset = 0;
    uint64_t weight_before = 0;  // of all earlier entries
    simulation::Report report;
    std::vector<EventLocation> locations;
  };

  uint64_t begin() const { return entries_.empty() ? end_ : entries_.front().offset; }
  std::deque<Entry>::const_iterator FirstFrom(uint64_t offset) const;

  std::deque<Entry> entries_;
  uint64_t end_ = 0;
  uint64_t weight_ = 0;  // of all that was ever added
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_EVENT_LOG_H_

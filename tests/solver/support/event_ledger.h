#ifndef TAUT_TESTS_SOLVER_SUPPORT_EVENT_LEDGER_H_
#define TAUT_TESTS_SOLVER_SUPPORT_EVENT_LEDGER_H_

#include <map>
#include <set>
#include <span>
#include <utility>

#include "gtest/gtest.h"
#include "taut/step.h"

namespace taut::testing {

// What a client that follows only the events would believe. It fails the test at one that does not
// fit: an end without its beginning, or the same thing twice in a row.
struct EventLedger {
  using Pairs = std::set<std::pair<BodyId, BodyId>>;

  void Add(std::span<const Event> events) {
    for (const Event& event : events) {
      ++counts[event.kind];
      EXPECT_TRUE(Fits(event)) << "kind " << static_cast<int>(event.kind) << " of " << event.id
                               << " and " << event.other_id << " in tick " << event.tick;
    }
  }

  bool Fits(const Event& event) {
    const std::pair pair(event.id, event.other_id);
    switch (event.kind) {
      case EventKind::kContactBegan:
        return event.contact && !touching.contains({event.other_id, event.id}) &&
               touching.insert(pair).second;
      case EventKind::kContactEnded:
        return touching.erase(pair) == 1;
      case EventKind::kSensorEntered:
        return inside.insert(pair).second;
      case EventKind::kSensorExited:
        return inside.erase(pair) == 1;
      case EventKind::kBodySlept:
      case EventKind::kBodyWoke:
        return std::exchange(sleep[{event.id, event.tag}], event.kind) != event.kind;
      default:
        return true;
    }
  }

  Pairs touching, inside;
  // By id and tag. A body that takes over another's id needs a tag of its own.
  std::map<std::pair<BodyId, uint64_t>, EventKind> sleep;
  std::map<EventKind, int> counts;
};

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_SUPPORT_EVENT_LEDGER_H_

#ifndef TAUT_SERVER_SIMULATION_ROLLBACK_EVENT_IDS_H_
#define TAUT_SERVER_SIMULATION_ROLLBACK_EVENT_IDS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "taut/step.h"

namespace taut::simulation {

// Gives each event its `event_id`. One that takes the place of a retracted event gets that one's.
class EventIds {
 public:
  // How far a correction may move an event that is still the same one.
  static constexpr uint64_t kMaxShiftTicks = 6;
  // The oldest are forgotten first.
  static constexpr size_t kMaxRetracted = 1 << 16;

  explicit EventIds(uint64_t last = 0) : last_(last) {}

  // It reads their ticks, kinds and ids.
  void Retract(std::span<const Event> events);
  // Each takes the id of the retracted event of its kind and objects that is nearest in time, if
  // any is near enough, and otherwise a new one.
  void Assign(std::span<Event* const> events);
  void Assign(std::vector<Event>& events);
  // Forgets those that no event from `tick` on could take the place of.
  void ForgetBefore(uint64_t tick);

  uint64_t last() const { return last_; }
  // In an order that Retract takes to give the same state again.
  std::vector<Event> retracted() const;

  using Key = std::tuple<uint64_t, EventKind, uint32_t, uint32_t>;
  static Key KeyOf(const Event& event) {
    return {event.tick, event.kind, event.id, event.other_id};
  }

 private:
  bool Inherit(Event& event, uint64_t tick);
  void ForgetOldest();

  uint64_t last_;
  // Edits can raise the same event many times in a tick. The next to be taken is last.
  std::map<Key, std::vector<uint64_t>> retracted_;
  size_t count_ = 0;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ROLLBACK_EVENT_IDS_H_

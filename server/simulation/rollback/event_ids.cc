#include "server/simulation/rollback/event_ids.h"

#include <algorithm>

namespace taut::simulation {

void EventIds::Retract(std::span<const Event> events) {
  for (size_t i = events.size(); i-- > 0;)
    retracted_[KeyOf(events[i])].push_back(events[i].event_id);
  count_ += events.size();
}

bool EventIds::Inherit(Event& event, uint64_t tick) {
  const auto found = retracted_.find({tick, event.kind, event.id, event.other_id});
  if (found == retracted_.end()) return false;
  event.event_id = found->second.back();
  found->second.pop_back();
  if (found->second.empty()) retracted_.erase(found);
  --count_;
  return true;
}

// The nearest go first, so that an event which did not move keeps its id whatever comes beside it.
void EventIds::Assign(std::span<Event* const> events) {
  std::vector<Event*> left(events.begin(), events.end());
  for (uint64_t shift = 0; shift <= kMaxShiftTicks && count_ > 0; ++shift) {
    std::erase_if(left, [&](Event* event) {
      return (event->tick >= shift && Inherit(*event, event->tick - shift)) ||
             (shift > 0 && Inherit(*event, event->tick + shift));
    });
  }
  for (Event* event : left) event->event_id = ++last_;
  while (count_ > kMaxRetracted) ForgetOldest();
}

void EventIds::Assign(std::vector<Event>& events) {
  std::vector<Event*> pointers(events.size());
  std::ranges::transform(events, pointers.begin(), [](Event& event) { return &event; });
  Assign(pointers);
}

void EventIds::ForgetOldest() {
  count_ -= retracted_.begin()->second.size();
  retracted_.erase(retracted_.begin());
}

void EventIds::ForgetBefore(uint64_t tick) {
  while (count_ > 0 && std::get<0>(retracted_.begin()->first) + kMaxShiftTicks < tick)
    ForgetOldest();
}

std::vector<Event> EventIds::retracted() const {
  std::vector<Event> events;
  for (const auto& [key, ids] : retracted_) {
    const auto& [tick, kind, id, other_id] = key;
    for (size_t i = ids.size(); i-- > 0;) {
      events.push_back(
          {.kind = kind, .id = id, .tick = tick, .other_id = other_id, .event_id = ids[i]});
    }
  }
  return events;
}

}  // namespace taut::simulation

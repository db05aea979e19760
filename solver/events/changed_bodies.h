#ifndef TAUT_SOLVER_EVENTS_CHANGED_BODIES_H_
#define TAUT_SOLVER_EVENTS_CHANGED_BODIES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/state/state.h"

namespace taut {

// The bodies about which a tick may have something to report, in no particular order.
class ChangedBodies {
 public:
  // Before the broad phase, which forgets what was displaced.
  void StartWithEdited(const State& state) {
    for (const uint32_t slot : slots_) marks_[slot] = Mark::kNone;
    slots_.clear();
    const FeatureCounts& feature_counts = state.feature_counts;
    wanted_ = feature_counts.sensors + feature_counts.contact_listeners +
                  feature_counts.sleep_listeners + state.contact_pairs.count() +
                  state.sensor_overlaps.count() >
              0;
    AddEdited(state);
  }

  // Likewise, after an edit within the tick.
  void AddEdited(const State& state) {
    if (!wanted_) return;
    marks_.resize(state.bodies.slots());
    for (const uint32_t slot : state.displaced.members()) Add(slot, Mark::kDisplaced);
    for (const uint32_t slot : state.events_due.members()) Add(slot, Mark::kChanged);
  }

  // Once every body that the tick solves is listed.
  void AddAwake(const State& state) {
    if (!wanted_) return;
    for (const AwakeBody& body : state.awake_bodies) Add(body.slot, Mark::kChanged);
  }

  // Empty in a world that asks for no events.
  std::span<const uint32_t> slots() const { return slots_; }
  bool Contains(uint32_t slot) const { return marks_[slot] != Mark::kNone; }
  bool WasDisplaced(uint32_t slot) const { return marks_[slot] == Mark::kDisplaced; }

 private:
  enum class Mark : uint8_t { kNone, kChanged, kDisplaced };

  void Add(uint32_t slot, Mark mark) {
    if (Contains(slot)) return;
    marks_[slot] = mark;
    slots_.push_back(slot);
  }

  bool wanted_ = false;
  std::vector<uint32_t> slots_;
  std::vector<Mark> marks_;  // by slot
};

}  // namespace taut

#endif  // TAUT_SOLVER_EVENTS_CHANGED_BODIES_H_

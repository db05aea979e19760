// What the solve did at the contacts that events are asked for. A manifold itself keeps only the
// forces of the last sub-step, by which time most impacts are over.
#ifndef TAUT_SOLVER_CONTACTS_CONTACT_LOG_H_
#define TAUT_SOLVER_CONTACTS_CONTACT_LOG_H_

#include <cstdint>
#include <vector>

#include "solver/state/contact_records.h"
#include "taut/assert.h"

namespace taut {

struct LoggedContact {
  using PerPoint = Manifold::PerPoint;

  float Impulse(uint32_t point) const { return earlier[point] + latest[point]; }

  // A tick may be solved more than once.
  void Reset() { *this = {.manifold = manifold, .start_force = start_force}; }

  void BeginSubstep(const PerPoint& speeds) {
    for (uint32_t i = 0; i < kMaxManifoldPoints; ++i) {
      earlier[i] = Impulse(i);
      if (earlier[i] == 0) approach[i] = speeds[i];
    }
    latest = {};
  }

  void NoteApproach(const PerPoint& speeds) {
    for (uint32_t i = 0; i < kMaxManifoldPoints; ++i) {
      if (Impulse(i) == 0) approach[i] = Max(speeds[i], approach[i]);
    }
  }

  void AddImpact(uint32_t point, float speed, float impulse) {
    if (Impulse(point) == 0) approach[point] = speed;
    earlier[point] += impulse;
    bounced = true;
  }

  uint32_t manifold = kNone;
  PerPoint start_force = {};
  PerPoint approach = {};              // m/s, in the sub-step in which the point first pushed
  PerPoint earlier = {}, latest = {};  // the impulses of past sub-steps, and of this one
  bool bounced = false;
};

// Threads may fill in different tallies at once.
class ContactLog {
 public:
  bool empty() const { return tallies_.empty(); }

  void Clear() {
    for (const LoggedContact& tally : tallies_) places_[tally.manifold] = kNone;
    tallies_.clear();
  }

  void Add(uint32_t slot, const Manifold& manifold) {
    if (slot >= places_.size()) places_.resize(slot + 1, kNone);
    TAUT_ASSERT(places_[slot] == kNone);
    places_[slot] = tallies_.size();
    tallies_.push_back({slot, manifold.normal_force});
  }

  // Null if the manifold is not logged.
  LoggedContact* Find(uint32_t slot) {
    return slot < places_.size() && places_[slot] != kNone ? &tallies_[places_[slot]] : nullptr;
  }

 private:
  std::vector<LoggedContact> tallies_;
  std::vector<uint32_t> places_;  // by manifold slot
};

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_CONTACT_LOG_H_

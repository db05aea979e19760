// Raises the beginnings and ends of contacts, and hits.
//
// A point that starts to push is an impact. The solver looks a sub-step ahead, so it may start on
// an impact as one tick ends and finish it in the next; the hit then waits, and is raised once,
// whole.
#ifndef TAUT_SOLVER_EVENTS_CONTACT_EVENTS_H_
#define TAUT_SOLVER_EVENTS_CONTACT_EVENTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/contacts/contact_log.h"
#include "solver/state/state.h"

namespace taut {

class ContactEvents {
 public:
  // Before the solve, which fills in the log.
  ContactLog& OpenLog(const State& state);
  // After it. `changed` has every body that is awake or was edited.
  void Raise(State& state, std::span<const uint32_t> changed);

 private:
  // What the tick did between two bodies.
  struct PairReading {
    EventContact contact;   // as the body with the lower id sees it
    float gap = kInfinity;  // as the tick ended
    bool loaded = false;    // likewise
    bool pushed = false;    // at any time
    bool impact = false;
    bool unfinished = false;  // the impact
  };

  PairReading Read(const State& state, const Pair& pair);
  float ImpulseAlong(const State& state, const Pair& pair, const Vec3& normal);
  void Review(State& state, const Pair& pair);

  ContactLog log_;
  std::vector<uint32_t> logged_pairs_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_EVENTS_CONTACT_EVENTS_H_

// Nothing stops a kinematic body. One that drives an island into a wall would press ever harder,
// and then shoot its bodies out at any speed. So at each point it pushes with no more than the
// island's weight and momentum can call for, and past that it sinks in.
#ifndef TAUT_SOLVER_ISLANDS_CRUSH_LIMITS_H_
#define TAUT_SOLVER_ISLANDS_CRUSH_LIMITS_H_

#include <vector>

#include "solver/islands/islands.h"

namespace taut {

class CrushLimits {
 public:
  void Find(const State& state, const Islands& islands);

  // N, by the slot of a body that touches a kinematic one. Null if there is none.
  const float* forces() const { return pushed_.empty() ? nullptr : forces_.data(); }

 private:
  struct Load {
    float pusher_speed = -1;  // of the fastest surface that touches the island; -1 if none does
    bool anchored = false;
    float weight = 0;
    float momentum = 0, most_momentum = 0;  // of all its bodies, and of one
  };

  void FindPushers(const State& state, const Islands& islands);

  std::vector<Load> loads_;       // by island
  std::vector<uint32_t> pushed_;  // slots
  std::vector<float> forces_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_ISLANDS_CRUSH_LIMITS_H_

// The loads that a rig's own weight would put on its links, from its masses and its topology. They
// are known before iterating has failed to carry them.
#ifndef TAUT_SOLVER_QUALITY_DEAD_LOAD_H_
#define TAUT_SOLVER_QUALITY_DEAD_LOAD_H_

#include <cstdint>
#include <vector>

#include "solver/quality/demand.h"
#include "solver/quality/rig_finder.h"

namespace taut {

class DeadLoads {
 public:
  // For the rigs that `finder` has.
  void Find(const State& state, const RigFinder& finder);

  // Of the joint at that place among the finder's links, in a rig with anchors.
  CarriedLoad OnJoint(const State& state, const RigFinder& finder, uint32_t place) const;
  // kg on the lighter side of that joint; 0 in a loop.
  float LighterSideOf(const RigFinder& finder, uint32_t place) const;
  // N, of the heavier body on the lighter.
  static float OnContact(const State& state, const Link& link);

 private:
  // A body with all that hangs from it.
  struct Branch {
    float mass;
    Vec3 moment;          // about the body's centre
    uint32_t degree = 0;  // links that are left
    uint32_t places = 0;  // their exclusive or, which names the last
  };

  std::vector<Branch> branches_;  // by slot
  std::vector<uint32_t> hung_;    // by link: the body that hangs from it, or kNone in a loop
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_DEAD_LOAD_H_

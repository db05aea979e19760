// Shock propagation: from the roots outwards, each body is turned until its joint's angles hold and
// then shifted until its anchor does. Nothing moves a body once it has been placed.
//
// The roots are the bodies that are not dynamic. With none, the root is the heaviest body that is
// no joint's child, or failing that the heaviest of all. A body is placed by the first joint that
// reaches it, breadth first, whichever end of that joint it is. A joint that closes a loop places
// nothing.
#ifndef TAUT_SOLVER_PROJECTION_SHOCK_H_
#define TAUT_SOLVER_PROJECTION_SHOCK_H_

#include <cstdint>
#include <vector>

#include "solver/direct/rig.h"
#include "solver/projection/obstacles.h"

namespace taut {

class Shock {
 public:
  // The rig must be linearized. Errors within `slop` are left alone.
  void Propagate(Rig& rig, Obstacles& obstacles, double slop);

 private:
  struct Placement {
    uint32_t joint, node;
  };

  void ListJointsByNode(const Rig& rig);
  uint32_t ChooseRoot(const Rig& rig);
  void Reach(const Rig& rig, uint32_t joint, uint32_t from);
  void Order(const Rig& rig);

  std::vector<uint32_t> first_joint_, joints_;  // each node's joints start at the former
  std::vector<uint8_t> reached_, moved_;
  std::vector<Placement> order_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_PROJECTION_SHOCK_H_

// Jointed rigs that iterating cannot hold. Their joints are in no group until Regroup is called.
#ifndef TAUT_TESTS_SOLVER_SUPPORT_RIGS_H_
#define TAUT_TESTS_SOLVER_SUPPORT_RIGS_H_

#include "tests/solver/support/builder.h"

namespace taut::testing {

// Each returns its heaviest moving body, unless it says otherwise.

// 0.4 m links on ball sockets, from the world's origin along `way`.
BodyId AddLoadedChain(Builder& b, int links, float link_kg, float load_kg, const Vec3& way);
// Eight welded 3 kg sections along X, and 400 kg at their end.
BodyId AddBoom(Builder& b);
// 24 planks hinged between two banks, and 1,500 kg above them.
BodyId AddBridge(Builder& b);
// A puppet on the floor, with three bones hit at up to 50 m/s.
BodyId AddBlast(Builder& b);
// A 1,200 kg truck that drives in a curve, and a puppet that falls on it. Returns the puppet's
// trunk.
BodyId AddTruckAndPuppet(Builder& b);
// A winch that drags 90 kg over the floor and up, on a line of 0.1 kg links. Returns the 90 kg.
BodyId AddGrapple(Builder& b);
// 800 kg that a motor spins, with two tails of 0.4 kg bones. Returns the tip of one.
BodyId AddBeast(Builder& b);
// A digger that slews, while two rams, each closing a loop, lift 1,500 kg. Returns that load.
BodyId AddDigger(Builder& b);

// 8 t on two tracks of 36 hinged links, driven by the friction of its wheels. Returns the hull.
BodyId AddTrackedVehicle(Builder& b);
// Six servos with an industrial arm's link masses, holding `load_kg` level. Returns the load.
BodyId AddRobotArm(Builder& b, float load_kg);
// Rods of 1 to 10,000 kg on joints of several kinds, none of them driven. It is a tree or has a
// few loops, and hangs from the world or falls on a floor. Returns the first rod.
BodyId AddRandomRig(Builder& b, Random& random);

// Creates the group, and puts every joint and every dynamic body in it.
GroupId Regroup(Builder& b, const GroupDef& def);
void ChangeEveryJoint(Builder& b, const std::function<void(ConstraintDef&)>& change);

// The worst of any tick.
struct Worst {
  float gap = 0;     // m
  float angle = 0;   // rad
  float gained = 0;  // J, over the energy at the start
  float lost = 0;
  int fallbacks = 0;
};
Worst Endure(Builder& b, int ticks);

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_SUPPORT_RIGS_H_

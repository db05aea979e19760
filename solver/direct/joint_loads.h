#ifndef TAUT_SOLVER_DIRECT_JOINT_LOADS_H_
#define TAUT_SOLVER_DIRECT_JOINT_LOADS_H_

#include <cstddef>
#include <vector>

#include "solver/direct/rig.h"
#include "solver/joints/breaking.h"

namespace taut {

// Adds up the impulses of a rig's joints over a tick, and holds each to its budget.
class JointLoads {
 public:
  void Begin(const Rig& rig);
  // After a solve. The worst overloaded joints keep only the impulse that they can afford, as a
  // given load, which may relieve the others. Returns whether the rig must be solved again.
  bool BreakOverloaded(Rig& rig);
  void EndSubstep(Rig& rig);
  void Store(size_t joint, double tick_rate, JointLoad& load) const;

 private:
  struct Sum {
    Triple force = Triple::Zero(), torque = Triple::Zero();
  };
  struct Account {
    Sum spent;
    BreakBudget budget;
    double share = 1;  // of the latest impulses that it can afford
    bool broken = false;
  };

  static Sum ImpulseOf(const Rig& rig, const RigJoint& joint);

  std::vector<Account> accounts_;  // by joint
  bool breakable_ = false;
  int rounds_ = 0;  // in this sub-step
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_JOINT_LOADS_H_

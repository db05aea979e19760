// Takes one component through a tick, as a single constraint among the iterative solver's.
//
// Before the bodies move, it aims each row along the chord of the arc that its anchors will follow.
// Afterwards it closes what gaps are left by moving the bodies, and solves the velocities again at
// the new poses. That is RATTLE (Andersen 1983), which keeps a swing's energy.
#ifndef TAUT_SOLVER_DIRECT_COMPONENT_SOLVER_H_
#define TAUT_SOLVER_DIRECT_COMPONENT_SOLVER_H_

#include <cstdint>
#include <vector>

#include "solver/direct/contacts.h"
#include "solver/direct/geometric_stiffness.h"
#include "solver/direct/joint_loads.h"
#include "solver/direct/logged_contacts.h"
#include "solver/direct/rig.h"
#include "solver/islands/components.h"
#include "solver/islands/schedule.h"

namespace taut {

class ComponentSolver {
 public:
  // These two return why the component must be iterated instead, if it must. They change only the
  // context's rows.
  Fallback Begin(const SolveContext& context, const AtomKernels& kernels, const Schedule& schedule,
                 const Components& components, uint32_t component);
  Fallback Run(const Pass& pass);
  // After the last pass. Its joints' errors say nothing of their loads, so all are suspects.
  void Inspect(std::vector<Suspect>& suspects) const;
  // Writes the forces to the state, and returns what the world's hash gains.
  uint64_t Store();

  // Before a sub-step whose impacts have bent the paths. `travel` is by row.
  void FollowImpacts(const TwistRow* travel);

  const System& system() const { return rig_.system; }
  const RigContacts& contacts() const { return contacts_; }

 private:
  bool CanContradict() const;
  bool Prepare();
  bool SolveStraight();
  bool SolveBeforeMove();
  double Jolt() const;
  void FollowCurves();
  bool SolveAfterMove(int substep);
  void CloseGaps();

  void GatherVelocities();
  void GatherPoses(int substeps_done);
  void ScatterVelocities();
  void NoteSpins();
  void IterateMotors();

  void SaveTargets();
  void RestoreTargets();

  SolveContext context_;
  double failed_rate_ = 0;
  uint64_t most_work_ = 0;  // in the tick
  float seconds_ = 0;       // into the tick
  bool shared_ = false;
  Rig rig_;
  GeometricStiffness stiffness_;
  RigContacts contacts_;
  LoggedContacts logged_;
  std::vector<uint32_t> joint_slots_;
  std::vector<uint32_t> rows_;  // of the movers, in the context
  std::vector<Vec6> given_;     // the momentum that this sub-step has given each mover
  std::vector<Vec6> moved_with_, travel_, bends_;
  std::vector<Triple> spins_;
  std::vector<BlockTarget> saved_targets_;
  JointLoads loads_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_COMPONENT_SOLVER_H_

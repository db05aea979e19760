// A force that a joint carries turns its bodies back like a spring: geometric stiffness (Tournier
// et al. 2015; Andrews, Teichmann and Kry 2017). On a light link under a heavy load that spring
// swings faster than a sub-step, and rows that ignore it explode.
//
// So each body's spin is tied to a reference by G = h^2 * stiffness. A solve with no reference is
// implicit Euler, which damps slow swings too, by some small share e. A second solve, with the
// first one's spins as its reference, leaves them damped by e^2, and still stops the fast ones.
#ifndef TAUT_SOLVER_DIRECT_GEOMETRIC_STIFFNESS_H_
#define TAUT_SOLVER_DIRECT_GEOMETRIC_STIFFNESS_H_

#include <cstdint>
#include <vector>

#include "solver/direct/rig.h"

namespace taut {

class GeometricStiffness {
 public:
  // Right after the rig's joints. A rope has the same spring across it, and gets a block for that.
  void Begin(Rig& rig);

  // The loads are the largest impulses that were noted since they were last forgotten.
  void ForgetLoads();
  void NoteLoads(const Rig& rig);
  void Apply(Rig& rig);
  bool active() const { return active_; }

  void ClearReference(Rig& rig) const;
  void ReferTo(Rig& rig, std::span<const Vec6> velocities) const;

  // System::Solve, done again with more stiffness while the impulses that it finds call for that.
  double Solve(Rig& rig);

 private:
  struct Tether {
    uint32_t rope, block;
  };

  void SumSprings(const Rig& rig);
  double SpringOf(const Rig& rig, const Tether& tether) const;
  bool Outgrown(Rig& rig);

  std::vector<double> loads_;     // by the joints' blocks
  std::vector<Matrix3> springs_;  // by node
  std::vector<Tether> tethers_;
  bool active_ = false;
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_GEOMETRIC_STIFFNESS_H_

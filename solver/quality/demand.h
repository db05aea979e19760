// How many times the world's sub-steps iterating needs, to carry a load within a tolerance. A row
// is a spring that gives way by c h^2 K F, where K is its inverse effective mass, so the demand is
// the square root of that over what is allowed.
#ifndef TAUT_SOLVER_QUALITY_DEMAND_H_
#define TAUT_SOLVER_QUALITY_DEMAND_H_

#include <cmath>
#include <cstdint>

#include "solver/state/state.h"

namespace taut {

// A joint's force and torque on B, as in ConstraintState.
struct CarriedLoad {
  Vec3 force, torque;
};

// Of the latest tick, without what springs and motors carry.
CarriedLoad RigidLoadOf(const State& state, uint32_t joint_slot, bool with_limits);

// So that a body keeps its energy as it whirls round a joint's anchor, or off its principal axes.
float SpinDemand(const State& state, uint32_t slot, const Vec3& anchor);

// Sums up one rig's links. The order of the joints shows in the rounding, if it holds a pose.
class Demand {
 public:
  // `extent` is the longest lever, in metres, that a bend in the joint can have.
  void AddJoint(const State& state, uint32_t joint_slot, const CarriedLoad& load, float tolerance,
                float extent);
  // Between two dynamic bodies. The force is in N.
  void AddContact(const State& state, uint32_t a, uint32_t b, float force, float tolerance);

  // So that each link stays within its tolerance.
  float OfLinks() const { return std::sqrt(strain_); }
  // So that the rig does as a whole, under `weight` in N. By Castigliano's theorem it sags by the
  // sum of each load times its joint's give, over the weight.
  float OfPose(float weight) const { return std::sqrt(work_ / Max(Max(weight, force_), 1e-10F)); }

 private:
  float strain_ = 0;  // the greatest give, over what is allowed
  float work_ = 0;    // the sum of the loads times such shares
  float force_ = 0;   // the greatest
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_DEMAND_H_

#ifndef TAUT_SOLVER_CONTACTS_CONTACT_KERNELS_H_
#define TAUT_SOLVER_CONTACTS_CONTACT_KERNELS_H_

#include <array>
#include <span>
#include <vector>

#include "solver/contacts/turning.h"
#include "solver/rows/kernels.h"

namespace taut {

// The variant of a bundle of contacts is the most points of any, plus this if they turn.
inline constexpr uint32_t kTurningVariant = 8;

// A manifold, and the slots of its bodies.
struct ContactSite {
  uint32_t manifold, a, b;
};

// No slower hit bounces, whatever its direction.
inline float LeastBounceSpeed(const WorldSettings& settings) {
  constexpr float kAutomatic = 0.01F, kRounding = 1e-3F;  // m/s
  const float threshold = settings.restitution_threshold;
  return threshold == kAutomaticThreshold ? kAutomatic : Max(threshold, kRounding);
}

// No slower hit of a `struck` contact is an impact.
inline constexpr float kLeastBlowSpeed = 0.25F;  // m/s

// For prepared bundles of contacts.
struct ContactLaneKernels {
  using Impulses = std::array<Manifold::PerPoint, kMaxLanes>;

  void (*read_impulses)(const Bundle&, Impulses&);
  // Appends those that may bounce in the coming sub-step, by the settled velocities.
  void (*find_impacts)(const SolveContext&, std::span<const Bundle>, std::vector<ContactSite>&);
  // Moves the separations by the impacts' travel.
  void (*follow_impacts)(const SolveContext&, std::span<const Bundle>);
};

ConstraintKernels GetContactKernels(SimdLevel level, bool a_is_dynamic);
ContactLaneKernels GetContactLaneKernels(SimdLevel level, bool a_is_dynamic);

// How fast each point parts at those velocities, or how far after those travels.
inline Manifold::PerPoint PartingOf(const Manifold& manifold, const TwistRow& a,
                                    const TwistRow& b) {
  const float middle = Dot(manifold.normal, (b.linear + Cross(b.angular, manifold.arm_b)) -
                                                (a.linear + Cross(a.angular, manifold.arm_a)));
  const float roll1 = Dot(b.angular - a.angular, manifold.tangent);
  const float roll2 = Dot(b.angular - a.angular, Cross(manifold.normal, manifold.tangent));
  Manifold::PerPoint parting = {};
  for (uint32_t i = 0; i < manifold.count; ++i)
    parting[i] = middle + manifold.lever1[i] * roll1 + manifold.lever2[i] * roll2;
  return parting;
}

// For code that has no lanes: a manifold as the kernels have it `seconds` into the tick, and
// RiderAcceleration.
Manifold ManifoldAt(const SolveContext& context, const ContactSite& site, const SubstepPose& a,
                    const SubstepPose& b, float seconds);
Vec3 RiderAccelerationOf(const Manifold& manifold, const Vec3& spin_a, const Vec3& spin_b);

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_CONTACT_KERNELS_H_

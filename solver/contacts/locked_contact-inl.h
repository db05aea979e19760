// Contacts whose bodies have linear locks.
#if defined(TAUT_SOLVER_CONTACTS_LOCKED_CONTACT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_CONTACTS_LOCKED_CONTACT_INL_H_
#undef TAUT_SOLVER_CONTACTS_LOCKED_CONTACT_INL_H_
#else
#define TAUT_SOLVER_CONTACTS_LOCKED_CONTACT_INL_H_
#endif

#include "solver/contacts/contact-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

// One body of a contact.
struct LockedSide {
  HWY_INLINE LockedSide(const BodyRows& rows, const Bundle::PerLane& indices, Real whole)
      : free(FreeAxes(rows.locks, indices.data()).linear), inverse_mass(whole) {}

  HWY_INLINE Mask Locked() const { return CountLocks(free) > All(0); }
  HWY_INLINE Lane3 Response(const Lane3& impulse) const {
    return inverse_mass * Scale(free, impulse);
  }
  HWY_INLINE Real InverseMassAlong(const Lane3& normal) const {
    return Select(Locked(), Dot(normal, Response(normal)), inverse_mass);
  }

  Lane3 free;
  Real inverse_mass;
};

// After ComputeMasses. The points get the masses that the bodies have along the normal. Friction
// keeps its one mass, which is for the direction that gives way most.
template <bool kTwoBodies>
HWY_NOINLINE void AllowForLocks(const BodyRows& rows, const Bundle& bundle, uint32_t count,
                                Contact<kTwoBodies>& contact) {
  const LockedSide b(rows, bundle.b, contact.b.inverse_mass);
  const LockedSide a(rows, kTwoBodies ? bundle.a : bundle.b,
                     kTwoBodies ? contact.a.inverse_mass : All(0));
  const Real slide_mass = contact.slide_mass;
  if constexpr (kTwoBodies) contact.a.inverse_mass = a.InverseMassAlong(contact.normal);
  contact.b.inverse_mass = b.InverseMassAlong(contact.normal);
  contact.ComputeMasses(count);
  if constexpr (kTwoBodies) contact.a.inverse_mass = a.inverse_mass;
  contact.b.inverse_mass = b.inverse_mass;
  contact.slide_mass = slide_mass;

  const Mask locked = hn::Or(a.Locked(), b.Locked());
  const Lane3 drift =
      Select(locked, a.Response(contact.normal) + b.Response(contact.normal), Zero3());
  contact.slip_by_press.x.x += Dot(contact.tangent1, drift);
  contact.slip_by_press.x.y += Dot(contact.tangent2, drift);

  // A point that gives way by less than this is held by its bodies' locks.
  const Real least = All(1e-6F) * (a.inverse_mass + b.inverse_mass);
  for (uint32_t i = 0; i < count; ++i) {
    ContactPoint& point = contact.points[i];
    const Mask held = hn::And(locked, point.Along(point.response) < least);
    point.mass = Select(held, All(0), point.mass);
    point.impulse = Select(held, All(0), point.impulse);
    if (i % 2 == 1) contact.pairs[i / 2].Couple(contact.points[i - 1], point);
  }
}

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_CONTACTS_LOCKED_CONTACT_INL_H_

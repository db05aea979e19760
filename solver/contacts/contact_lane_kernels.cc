// What special_contacts.h needs from inside a bundle of contacts.
#include "solver/core/dispatch.h"
#include "solver/rows/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/contacts/contact_lane_kernels.cc"
#include "hwy/foreach_target.h"
#include "solver/contacts/contact-inl.h"
#include "solver/contacts/contact_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {
namespace {

// A point whose inverse effective mass is below this share of its bodies' inverse masses is held by
// their locks.
constexpr float kLeastShare = 1e-6F;

template <bool kTwoBodies>
void ReadImpulses(const Bundle& bundle, ContactLaneKernels::Impulses& impulses) {
  const auto& contact = *reinterpret_cast<const Contact<kTwoBodies>*>(bundle.lanes);
  impulses = {};
  for (uint32_t i = 0; i < bundle.variant; ++i) {
    const LaneValues values = Spill(FiniteOrZero(contact.points[i].impulse));
    for (uint32_t lane = 0; lane < bundle.count; ++lane) impulses[lane][i] = values[lane];
  }
}

// One body of a contact.
struct Side {
  HWY_INLINE Side(const BodyRows& rows, const Bundle::PerLane& indices, Real whole)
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

// The points get the masses that the bodies have along the normal. Friction keeps its one mass,
// which is for the direction that gives way most.
template <bool kTwoBodies>
void UpdateLockedMasses(const SolveContext& context, const Bundle& bundle) {
  auto& contact = *reinterpret_cast<Contact<kTwoBodies>*>(bundle.lanes);
  if constexpr (kTwoBodies)
    contact.a = GatherInertia(AddressesOf(context.rows.mass, bundle.a.data()));
  contact.b = GatherInertia(AddressesOf(context.rows.mass, bundle.b.data()));
  contact.ComputeMasses(bundle.variant);
  const Side b(context.rows, bundle.b, contact.b.inverse_mass);
  const Side a(context.rows, kTwoBodies ? bundle.a : bundle.b,
               kTwoBodies ? contact.a.inverse_mass : All(0));
  const Real slide_mass = contact.slide_mass;
  if constexpr (kTwoBodies) contact.a.inverse_mass = a.InverseMassAlong(contact.normal);
  contact.b.inverse_mass = b.InverseMassAlong(contact.normal);
  contact.ComputeMasses(bundle.variant);
  if constexpr (kTwoBodies) contact.a.inverse_mass = a.inverse_mass;
  contact.b.inverse_mass = b.inverse_mass;
  contact.slide_mass = slide_mass;

  const Mask locked = hn::Or(a.Locked(), b.Locked());
  const Lane3 drift =
      Select(locked, a.Response(contact.normal) + b.Response(contact.normal), Zero3());
  contact.slip_by_press.x.x += Dot(contact.tangent1, drift);
  contact.slip_by_press.x.y += Dot(contact.tangent2, drift);

  const Real least = All(kLeastShare) * (a.inverse_mass + b.inverse_mass);
  for (uint32_t i = 0; i < bundle.variant; ++i) {
    ContactPoint& point = contact.points[i];
    const Mask held = hn::And(locked, point.Along(point.response) < least);
    point.mass = Select(held, All(0), point.mass);
    point.impulse = Select(held, All(0), point.impulse);
    if (i % 2 == 1) contact.pairs[i / 2].Couple(contact.points[i - 1], point);
  }
}

ContactLaneKernels Table(bool a_is_dynamic) {
  if (a_is_dynamic) return {ReadImpulses<true>, UpdateLockedMasses<true>};
  return {ReadImpulses<false>, UpdateLockedMasses<false>};
}

}  // namespace
}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace taut {

ContactLaneKernels GetContactLaneKernels(SimdLevel level, bool a_is_dynamic) {
  return TAUT_FOR_SIMD_LEVEL(level, Table)(a_is_dynamic);
}

}  // namespace taut
#endif

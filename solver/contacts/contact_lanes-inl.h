// How a bundle of contacts lies in memory.
#include <cstddef>

#include "solver/contacts/contact_kernels.h"

#if defined(TAUT_SOLVER_CONTACTS_CONTACT_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_CONTACTS_CONTACT_LANES_INL_H_
#undef TAUT_SOLVER_CONTACTS_CONTACT_LANES_INL_H_
#else
#define TAUT_SOLVER_CONTACTS_CONTACT_LANES_INL_H_
#endif

#include "solver/contacts/contact-inl.h"
#include "solver/contacts/turning-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

// What a bundle of manifolds that turn has besides.
struct TurningLanes {
  TurningManifold manifold;
  // The bodies carry the warm start along the rows that the impulses were applied on. This brings
  // it to the present rows.
  Reaction owed;
  Lane3 drift;  // see RiderAcceleration
  // Of an A that is not dynamic: now, and what each sub-step adds.
  LaneQuat rotation_a, substep_turn_a;
  Lane3 velocity_a;
};

HWY_INLINE uint32_t PointsOf(const Bundle& bundle) { return bundle.variant % kTurningVariant; }
HWY_INLINE bool Turns(const Bundle& bundle) { return bundle.variant >= kTurningVariant; }

template <bool kTwoBodies>
struct ContactBundle {
  using Lanes = Contact<kTwoBodies>;
  using Bodies = typename Lanes::Bodies;

  static size_t BytesPerBundle(uint32_t variant) {
    return sizeof(Lanes) - (kMaxManifoldPoints - variant % kTurningVariant) * sizeof(ContactPoint) +
           (variant >= kTurningVariant ? sizeof(TurningLanes) : 0);
  }
  HWY_INLINE static Lanes& LanesOf(const Bundle& bundle) {
    return *reinterpret_cast<Lanes*>(bundle.lanes);
  }
  HWY_INLINE static TurningLanes& TurningOf(const Bundle& bundle) {
    return *reinterpret_cast<TurningLanes*>(bundle.lanes + BytesPerBundle(PointsOf(bundle)));
  }

  HWY_INLINE static Bodies GatherBodies(const TwistRow* rows, const Bundle& bundle) {
    return {kTwoBodies ? GatherTwist(AddressesOf(rows, bundle.a.data())) : LanesOf(bundle).surface,
            GatherTwist(AddressesOf(rows, bundle.b.data()))};
  }
  HWY_INLINE static void ScatterBodies(const Bodies& bodies, TwistRow* rows, const Bundle& bundle) {
    if constexpr (kTwoBodies) ScatterTwist(bodies.a, AddressesOf(rows, bundle.a.data()));
    ScatterTwist(bodies.b, AddressesOf(rows, bundle.b.data()));
  }
  HWY_INLINE static ContactSite SiteOf(const BodyRows& rows, const Bundle& bundle, uint32_t lane) {
    return {bundle.items[lane], kTwoBodies ? rows.slots[bundle.a[lane]] : bundle.a[lane],
            rows.slots[bundle.b[lane]]};
  }
};

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_CONTACTS_CONTACT_LANES_INL_H_

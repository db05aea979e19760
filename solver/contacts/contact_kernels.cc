// The passes over contacts, with one manifold to a lane.
#include <cstddef>

#include "solver/contacts/surfaces.h"
#include "solver/core/dispatch.h"
#include "solver/core/prefetch.h"
#include "solver/rows/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/contacts/contact_kernels.cc"
#include "hwy/foreach_target.h"
#include "solver/contacts/contact_kernels.h"
#include "solver/contacts/contact_results-inl.h"
#include "solver/contacts/locked_contact-inl.h"
#include "solver/rows/softness.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {
namespace {

template <bool kTwoBodies>
struct ContactPasses : ContactBundle<kTwoBodies> {
  using Results = ContactResults<kTwoBodies>;
  using Base = ContactBundle<kTwoBodies>;
  using Lanes = typename Base::Lanes;
  using Bodies = typename Base::Bodies;
  using Base::BytesPerBundle, Base::LanesOf, Base::TurningOf, Base::GatherBodies,
      Base::ScatterBodies, Base::SiteOf;

  HWY_INLINE static void PrefetchNext(const SolveContext& context, const Pass& pass,
                                      const Bundle& bundle, std::span<const Bundle> bundles) {
    if (!context.past_cache || &bundle == &bundles.back()) return;
    const Bundle& next = *(&bundle + 1);
    if (&next != &bundles.back()) Prefetch(*(&next + 1));
    PrefetchBytes(next.lanes, BytesPerBundle(PointsOf(next)));
    if (pass.kind != PassKind::kPrepare) return;
    for (const uint32_t item : next.items) Prefetch(context.state->manifolds[item]);
  }

  HWY_INLINE static void Place(const ManifoldLanes& manifold, uint32_t count, Lanes& contact) {
    contact.normal = manifold.normal;
    contact.tangent1 = manifold.tangent;
    contact.tangent2 = Cross(manifold.normal, manifold.tangent);
    contact.arm_a = manifold.arm_a;
    contact.arm_b = manifold.arm_b;
    for (uint32_t i = 0; i < count; ++i) {
      contact.points[i].lever1 = manifold.lever1[i];
      contact.points[i].lever2 = manifold.lever2[i];
    }
  }

  HWY_INLINE static void Start(const ManifoldLanes& manifold, uint32_t count, Lanes& contact) {
    Place(manifold, count, contact);
    for (uint32_t i = 0; i < count; ++i) {
      ContactPoint& point = contact.points[i];
      point.start_separation = point.separation = point.heading = manifold.separation[i];
    }
  }

  HWY_INLINE static Real MaxImpulses(const SolveContext& context, const Bundle& bundle) {
    if (context.crush_limits == nullptr) return All(kInfinity);
    LaneValues forces;
    forces.fill(kInfinity);
    for (uint32_t lane = 0; lane < bundle.count; ++lane) {
      const ContactSite site = SiteOf(context.rows, bundle, lane);
      if (context.state->bodies[site.a].motion == Motion::kKinematic)
        forces[lane] = context.crush_limits[site.b];
    }
    return All(context.h) * Fill(forces);
  }

  HWY_INLINE static void LoadManifolds(const SolveContext& context, const Bundle& bundle) {
    Lanes& contact = LanesOf(bundle);
    const Addresses manifolds = AddressesOf(context.state->manifolds.data(), bundle.items.data());
    Start(ManifoldLanes::From(manifolds), PointsOf(bundle), contact);
    const auto [normal, tangent] = GatherEight(manifolds, offsetof(Manifold, normal));
    contact.friction = normal[3];
    if constexpr (!kTwoBodies) {
      const Quad ending_in_thickness =
          Gather(manifolds, offsetof(Manifold, thickness) - 3 * sizeof(float));
      contact.firm_depth = Lesser(All(kFirmShare) * ending_in_thickness[3], All(kFirmDepth));
      contact.max_impulse = MaxImpulses(context, bundle);
    }
    contact.bounce_speed =
        Select(tangent[3] > All(0), All(LeastBounceSpeed(context.state->settings)), All(kInfinity));
    if (bundle.struck != 0) {
      LaneValues speeds;
      for (uint32_t lane = 0; lane < kLanes; ++lane)
        speeds[lane] = Bundle::Has(bundle.struck, lane) ? kLeastBlowSpeed : kInfinity;
      contact.bounce_speed = Select(tangent[3] > All(0), contact.bounce_speed, Fill(speeds));
    }
    const auto [force, friction] = GatherEight(manifolds, offsetof(Manifold, normal_force));
    contact.friction_impulse = All(context.h) * ToVector(friction);
    for (uint32_t i = 0; i < PointsOf(bundle); ++i)
      contact.points[i].impulse = All(context.h) * force[i];
  }

  HWY_NOINLINE static void LoadBelts(const SolveContext& context, const Bundle& bundle) {
    LaneValues along1 = {}, along2 = {};
    for (uint32_t lane = 0; lane < bundle.count; ++lane) {
      const auto [manifold, a, b] = SiteOf(context.rows, bundle, lane);
      const Vec3 slip = BeltSlipOf(*context.state, a, b, context.state->manifolds[manifold]);
      along1[lane] = slip.x;
      along2[lane] = slip.y;
    }
    LanesOf(bundle).belt1 = Fill(along1);
    LanesOf(bundle).belt2 = Fill(along2);
  }

  // The slip that friction lets be. A lane with no belt keeps its bits, whatever shares its bundle.
  HWY_INLINE static Lane3 DriftOf(const Bundle& bundle) {
    const Lane3 drift = Turns(bundle) ? TurningOf(bundle).drift : Zero3();
    if (!bundle.belts) return drift;
    const Lane3 belt = {LanesOf(bundle).belt1, LanesOf(bundle).belt2, All(0)};
    return Select(Dot(belt, belt) > All(0), drift + belt, drift);
  }

  // It changes nothing in a lane whose bodies have the inertia that they had.
  HWY_NOINLINE static void UpdateMasses(const SolveContext& context, const Bundle& bundle) {
    Lanes& contact = LanesOf(bundle);
    if constexpr (kTwoBodies)
      contact.a = GatherInertia(AddressesOf(context.rows.mass, bundle.a.data()));
    contact.b = GatherInertia(AddressesOf(context.rows.mass, bundle.b.data()));
    contact.ComputeMasses(PointsOf(bundle));
    if (bundle.locked) AllowForLocks(context.rows, bundle, PointsOf(bundle), contact);
  }

  // At the bodies' present poses.
  HWY_NOINLINE static ManifoldLanes Turned(const SolveContext& context, const Bodies& velocities,
                                           float seconds, const Bundle& bundle) {
    const TurningLanes& turning = TurningOf(bundle);
    const Octet b = GatherEight(AddressesOf(context.rows.pose, bundle.b.data()));
    const Octet a =
        kTwoBodies ? GatherEight(AddressesOf(context.rows.pose, bundle.a.data()))
                   : Octet{ToQuad(All(seconds) * turning.velocity_a), ToQuad(turning.rotation_a)};
    return turning.manifold.At(ToQuat(a.high), ToQuat(b.high), ToVector(b.low) - ToVector(a.low),
                               All(context.h) * velocities.a.angular,
                               All(context.h) * velocities.b.angular, seconds, PointsOf(bundle));
  }

  HWY_NOINLINE static void StartTurning(const SolveContext& context, const Bundle& bundle) {
    const State& state = *context.state;
    std::array<TurningRecord, kLanes> records;
    std::array<Quat, kLanes> turns;
    for (uint32_t lane = 0; lane < bundle.count; ++lane) {
      const auto [manifold, a, b] = SiteOf(context.rows, bundle, lane);
      records[lane] = TurningRecordOf(context, state.manifolds[manifold], a, b);
      if constexpr (!kTwoBodies)
        turns[lane] = FromRotationVector(context.h * state.motions[a].angular_velocity);
    }
    TurningLanes& turning = TurningOf(bundle);
    turning.manifold.Load(AddressesOf(state.manifolds.data(), bundle.items.data()),
                          RowsFrom(records.data()), PointsOf(bundle));
    if constexpr (!kTwoBodies) {
      const Addresses motions = AddressesOf(state.motions.data(), bundle.a.data());
      turning.rotation_a = ToQuat(Gather(motions, offsetof(BodyMotion, rotation)));
      turning.substep_turn_a = ToQuat(Gather(RowsFrom(turns.data()), 0));
      turning.velocity_a = ToVector(Gather(motions, offsetof(BodyMotion, linear_velocity)));
      LanesOf(bundle).surface = {Zero3(),
                                 ToVector(Gather(motions, offsetof(BodyMotion, angular_velocity)))};
    }
    Start(Turned(context, GatherBodies(context.rows.start_velocity, bundle), 0, bundle),
          PointsOf(bundle), LanesOf(bundle));
  }

  static void Prepare(const SolveContext& context, const Bundle& bundle) {
    Lanes& contact = LanesOf(bundle);
    LoadManifolds(context, bundle);
    if (bundle.belts) LoadBelts(context, bundle);
    if (Turns(bundle)) StartTurning(context, bundle);
    if constexpr (!kTwoBodies) {
      const Addresses motions = AddressesOf(context.state->motions.data(), bundle.a.data());
      const Twist a = {ToVector(Gather(motions, offsetof(BodyMotion, linear_velocity))),
                       ToVector(Gather(motions, offsetof(BodyMotion, angular_velocity)))};
      contact.surface = {VelocityAt(a, contact.arm_a), a.angular};
    }
    UpdateMasses(context, bundle);
    Bodies bodies = GatherBodies(context.rows.velocity, bundle);
    contact.Apply(contact.ReactionOf(PointsOf(bundle)), bodies);
    ScatterBodies(bodies, context.rows.velocity, bundle);
  }

  // Where the bodies barely turn, separations follow them through the rows' own Jacobians.
  HWY_INLINE static void UpdateSeparations(const SolveContext& context, Real seconds,
                                           const Bundle& bundle) {
    Lanes& contact = LanesOf(bundle);
    const Octet b = GatherEight(AddressesOf(context.rows.travel, bundle.b.data()));
    Mask turned = HasNewInertia(b);
    Bodies travel = {.b = ToTwist(b)};
    if constexpr (kTwoBodies) {
      const Octet a = GatherEight(AddressesOf(context.rows.travel, bundle.a.data()));
      turned = hn::Or(turned, HasNewInertia(a));
      travel.a = ToTwist(a);
    } else {
      travel.a = {seconds * contact.surface.linear, seconds * contact.surface.angular};
    }
    const Lane3 press = contact.Relative(travel).press;
    for (uint32_t i = 0; i < PointsOf(bundle); ++i) {
      ContactPoint& point = contact.points[i];
      point.MoveTo(point.start_separation + point.Along(press));
    }
    if (Any(turned)) UpdateMasses(context, bundle);
  }

  // Moves the rows to the bodies' present poses, as a joint's are.
  HWY_NOINLINE static void Turn(const SolveContext& context, float seconds, const Bundle& bundle) {
    Lanes& contact = LanesOf(bundle);
    TurningLanes& turning = TurningOf(bundle);
    const uint32_t count = PointsOf(bundle);
    if constexpr (!kTwoBodies) turning.rotation_a = turning.substep_turn_a * turning.rotation_a;
    const Reaction before = contact.ReactionOf(count);
    const Bodies bodies = GatherBodies(context.rows.velocity, bundle);
    const ManifoldLanes now = Turned(context, bodies, seconds, bundle);
    Place(now, count, contact);
    for (uint32_t i = 0; i < count; ++i) contact.points[i].MoveTo(now.separation[i]);
    if constexpr (!kTwoBodies)
      contact.surface.linear = AddCross(turning.velocity_a, contact.surface.angular, now.arm_a);
    UpdateMasses(context, bundle);
    turning.owed = contact.ReactionOf(count) - before;

    const Lane3 drift = All(0.5F * context.h) *
                        RiderAcceleration(bodies.a.angular, bodies.b.angular, now.arm_a, now.arm_b);
    turning.drift = {Dot(drift, contact.tangent1), Dot(drift, contact.tangent2), All(0)};
  }

  template <bool kBiased>
  static void Solve(const SolveContext& context, const Pass& pass, const Softness& softness,
                    std::span<const Bundle> bundles) {
    RowSolver<kBiased> solver(softness, context.inverse_h);
    const float seconds = context.h * static_cast<float>(pass.substep + 1);
    TwistRow* const rows = context.rows.velocity;
    for (const Bundle& bundle : bundles) {
      PrefetchNext(context, pass, bundle, bundles);
      if (!kBiased && !pass.repeat) {
        Turns(bundle) ? Turn(context, seconds, bundle)
                      : UpdateSeparations(context, All(seconds), bundle);
      }
      Lanes& contact = LanesOf(bundle);
      Bodies bodies = GatherBodies(rows, bundle);
      if (kBiased && Turns(bundle) && !pass.repeat && pass.substep > 0)
        contact.Apply(TurningOf(bundle).owed, bodies);
      const Lane3 drift = kBiased ? Zero3() : DriftOf(bundle);
      if constexpr (kBiased && !kTwoBodies) solver.firm_depth = contact.firm_depth;
      contact.Solve(solver, PointsOf(bundle), bundle.yields, drift, bodies);
      ScatterBodies(bodies, rows, bundle);
    }
  }

  static void Run(const SolveContext& context, const Pass& pass, const Softness& softness,
                  std::span<const Bundle> bundles) {
    if (pass.kind == PassKind::kBiased) return Solve<true>(context, pass, softness, bundles);
    if (pass.kind == PassKind::kRelaxed) return Solve<false>(context, pass, softness, bundles);
    for (const Bundle& bundle : bundles) {
      PrefetchNext(context, pass, bundle, bundles);
      Prepare(context, bundle);
    }
  }

  // It allows for what gravity and precession will add to the speeds.
  static void FindImpacts(const SolveContext& context, std::span<const Bundle> bundles,
                          std::vector<ContactSite>& sites) {
    const Real fall =
        All(kClosedGap + 2 * Length(context.state->settings.gravity) * context.h * context.h);
    for (const Bundle& bundle : bundles) {
      if (!bundle.yields) continue;
      const Lanes& contact = LanesOf(bundle);
      const Lane3 press =
          contact.Relative(GatherBodies(context.rows.settled_velocity, bundle)).press;
      Mask hits = hn::FirstN(RealTag(), 0);
      for (uint32_t i = 0; i < PointsOf(bundle); ++i) {
        const Real approach = hn::Neg(contact.points[i].Along(press));
        const Mask closes = contact.points[i].separation < Mad(All(2 * context.h), approach, fall);
        const Mask used = contact.points[i].IsUsed();
        hits = hn::Or(hits, hn::And(hn::And(used, closes), approach > contact.bounce_speed));
      }
      if (!Any(hits)) continue;
      const LaneValues flags = Spill(Select(hits, All(1), All(0)));
      for (uint32_t lane = 0; lane < bundle.count; ++lane) {
        if (flags[lane] > 0) sites.push_back(SiteOf(context.rows, bundle, lane));
      }
    }
  }

  static void FollowImpacts(const SolveContext& context, std::span<const Bundle> bundles) {
    for (const Bundle& bundle : bundles) {
      Lanes& contact = LanesOf(bundle);
      Bodies travel = GatherBodies(context.rows.impact_travel, bundle);
      if constexpr (!kTwoBodies) travel.a = {Zero3(), Zero3()};
      const Lane3 press = contact.Relative(travel).press;
      for (uint32_t i = 0; i < PointsOf(bundle); ++i) {
        contact.points[i].separation += contact.points[i].Along(press);
        contact.points[i].heading += contact.points[i].Along(press);
      }
    }
  }

  static ConstraintKernels Table() {
    return {BytesPerBundle, Run, kTwoBodies ? Results::Inspect : nullptr, Results::Store};
  }
  static ContactLaneKernels LaneTable() {
    return {Results::ReadImpulses, FindImpacts, FollowImpacts};
  }
};

ConstraintKernels Table(bool a_is_dynamic) {
  return a_is_dynamic ? ContactPasses<true>::Table() : ContactPasses<false>::Table();
}

ContactLaneKernels LaneTable(bool a_is_dynamic) {
  return a_is_dynamic ? ContactPasses<true>::LaneTable() : ContactPasses<false>::LaneTable();
}

}  // namespace

#if HWY_TARGET == HWY_SCALAR
void TurnOne(const TurningRecord& record, const SubstepPose& a, const SubstepPose& b, float seconds,
             Manifold& manifold) {
  const auto lanes = [](const Quat& q) { return LaneQuat{All(VectorPart(q)), All(q.w)}; };
  TurningManifold turning;
  turning.Load(RowsFrom(&manifold), RowsFrom(&record), manifold.count);
  const ManifoldLanes now =
      turning.At(lanes(a.rotation), lanes(b.rotation), All(b.travel.linear - a.travel.linear),
                 All(a.next_turn), All(b.next_turn), seconds, manifold.count);
  SpilledManifolds(now, manifold.count).CopyTo(manifold, 0);
}
#endif

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace taut {

ConstraintKernels GetContactKernels(SimdLevel level, bool a_is_dynamic) {
  return TAUT_FOR_SIMD_LEVEL(level, Table)(a_is_dynamic);
}

ContactLaneKernels GetContactLaneKernels(SimdLevel level, bool a_is_dynamic) {
  return TAUT_FOR_SIMD_LEVEL(level, LaneTable)(a_is_dynamic);
}

Manifold ManifoldAt(const SolveContext& context, const ContactSite& site, const SubstepPose& a,
                    const SubstepPose& b, float seconds) {
  Manifold manifold = context.state->manifolds[site.manifold];
  if (manifold.turns()) {
    N_SCALAR::TurnOne(TurningRecordOf(context, manifold, site.a, site.b), a, b, seconds, manifold);
    return manifold;
  }
  const Manifold::PerPoint moves = PartingOf(manifold, a.travel, b.travel);
  for (uint32_t i = 0; i < manifold.count; ++i) manifold.separation[i] += moves[i];
  return manifold;
}

Vec3 RiderAccelerationOf(const Manifold& manifold, const Vec3& spin_a, const Vec3& spin_b) {
  using N_SCALAR::All;
  return Spill(
      RiderAcceleration(All(spin_a), All(spin_b), All(manifold.arm_a), All(manifold.arm_b)))[0];
}

}  // namespace taut
#endif

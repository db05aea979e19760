// The passes over contacts, with one manifold to a lane.
#include <cstddef>

#include "solver/core/dispatch.h"
#include "solver/core/prefetch.h"
#include "solver/rows/kernels.h"
#include "solver/state/object_hash.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/contacts/contact_kernels.cc"
#include "hwy/foreach_target.h"
#include "solver/contacts/contact-inl.h"
#include "solver/contacts/contact_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {
namespace {

template <bool kTwoBodies>
struct ContactPasses {
  using Lanes = Contact<kTwoBodies>;
  using Bodies = typename Lanes::Bodies;

  HWY_INLINE static Lanes& LanesOf(const Bundle& bundle) {
    return *reinterpret_cast<Lanes*>(bundle.lanes);
  }

  HWY_INLINE static void PrefetchNext(const SolveContext& context, const Bundle& bundle,
                                      std::span<const Bundle> bundles) {
    if (!context.past_cache || &bundle == &bundles.back()) return;
    const Bundle& next = *(&bundle + 1);
    PrefetchBytes(next.lanes, BytesPerBundle(next.variant));
  }

  HWY_INLINE static Bodies GatherBodies(const TwistRow* rows, const Bundle& bundle) {
    return {kTwoBodies ? GatherTwist(AddressesOf(rows, bundle.a.data())) : LanesOf(bundle).surface,
            GatherTwist(AddressesOf(rows, bundle.b.data()))};
  }

  HWY_INLINE static void ScatterBodies(const Bodies& bodies, TwistRow* rows, const Bundle& bundle) {
    if constexpr (kTwoBodies) ScatterTwist(bodies.a, AddressesOf(rows, bundle.a.data()));
    ScatterTwist(bodies.b, AddressesOf(rows, bundle.b.data()));
  }

  HWY_INLINE static void LoadManifolds(const SolveContext& context, const Bundle& bundle) {
    Lanes& contact = LanesOf(bundle);
    const Addresses manifolds = AddressesOf(context.state->manifolds.data(), bundle.items.data());
    const auto [normal, tangent] = GatherEight(manifolds, offsetof(Manifold, normal));
    contact.normal = ToVector(normal);
    contact.friction = normal[3];
    contact.tangent1 = ToVector(tangent);
    contact.restitution = tangent[3];
    contact.tangent2 = Cross(contact.normal, contact.tangent1);
    const auto [arm_a, arm_b] = GatherEight(manifolds, offsetof(Manifold, arm_a));
    contact.arm_a = ToVector(arm_a);
    contact.arm_b = ToVector(arm_b);
    const Real h = All(context.h);
    contact.friction_impulse = h * ToVector(Gather(manifolds, offsetof(Manifold, friction_force)));
    contact.peak_load = All(0);

    const auto [lever1, lever2] = GatherEight(manifolds, offsetof(Manifold, lever1));
    const auto [separation, force] = GatherEight(manifolds, offsetof(Manifold, separation));
    for (uint32_t i = 0; i < bundle.variant; ++i) {
      ContactPoint& point = contact.points[i];
      point.lever1 = lever1[i];
      point.lever2 = lever2[i];
      point.start_separation = point.separation = point.heading = separation[i];
      point.impulse = h * force[i];
    }
  }

  // It changes nothing in a lane whose bodies have the inertia that they had.
  HWY_NOINLINE static void UpdateMasses(const SolveContext& context, const Bundle& bundle) {
    Lanes& contact = LanesOf(bundle);
    if constexpr (kTwoBodies)
      contact.a = GatherInertia(AddressesOf(context.rows.mass, bundle.a.data()));
    contact.b = GatherInertia(AddressesOf(context.rows.mass, bundle.b.data()));
    contact.ComputeMasses(bundle.variant);
  }

  static void Prepare(const SolveContext& context, const Bundle& bundle) {
    Lanes& contact = LanesOf(bundle);
    LoadManifolds(context, bundle);
    if constexpr (!kTwoBodies) {
      const Addresses motions = AddressesOf(context.state->motions.data(), bundle.a.data());
      const Twist a = {ToVector(Gather(motions, offsetof(BodyMotion, linear_velocity))),
                       ToVector(Gather(motions, offsetof(BodyMotion, angular_velocity)))};
      contact.surface = {VelocityAt(a, contact.arm_a), a.angular};
    }
    UpdateMasses(context, bundle);

    Lane3 pushed = Zero3();
    for (uint32_t i = 0; i < bundle.variant; ++i) {
      pushed = contact.points[i].AddImpulse(contact.points[i].impulse, pushed);
    }
    Bodies bodies = GatherBodies(context.rows.velocity, bundle);
    contact.Apply(Split{pushed, contact.friction_impulse}, bodies);
    ScatterBodies(bodies, context.rows.velocity, bundle);
  }

  // Separations follow the bodies through the rows' own Jacobians. Turning the anchors with the
  // bodies instead would lift them off the ground under a rolling ball.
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
    for (uint32_t i = 0; i < bundle.variant; ++i) {
      ContactPoint& point = contact.points[i];
      point.MoveTo(point.start_separation + point.Along(press));
    }
    if (Any(turned)) UpdateMasses(context, bundle);
  }

  template <bool kBiased>
  static void Solve(const SolveContext& context, const Pass& pass, const Softness& softness,
                    std::span<const Bundle> bundles) {
    const RowSolver<kBiased> solver(softness, context.inverse_h);
    const Real seconds = All(context.h * static_cast<float>(pass.substep + 1));
    TwistRow* const rows = context.rows.velocity;
    for (const Bundle& bundle : bundles) {
      PrefetchNext(context, bundle, bundles);
      if (!kBiased && !pass.repeat) UpdateSeparations(context, seconds, bundle);
      Bodies bodies = GatherBodies(rows, bundle);
      LanesOf(bundle).Solve(solver, bundle.variant, bodies);
      ScatterBodies(bodies, rows, bundle);
    }
  }

  // The speed at which a point must part to have kept the share e^2 of its energy. Under the
  // acceleration g along the normal, u^2 - 2 g s stays constant, where u = v + g h / 2 is the speed
  // at the moment of the position: the integrator's v is half a sub-step behind. Without these
  // terms an elastic ball would lose the height that it falls in a tick at every bounce.
  HWY_INLINE static Real PartingSpeed(const ContactPoint& point, Real approach, Real restitution,
                                      Real gravity, Real h) {
    const Real lag = All(0.5F) * gravity * h;
    const Real u = approach + lag;
    const Real twice_g = gravity + gravity;
    const Real at_impact = Nmad(twice_g, point.start_separation, u * u);
    const Real now = Mad(twice_g, point.separation, restitution * restitution * at_impact);
    return hn::Sqrt(Greater(now, All(0))) - lag;
  }

  static void Bounce(const SolveContext& context, const Bundle& bundle) {
    const Lanes& contact = LanesOf(bundle);
    const Mask bounces = hn::And(contact.restitution > All(0), contact.peak_load > All(0));
    if (!Any(bounces)) return;
    const WorldSettings& settings = context.state->settings;
    Real gravity_scale = GatherGravityScale(AddressesOf(context.rows.mass, bundle.b.data()));
    if constexpr (kTwoBodies) {
      gravity_scale -= GatherGravityScale(AddressesOf(context.rows.mass, bundle.a.data()));
    }
    const Real gravity = gravity_scale * Dot(All(settings.gravity), contact.normal);
    const Real h = All(context.h);
    const Lane3 before = contact.Relative(GatherBodies(context.rows.start_velocity, bundle)).press;

    std::array<Real, kMaxManifoldPoints> targets, masses, impulses;
    for (uint32_t i = 0; i < bundle.variant; ++i) {
      const ContactPoint& point = contact.points[i];
      const Real approach = point.Along(before);
      const Mask hit = hn::And(approach < All(-settings.restitution_threshold),
                               point.separation < All(-1.5F) * h * approach);
      targets[i] = PartingSpeed(point, approach, contact.restitution, gravity, h);
      masses[i] = Select(hn::And(bounces, hit), point.mass, All(0));
      impulses[i] = All(0);
    }

    // Enough rounds that a box landing flat leaves flat.
    constexpr int kRounds = 8;
    Bodies bodies = GatherBodies(context.rows.velocity, bundle);
    Lane3 press = contact.Relative(bodies).press;
    Lane3 pushed = Zero3();
    for (int round = 0; round < kRounds; ++round) {
      for (uint32_t i = 0; i < bundle.variant; ++i) {
        const ContactPoint& point = contact.points[i];
        const Real change =
            Greater(masses[i] * (targets[i] - point.Along(press)), hn::Neg(impulses[i]));
        impulses[i] += change;
        press = Mad(change, point.response, press);
        pushed = point.AddImpulse(change, pushed);
      }
    }
    contact.Apply(pushed, bodies);
    ScatterBodies(bodies, context.rows.velocity, bundle);
  }

  static void Run(const SolveContext& context, const Pass& pass, const Softness& softness,
                  std::span<const Bundle> bundles) {
    switch (pass.kind) {
      case PassKind::kPrepare:
        for (const Bundle& bundle : bundles) {
          PrefetchNext(context, bundle, bundles);
          Prepare(context, bundle);
        }
        return;
      case PassKind::kBiased:
        return Solve<true>(context, pass, softness, bundles);
      case PassKind::kRelaxed:
        return Solve<false>(context, pass, softness, bundles);
      case PassKind::kBounce:
        for (const Bundle& bundle : bundles) Bounce(context, bundle);
        return;
    }
  }

  static uint64_t Store(const SolveContext& context, std::span<const Bundle> bundles) {
    const Real inverse_h = All(context.inverse_h);
    uint64_t hash_gain = 0;
    for (const Bundle& bundle : bundles) {
      const Lanes& contact = LanesOf(bundle);
      std::array<LaneValues, kMaxManifoldPoints> separations, forces;
      for (uint32_t i = 0; i < bundle.variant; ++i) {
        separations[i] = Spill(FiniteOrZero(contact.points[i].separation));
        forces[i] = Spill(FiniteOrZero(inverse_h * contact.points[i].impulse));
      }
      const SpilledVectors friction = Spill(FiniteOrZero(inverse_h * contact.friction_impulse));
      for (uint32_t lane = 0; lane < bundle.count; ++lane) {
        Manifold& manifold = context.state->manifolds.Edit(bundle.items[lane]);
        for (uint32_t i = 0; i < manifold.count; ++i) {
          manifold.separation[i] = separations[i][lane];
          manifold.normal_force[i] = forces[i][lane];
        }
        manifold.friction_force = friction[lane];
        hash_gain += ReplaceHash(manifold.hash, HashManifold(manifold));
      }
    }
    return hash_gain;
  }

  static size_t BytesPerBundle(uint32_t points) {
    return sizeof(Lanes) - (kMaxManifoldPoints - points) * sizeof(ContactPoint);
  }

  static ConstraintKernels Table() { return {BytesPerBundle, Run, Store}; }
};

ConstraintKernels Table(bool a_is_dynamic) {
  return a_is_dynamic ? ContactPasses<true>::Table() : ContactPasses<false>::Table();
}

}  // namespace
}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace taut {

ConstraintKernels GetContactKernels(SimdLevel level, bool a_is_dynamic) {
  return TAUT_FOR_SIMD_LEVEL(level, Table)(a_is_dynamic);
}

}  // namespace taut
#endif

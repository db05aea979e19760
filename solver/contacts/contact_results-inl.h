// What a tick takes from its contacts once they are solved.
#include <bit>
#include <cstddef>

#include "solver/contacts/sinking.h"
#include "solver/rows/softness.h"
#include "solver/state/object_hash.h"
#include "solver/state/tolerances.h"

#if defined(TAUT_SOLVER_CONTACTS_CONTACT_RESULTS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TAUT_SOLVER_CONTACTS_CONTACT_RESULTS_INL_H_
#undef TAUT_SOLVER_CONTACTS_CONTACT_RESULTS_INL_H_
#else
#define TAUT_SOLVER_CONTACTS_CONTACT_RESULTS_INL_H_
#endif

#include "solver/contacts/contact_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace taut::HWY_NAMESPACE {

template <bool kTwoBodies>
struct ContactResults : ContactBundle<kTwoBodies> {
  using Base = ContactBundle<kTwoBodies>;
  using Lanes = typename Base::Lanes;
  using Base::LanesOf, Base::SiteOf;

  // A loaded manifold is left where the tick ended, for the next to inherit from. Any other stays
  // where its bodies met.
  HWY_NOINLINE static void StoreTurning(const SolveContext& context, const Bundle& bundle) {
    const Lanes& contact = LanesOf(bundle);
    ManifoldLanes now = {contact.normal, contact.tangent1, contact.arm_a, contact.arm_b};
    for (uint32_t i = 0; i < PointsOf(bundle); ++i) {
      now.lever1[i] = contact.points[i].lever1;
      now.lever2[i] = contact.points[i].lever2;
      now.separation[i] = contact.points[i].separation;
    }
    const SpilledManifolds spilled(now, PointsOf(bundle));
    for (uint32_t lane = 0; lane < bundle.count; ++lane) {
      if (Bundle::Has(bundle.rejected, lane)) continue;
      Manifold& manifold = context.state->manifolds.Edit(bundle.items[lane]);
      if (manifold.normal_force != Manifold::PerPoint{}) spilled.CopyTo(manifold, lane);
      manifold.edges = {};
    }
  }

  // m, at the world's own sub-step.
  HWY_INLINE static Real SinkingOf(const SolveContext& context, const Bundle& bundle) {
    const Lanes& contact = LanesOf(bundle);
    Real load = All(0);
    for (uint32_t i = 0; i < PointsOf(bundle); ++i) load += contact.points[i].impulse;
    const Real scale = All(context.inverse_h * SinkingPerLoad(*context.state));
    return FiniteOrZero(scale * load * (contact.a.inverse_mass + contact.b.inverse_mass));
  }

  HWY_INLINE static Real ContactTolerancesOf(const SolveContext& context, const Bundle& bundle) {
    if (context.state->groups.count() == 1) return All(context.settings.contact_tolerance);
    LaneValues values = {};
    for (uint32_t lane = 0; lane < bundle.count; ++lane) {
      const ContactSite site = SiteOf(context.rows, bundle, lane);
      values[lane] = ContactToleranceOf(*context.state, context.settings, site.a, site.b);
    }
    return Fill(values);
  }

  // An overlap between like masses passes by itself, and their loads are left to NoteStrains.
  static void Inspect(const SolveContext& context, std::span<const Bundle> bundles,
                      std::vector<Suspect>& suspects) {
    for (const Bundle& bundle : bundles) {
      const Lanes& contact = LanesOf(bundle);
      const Real a = contact.a.inverse_mass, b = contact.b.inverse_mass;
      const Mask uneven = Greater(a, b) > All(kUnevenMassRatio) * Lesser(a, b);
      if (!Any(uneven)) continue;
      Real depth = All(0);
      for (uint32_t i = 0; i < PointsOf(bundle); ++i) {
        const ContactPoint& point = contact.points[i];
        const Mask sinks =
            hn::And(uneven, point.separation < point.start_separation - All(kClosedGap));
        depth = Greater(depth, Select(sinks, hn::Neg(point.separation), All(0)));
      }
      const Real tolerance = ContactTolerancesOf(context, bundle);
      const Mask notable = depth > All(kLeastDepthShare) * tolerance;
      if (!Any(notable)) continue;
      const LaneValues tolerances = Spill(Select(notable, tolerance, All(kInfinity)));
      const LaneValues depths = Spill(depth);
      for (uint32_t lane = 0; lane < bundle.count; ++lane) {
        if (tolerances[lane] == kInfinity) continue;
        const auto [manifold, slot_a, slot_b] = SiteOf(context.rows, bundle, lane);
        suspects.push_back(
            {LinkKind::kDynamicContact, manifold, slot_a, slot_b, tolerances[lane], depths[lane]});
      }
    }
  }

  HWY_INLINE static void NoteStrains(const SolveContext& context, const Bundle& bundle) {
    const Real sinking = SinkingOf(context, bundle);
    const LaneValues depths = Spill(sinking);
    const LaneValues shares = Spill(sinking / ContactTolerancesOf(context, bundle));
    for (uint32_t lane = 0; lane < bundle.count; ++lane) {
      float& strain = context.rows.strain[bundle.b[lane]];
      const Manifold& manifold = context.state->manifolds[bundle.items[lane]];
      strain = Max(strain, Max(StrainOf(manifold, depths[lane]), shares[lane]));
    }
  }

  // One lane's share of a manifold, as kernels store it.
  struct Outcome {
    Float4 separations, forces;
    alignas(16) Vec3 friction_force;
  };

  HWY_INLINE static std::array<Outcome, kLanes> OutcomesOf(const SolveContext& context,
                                                           const Bundle& bundle) {
    const Lanes& contact = LanesOf(bundle);
    const Real inverse_h = All(context.inverse_h);
    Octet points = {{All(0), All(0), All(0), All(0)}, {All(0), All(0), All(0), All(0)}};
    for (uint32_t i = 0; i < PointsOf(bundle); ++i) {
      points.low[i] = FiniteOrZero(contact.points[i].separation);
      points.high[i] = FiniteOrZero(inverse_h * contact.points[i].impulse);
    }
    std::array<Outcome, kLanes> outcomes;
    ScatterEight(points, RowsFrom(outcomes.data()));
    Scatter(ToQuad(FiniteOrZero(inverse_h * contact.friction_impulse)), RowsFrom(outcomes.data()),
            offsetof(Outcome, friction_force));
    return outcomes;
  }

  static uint64_t Store(const SolveContext& context, std::span<const Bundle> bundles) {
    using PerPoint = Manifold::PerPoint;
    uint64_t hash_gain = 0;
    for (const Bundle& bundle : bundles) {
      const std::array<Outcome, kLanes> outcomes = OutcomesOf(context, bundle);
      for (uint32_t lane = 0; lane < bundle.count; ++lane) {
        if (Bundle::Has(bundle.rejected, lane)) continue;
        Manifold& manifold = context.state->manifolds.Edit(bundle.items[lane]);
        const auto& [separations, forces, friction_force] = outcomes[lane];
        const Int4 used = Int4{0, 1, 2, 3} < manifold.count;
        manifold.separation =
            std::bit_cast<PerPoint>(Blend(used, separations, Splat4(Manifold::kUnused)));
        manifold.normal_force = std::bit_cast<PerPoint>(Blend(used, forces, Float4{}));
        manifold.friction_force = friction_force;
        hash_gain += ReplaceHash(manifold.hash, HashManifold(manifold));
      }
      if constexpr (kTwoBodies) NoteStrains(context, bundle);
      if (Turns(bundle)) StoreTurning(context, bundle);
    }
    return hash_gain;
  }

  static void ReadImpulses(const Bundle& bundle, ContactLaneKernels::Impulses& impulses) {
    impulses = {};
    for (uint32_t i = 0; i < PointsOf(bundle); ++i) {
      const LaneValues values = Spill(FiniteOrZero(LanesOf(bundle).points[i].impulse));
      for (uint32_t lane = 0; lane < bundle.count; ++lane) impulses[lane][i] = values[lane];
    }
  }
};

}  // namespace taut::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TAUT_SOLVER_CONTACTS_CONTACT_RESULTS_INL_H_

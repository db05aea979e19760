#include "solver/contacts/special_contacts.h"

#include <array>
#include <cstddef>
#include <cstring>

#include "solver/contacts/contact_log.h"

namespace taut {
namespace {

class SpecialBundle {
 public:
  SpecialBundle(const SolveContext& context, LinkKind link_kind, const Bundle& bundle)
      : context_(context),
        rows_(context.rows),
        two_bodies_(link_kind == LinkKind::kDynamicContact),
        bundle_(bundle) {}

  bool HasLinearLocks() const {
    bool any = false;
    ForEachRow([&](uint32_t row) { any |= rows_.locks[row].any_linear(); });
    return any;
  }

  bool IsLogged() const {
    bool any = false;
    ForEachTally([&](uint32_t, LoggedContact&) { any = true; });
    return any;
  }

  // Pushing a free body and then dropping its locked components is the same as pushing a locked
  // one.
  void ApplyLocks() const {
    ForEachRow([&](uint32_t row) {
      rows_.velocity[row].linear = rows_.locks[row].FreeShift(rows_.velocity[row].linear);
    });
  }

  // Where a body's inertia has turned, the contact kernels would weigh the bundle again without its
  // locks. Negating the flags (see BodyRows) hides them, and doing so again brings them back.
  // Returns whether any is set.
  bool NegateNewInertiaFlags() const {
    bool any = false;
    ForEachRow([&](uint32_t row) {
      std::byte* const place = reinterpret_cast<std::byte*>(&rows_.travel[row]) + sizeof(Vec3);
      float flag = 0;
      std::memcpy(&flag, place, sizeof(flag));
      flag = -flag;
      std::memcpy(place, &flag, sizeof(flag));
      any |= flag != 0;
    });
    return any;
  }

  // The velocities that a biased pass starts with hold the warm start, which may be far off.
  void LogBefore(const Pass& pass) const {
    if (pass.repeat) return;
    ForEachTally([&](uint32_t lane, LoggedContact& tally) {
      switch (pass.kind) {
        case PassKind::kPrepare:
          return tally.Reset();
        case PassKind::kBiased:
          return tally.BeginSubstep(
              Approach(lane, pass.substep == 0 ? rows_.start_velocity : rows_.settled_velocity));
        case PassKind::kRelaxed:
          return tally.NoteApproach(Approach(lane, rows_.velocity));
        case PassKind::kBounce:
          tally.bounce = -MomentumAlongNormal(lane);
      }
    });
  }

  void LogAfter(const Pass& pass, const ContactLaneKernels& kernels) const {
    if (pass.kind == PassKind::kRelaxed) {
      ContactLaneKernels::Impulses impulses;
      kernels.read_impulses(bundle_, impulses);
      ForEachTally([&](uint32_t lane, LoggedContact& tally) { tally.latest = impulses[lane]; });
    } else if (pass.kind == PassKind::kBounce) {
      ForEachTally(
          [&](uint32_t lane, LoggedContact& tally) { tally.bounce += MomentumAlongNormal(lane); });
    }
  }

 private:
  // Of the dynamic bodies.
  void ForEachRow(auto&& visit) const {
    for (uint32_t lane = 0; lane < bundle_.count; ++lane) {
      if (two_bodies_) visit(bundle_.a[lane]);
      visit(bundle_.b[lane]);
    }
  }

  void ForEachTally(auto&& visit) const {
    for (uint32_t lane = 0; lane < bundle_.count; ++lane) {
      if (LoggedContact* tally = context_.log->Find(bundle_.items[lane])) visit(lane, *tally);
    }
  }

  const Manifold& ManifoldOf(uint32_t lane) const {
    return context_.state->manifolds[bundle_.items[lane]];
  }

  TwistRow VelocityOfA(uint32_t lane, const TwistRow* velocities) const {
    if (two_bodies_) return velocities[bundle_.a[lane]];
    const BodyMotion& motion = context_.state->motions[bundle_.a[lane]];
    return {motion.linear_velocity, motion.angular_velocity};
  }

  Manifold::PerPoint Approach(uint32_t lane, const TwistRow* velocities) const {
    const Manifold& manifold = ManifoldOf(lane);
    const TwistRow a = VelocityOfA(lane, velocities);
    const TwistRow& b = velocities[bundle_.b[lane]];
    const float middle = Dot(manifold.normal, (a.linear + Cross(a.angular, manifold.arm_a)) -
                                                  (b.linear + Cross(b.angular, manifold.arm_b)));
    const float roll1 = Dot(a.angular - b.angular, manifold.tangent);
    const float roll2 = Dot(a.angular - b.angular, Cross(manifold.normal, manifold.tangent));
    Manifold::PerPoint speeds = {};
    for (uint32_t i = 0; i < manifold.count; ++i) {
      speeds[i] = middle + manifold.lever1[i] * roll1 + manifold.lever2[i] * roll2;
    }
    return speeds;
  }

  // An impulse along the normal raises this by its own size. The bounce keeps no record of its
  // impulse, so that is read from the bodies: from their spin, if locks keep them from moving.
  float MomentumAlongNormal(uint32_t lane) const {
    const Manifold& manifold = ManifoldOf(lane);
    std::array<float, 2> speed = {}, inverse_effective_mass = {};  // by moving, and by turning
    const auto add = [&](uint32_t row, const Vec3& normal, const Vec3& arm) {
      const Vec3 free = rows_.locks != nullptr ? rows_.locks[row].FreeShift(normal) : normal;
      const Vec3 lever = Cross(arm, normal);
      speed[0] += Dot(normal, rows_.velocity[row].linear);
      speed[1] += Dot(lever, rows_.velocity[row].angular);
      inverse_effective_mass[0] += rows_.mass[row].inverse_mass * Dot(normal, free);
      inverse_effective_mass[1] += Dot(lever, rows_.mass[row].inverse_inertia * lever);
    };
    if (two_bodies_) add(bundle_.a[lane], -manifold.normal, manifold.arm_a);
    add(bundle_.b[lane], manifold.normal, manifold.arm_b);
    const int way = inverse_effective_mass[0] > 1e-4F * inverse_effective_mass[1] ? 0 : 1;
    return inverse_effective_mass[way] > 0 ? speed[way] / inverse_effective_mass[way] : 0;
  }

  const SolveContext& context_;
  const BodyRows& rows_;
  bool two_bodies_;
  const Bundle& bundle_;
};

}  // namespace

void RunSpecialContacts(const ConstraintKernels& kernels, const ContactLaneKernels& lane_kernels,
                        LinkKind link_kind, const SolveContext& context, const Pass& pass,
                        const Softness& softness, std::span<Bundle> bundles) {
  size_t done = 0;
  const auto run_up_to = [&](size_t end) {
    if (end > done) kernels.run(context, pass, softness, bundles.subspan(done, end - done));
    done = end;
  };
  for (size_t i = 0; i < bundles.size(); ++i) {
    Bundle& bundle = bundles[i];
    const SpecialBundle special(context, link_kind, bundle);
    if (pass.kind == PassKind::kPrepare) {
      bundle.locked = context.rows.locks != nullptr && special.HasLinearLocks();
      bundle.logged = context.log != nullptr && special.IsLogged();
    }
    if (!bundle.locked && !bundle.logged) continue;
    run_up_to(i);
    if (bundle.logged) special.LogBefore(pass);
    const bool hides = bundle.locked && pass.kind == PassKind::kRelaxed && !pass.repeat;
    if (hides && special.NegateNewInertiaFlags())
      lane_kernels.update_locked_masses(context, bundle);
    run_up_to(i + 1);
    if (hides) special.NegateNewInertiaFlags();
    if (bundle.locked) special.ApplyLocks();
    if (bundle.locked && pass.kind == PassKind::kPrepare)
      lane_kernels.update_locked_masses(context, bundle);
    if (bundle.logged) special.LogAfter(pass, lane_kernels);
  }
  run_up_to(bundles.size());
}

}  // namespace taut

#include "solver/contacts/special_contacts.h"

#include <array>
#include <cstddef>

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

  // The velocities that a biased pass starts with hold the warm start, which may be far off.
  void LogBefore(const Pass& pass) const {
    if (pass.repeat) return;
    ForEachTally([&](uint32_t lane, LoggedContact& tally) {
      switch (pass.kind) {
        case PassKind::kPrepare:
          return tally.Reset();
        case PassKind::kBiased:
          return tally.BeginSubstep(Approach(lane, rows_.settled_velocity));
        case PassKind::kRelaxed:
          return tally.NoteApproach(Approach(lane, rows_.velocity));
      }
    });
  }

  void LogAfter(const Pass& pass, const ContactLaneKernels& kernels) const {
    if (pass.kind != PassKind::kRelaxed) return;
    ContactLaneKernels::Impulses impulses;
    kernels.read_impulses(bundle_, impulses);
    ForEachTally([&](uint32_t lane, LoggedContact& tally) { tally.latest = impulses[lane]; });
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
    Manifold::PerPoint speeds =
        PartingOf(ManifoldOf(lane), VelocityOfA(lane, velocities), velocities[bundle_.b[lane]]);
    for (float& speed : speeds) speed = -speed;
    return speeds;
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
    run_up_to(i + 1);

    if (bundle.locked) special.ApplyLocks();
    if (bundle.logged) special.LogAfter(pass, lane_kernels);
  }
  run_up_to(bundles.size());
}

}  // namespace taut

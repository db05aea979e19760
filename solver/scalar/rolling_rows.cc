#include "solver/scalar/rolling_rows.h"

#include "solver/state/object_hash.h"

namespace taut {
namespace {

Vec3 Within(const Vec3& v, float limit) {
  const float size = Length(v);
  return size > limit ? (limit / size) * v : v;
}

void Turn(const RowBody& a, const RowBody& b, const Vec3& impulse) {
  a.Add(-1, a.ResponseTo({{}, impulse}));
  b.Add(1, b.ResponseTo({{}, impulse}));
}

float MostInverseMoment(const Body& body) {
  return Component(body.inverse_moments, LargestAxis(body.inverse_moments));
}

}  // namespace

// The load is that of the last tick, so that every solver can have the contact.
void RollingRows::Add(const ScalarJob& job, const Link& link) {
  const State& state = job.state();
  const Body &a = state.bodies[link.a], &b = state.bodies[link.b];
  if (!a.resists_rolling && !b.resists_rolling) return;
  const float inverse_moment = MostInverseMoment(a) + MostInverseMoment(b);
  if (inverse_moment == 0) return;
  const float coefficient = Max(state.details[link.a].properties.rolling_resistance,
                                state.details[link.b].properties.rolling_resistance);
  for (uint32_t slot = link.item; slot != kNone; slot = state.manifolds[slot].next) {
    const Manifold& manifold = state.manifolds[slot];

    // Of two dynamic bodies, the smaller rolls on the other.
    const bool a_rolls = a.dynamic() && a.outer_radius < b.outer_radius;
    const float radius = std::fabs(Dot(a_rolls ? manifold.arm_a : manifold.arm_b, manifold.normal));
    const float limit = job.context.h * coefficient * radius * manifold.load();
    const Rolling& row =
        rows_.emplace_back(Rolling{{job, link.a},
                                   {job, link.b},
                                   slot,
                                   link.b,
                                   1 / inverse_moment,
                                   limit,
                                   Within(job.context.h * manifold.rolling_torque, limit)});
    Turn(row.a, row.b, row.impulse);
  }
}

void RollingRows::Run(const ScalarJob& job, const Pass& pass) {
  if (pass.kind == PassKind::kPrepare) {
    rows_.clear();
    if (job.state().feature_counts.rolling_resisters == 0) return;
    for (const LinkKind link_kind : {LinkKind::kDynamicContact, LinkKind::kFixedContact})
      job.ForEachLink(link_kind, [&](const Link& link) { Add(job, link); });
    return;
  }
  for (Rolling& row : rows_) {
    const Vec3 spin = row.b.velocity().angular - row.a.velocity().angular;
    const Vec3 impulse = Within(row.impulse - row.mass * spin, row.limit);
    Turn(row.a, row.b, impulse - row.impulse);
    row.impulse = impulse;
  }
}

uint64_t RollingRows::Store(const ScalarJob& job, Accepted accepted) const {
  uint64_t hash_gain = 0;
  for (const Rolling& row : rows_) {
    if (!accepted(row.slot_b)) continue;
    Manifold& manifold = job.context.state->manifolds.Edit(row.manifold);
    manifold.rolling_torque = FiniteOrZero(job.context.inverse_h * row.impulse);
    hash_gain += ReplaceHash(manifold.hash, HashManifold(manifold));
  }
  return hash_gain;
}

}  // namespace taut

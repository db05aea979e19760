#include "solver/islands/crush_limits.h"

namespace taut {
namespace {

// Is added to every speed, which leaves a slow pusher some 25 times the weight for any leverage.
constexpr float kSpareSpeed = 1;  // m/s
// Of a body's mass, behind the end that its turn moves fastest.
constexpr float kTurningShare = 0.3F;
// Contacts are soft, so no more bodies than this meet one point within a sub-step.
constexpr float kMaxBodiesAtOnce = 8;

}  // namespace

void CrushLimits::FindPushers(const State& state, const Islands& islands) {
  loads_.assign(islands.count(), {});
  for (const Link& link : islands.links()) {
    if (link.a_is_dynamic && link.b_is_dynamic) continue;
    Load& load = loads_[islands.IslandOf(link)];
    load.anchored |= link.link_kind == LinkKind::kJoint;
    if (link.link_kind == LinkKind::kJoint || state.bodies[link.a].motion != Motion::kKinematic)
      continue;
    const BodyMotion& pusher = state.motions[link.a];
    const Vec3 velocity =
        pusher.linear_velocity + Cross(pusher.angular_velocity, state.manifolds[link.item].arm_a);
    load.pusher_speed = Max(Length(velocity), load.pusher_speed);
    pushed_.push_back(link.b);
  }
}

void CrushLimits::Find(const State& state, const Islands& islands) {
  pushed_.clear();
  if (state.feature_counts.kinematic == 0) return;
  FindPushers(state, islands);
  if (pushed_.empty()) return;
  for (const uint32_t slot : islands.dynamic_bodies()) {
    Load& load = loads_[islands.IslandOf(slot)];
    if (load.pusher_speed < 0) continue;
    const Travel& next = state.proxies[slot].next;
    const float mass = 1 / state.bodies[slot].inverse_mass;
    const float speed = (Length(next.shift) + kTurningShare * next.turn) / state.tick_seconds();
    const float momentum = mass * (speed + load.pusher_speed + kSpareSpeed);
    load.weight += mass * Length(AccelerationOf(state, slot));
    load.momentum += momentum;
    load.most_momentum = Max(momentum, load.most_momentum);
  }
  const float rate = static_cast<float>(state.substep_settings.substeps) / state.tick_seconds();
  forces_.resize(state.bodies.slots());
  for (const uint32_t slot : pushed_) {
    const Load& load = loads_[islands.IslandOf(slot)];
    const float momentum = Min(load.momentum, kMaxBodiesAtOnce * load.most_momentum);
    // A joint to a fixed body may take any force to move or to break.
    forces_[slot] = load.anchored ? kInfinity : load.weight + rate * momentum;
  }
}

}  // namespace taut

#include "solver/islands/sleep.h"

#include "solver/state/activity.h"

namespace taut {
namespace {

constexpr float kSecondsStillBeforeSleep = 0.5F;
// No point of a still body moves faster. Below a size, it falls as the speed of toppling does.
constexpr float kStillSpeed = 0.04F;         // m/s
constexpr float kFullRadius = 0.1F;          // m
constexpr float kLeastAcceleration = 1e-3F;  // m/s^2

}  // namespace

// Jitter and settling change their direction or die away. A body that keeps up the acceleration
// that it had half way is only starting to move, or is turning round, so its time begins again.
void CountStillTime(const State& state, const Body& body, float pace, const Vec3& velocity_before,
                    BodyMotion& motion) {
  const float limit_squared =
      kStillSpeed * kStillSpeed * Clamp(body.outer_radius / kFullRadius, 0.1F, 1);
  if (!body.allow_sleep || !state.settings.allow_sleep || !(pace * pace < limit_squared)) {
    motion.still_seconds = 0;
    motion.steady_acceleration = {};
    return;
  }
  const float seconds = state.tick_seconds();
  const Vec3& velocity = motion.linear_velocity;
  Vec3 now = (1 / seconds) * (velocity - velocity_before) + body.linear_damping * velocity;
  // Damping only ever brings a body to rest, and a roller's is angular.
  if (const float slowing = -Dot(now, velocity); slowing > 0)
    now += Min(slowing / LengthSquared(velocity), body.angular_damping) * velocity;
  Vec3& steady = motion.steady_acceleration;
  const float half = kSecondsStillBeforeSleep / 2;
  if (motion.still_seconds < half && motion.still_seconds + seconds >= half &&
      Length(now) > kLeastAcceleration)
    steady = now;
  if (Dot(now, steady) < 0.5F * LengthSquared(steady)) steady = {};
  motion.still_seconds += seconds;
  if (motion.still_seconds >= kSecondsStillBeforeSleep && steady != Vec3{}) {
    motion.still_seconds = 0;
    steady = {};
  }
}

// An island stays awake while any of its bodies moves, a motor runs in it, or a belt or a moving
// kinematic body holds it.
void Sleeper::FindRestless(const State& state, const Islands& islands) {
  restless_.assign(islands.count(), 0);
  for (const uint32_t slot : islands.dynamic_bodies()) {
    uint8_t& restless = restless_[islands.IslandOf(slot)];
    if (restless == 0 && state.motions[slot].still_seconds < kSecondsStillBeforeSleep) restless = 1;
  }
  for (const AwakeJoint& joint : state.awake_joints) {
    if (joint.flags.powered)
      restless_[islands.IslandOf(joint.b_is_dynamic ? joint.b : joint.a)] = 1;
  }
  for (size_t i = 0; state.feature_counts.belts > 0 && i < islands.links().size(); ++i) {
    const Link& link = islands.links()[i];
    if (link.link_kind != LinkKind::kJoint &&
        (state.bodies[link.a].belt || state.bodies[link.b].belt))
      restless_[islands.IslandOf(link)] = 1;
  }
  for (const uint32_t slot : islands.kinematic_bodies()) {
    if (!Moves(state.motions[slot])) continue;
    state.pairs.ForEach(slot, [&](uint32_t pair, uint32_t other) {
      if (state.pairs[pair].manifold != kNone) restless_[islands.IslandOf(other)] = 1;
    });
    state.joints.ForEach(slot, [&](uint32_t joint, uint32_t other) {
      if (state.joints[joint].listed) restless_[islands.IslandOf(other)] = 1;
    });
  }
}

std::span<const uint32_t> Sleeper::PutToSleep(State& state, const Islands& islands) {
  sleepers_.clear();
  for (const uint32_t slot : islands.kinematic_bodies()) {
    if (!Moves(state.motions[slot])) sleepers_.push_back(slot);
  }
  if (state.settings.allow_sleep) {
    FindRestless(state, islands);
    for (const uint32_t slot : islands.dynamic_bodies()) {
      if (restless_[islands.IslandOf(slot)] == 0) sleepers_.push_back(slot);
    }
  }
  std::erase_if(sleepers_, [&](uint32_t slot) { return !state.bodies[slot].awake(); });

  for (const uint32_t slot : sleepers_) Halt(state, slot, Activity::kAsleep);
  for (const uint32_t slot : sleepers_) {
    state.pairs.ForEach(slot, [&](uint32_t pair, uint32_t other) {
      if (!state.bodies[other].awake()) state.pairs.Edit(pair).listed = false;
    });
    state.joints.ForEach(slot, [&](uint32_t joint, uint32_t other) {
      if (!state.bodies[other].awake()) state.joints.Edit(joint).listed = false;
    });
  }
  return sleepers_;
}

}  // namespace taut

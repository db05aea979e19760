#include "solver/volumes/entries.h"

#include <algorithm>
#include <variant>

#include "solver/state/activity.h"

namespace taut {
namespace {

void Launch(State& state, const LaunchPad& pad, SensorOverlap overlap) {
  const BodyMotion& source = state.motions[overlap.a];
  const Vec3 launch = Rotate(source.rotation, pad.velocity);
  BodyMotion& motion = state.motions.Edit(overlap.b);
  Vec3 velocity = source.linear_velocity + launch;
  if (pad.keep_sideways) {
    const Vec3 own = motion.linear_velocity - source.linear_velocity;
    velocity += own - (Dot(own, launch) / Max(LengthSquared(launch), 1e-20F)) * launch;
  }
  velocity = Min(0.99999F * limits::kMaxSpeed / Length(velocity), 1) * velocity;
  motion.linear_velocity = state.bodies[overlap.b].locks.FreeShift(velocity);
}

}  // namespace

void AnswerEntries(State& state, std::span<SensorOverlap> entered) {
  if (state.feature_counts.volumes == 0) return;
  std::ranges::sort(entered, {}, [&](SensorOverlap overlap) { return state.bodies[overlap.a].id; });
  for (const SensorOverlap overlap : entered) {
    if (!state.bodies[overlap.a].volume || !state.bodies[overlap.b].dynamic()) continue;
    const auto* pad = std::get_if<LaunchPad>(&state.details[overlap.a].properties.volume);
    if (pad != nullptr) Launch(state, *pad, overlap);
    WakeBody(state, overlap.b);
  }
  for (const AwakeBody& body : state.awake_bodies) {
    if (!state.bodies[body.slot].volume || !Moves(state.motions[body.slot])) continue;
    state.sensor_overlaps.ForEach(body.slot,
                                  [&](uint32_t, uint32_t other) { WakeBody(state, other); });
  }
}

}  // namespace taut

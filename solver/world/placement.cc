#include "solver/world/placement.h"

#include "solver/collision/bounds.h"
#include "solver/math/float_environment.h"
#include "solver/world/parts.h"

namespace taut {

std::vector<PlacedConstraint> PlacedConstraints(const World& world) {
  const StandardFloatEnvironment environment;
  const State& state = WorldAccess::PartsOf(world).state;
  std::vector<PlacedConstraint> placed;
  for (const ConstraintId id : world.ConstraintIds()) {
    const Joint& joint = state.joints[state.joint_slots.Find(id)];
    if (!joint.enabled) continue;
    const auto place = [&](uint32_t body, const Vec3& anchor, const Quat& frame) {
      const Quat& rotation = state.motions[body].rotation;
      return Frame{state.CenterOf(joint, body) + Rotate(rotation, anchor), rotation * frame};
    };
    placed.push_back({id, state.bodies[joint.a].id, state.bodies[joint.b].id,
                      place(joint.a, joint.anchor_a, joint.frame_a),
                      place(joint.b, joint.anchor_b, joint.frame_b)});
  }
  return placed;
}

std::vector<PlacedBody> PlacedBodies(const World& world) {
  const StandardFloatEnvironment environment;
  const State& state = WorldAccess::PartsOf(world).state;
  std::vector<PlacedBody> placed;
  for (const BodyId id : world.BodyIds()) {
    const uint32_t slot = state.body_slots.Find(id);
    const Body& body = state.bodies[slot];
    if (body.geometry == nullptr) continue;
    const Aabb bounds = LocalBounds(body, state.motions[slot]);
    placed.push_back(
        {id, body.motion, body.activity, state.motions[slot].center, bounds.min, bounds.max});
  }
  return placed;
}

}  // namespace taut

#include "taut/embed/placement.h"

#include "solver/broad_phase/bounds.h"
#include "solver/joints/joint_plan.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"
#include "taut/errors.h"

namespace taut {

std::vector<PlacedConstraint> PlacedConstraints(const World& world) {
  const StandardFloatEnvironment environment;
  const State& state = WorldAccess::ImplOf(world).state;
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
  const State& state = WorldAccess::ImplOf(world).state;
  std::vector<PlacedBody> placed;
  for (const BodyId id : world.BodyIds()) {
    const uint32_t slot = state.body_slots.Find(id);
    const Body& body = state.bodies[slot];
    if (body.geometry == nullptr) continue;
    const Aabb bounds = LocalBounds(body, state.motions[slot]);
    placed.push_back({id, body.motion, body.activity, state.motions[slot].center, bounds.min,
                      bounds.max,
                      body.vehicle || body.belt || body.one_way || body.thrusts || body.volume});
  }
  return placed;
}

std::vector<PlacedWheel> PlacedWheels(const World& world, BodyId id) {
  const State& state = WorldAccess::ImplOf(world).state;
  const uint32_t slot = state.vehicle_slots.Find(id);
  if (slot == kNone) return {};
  const Vehicle& vehicle = state.vehicles[slot];
  std::vector<PlacedWheel> wheels;
  wheels.reserve(vehicle.state.wheels.size());
  for (size_t i = 0; i < vehicle.state.wheels.size(); ++i)
    wheels.push_back({vehicle.state.wheels[i], vehicle.model->wheels[i].radius});
  return wheels;
}

const Aabb& BodyShapeBounds(const World& world, BodyId id) {
  const State& state = WorldAccess::ImplOf(world).state;
  return state.bodies[state.body_slots.Find(id)].geometry->bounds;
}

const Aabb& ShapeBounds(const Shape& shape) { return shape.geometry().bounds; }

absl::StatusOr<LocalFrames> WorldFramesOf(const ConstraintDef& def, const Position& child_center) {
  TAUT_ASSIGN_OR_RETURN(plan, PlanJoint(def));
  return FramesAt(plan.placement, child_center);
}

}  // namespace taut

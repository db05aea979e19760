// Everything that a world's future depends on. Whatever is not here is scratch space, which a tick
// fills before it reads.
#ifndef TAUT_SOLVER_STATE_STATE_H_
#define TAUT_SOLVER_STATE_STATE_H_

#include <array>
#include <cstdint>
#include <map>
#include <memory>

#include "solver/core/bounds_tree.h"
#include "solver/core/graph.h"
#include "solver/core/id_map.h"
#include "solver/geometry/compound.h"
#include "solver/geometry/derived_shapes.h"
#include "solver/state/body_records.h"
#include "solver/state/character_records.h"
#include "solver/state/contact_records.h"
#include "solver/state/event_records.h"
#include "solver/state/group_records.h"
#include "solver/state/joint_records.h"
#include "solver/state/rig_level.h"
#include "solver/state/substep_settings.h"
#include "solver/state/vehicle_records.h"
#include "taut/limits.h"
#include "taut/shape.h"
#include "taut/step.h"

namespace taut {

using ShapeMap = std::map<ShapeId, std::shared_ptr<const Shape>>;

// How many bodies use each feature. A tick skips the stages that none needs.
struct FeatureCounts {
  void Add(const Body& body, int change) {
    if (body.presence == Presence::kSensor) sensors += change;
    if (body.motion == Motion::kKinematic) kinematic += change;
    if (body.listens) contact_listeners += change;
    if (body.reports_sleep) sleep_listeners += change;
    if (body.continuous) continuous += change;
    if (body.locks.any()) locked += change;
    if (body.belt) belts += change;
    if (body.resists_rolling) rolling_resisters += change;
    if (body.thrusts) thrusters += change;
    if (body.volume) volumes += change;
    if (!body.brittle) return;
    brittle += change;
    if (const Compound* compound = body.geometry->compound.get())
      pieces += change * (std::ssize(compound->children) - 1);
  }
  bool operator==(const FeatureCounts&) const = default;

  uint32_t sensors = 0, kinematic = 0;
  uint32_t contact_listeners = 0, sleep_listeners = 0;
  uint32_t continuous = 0;
  uint32_t locked = 0;
  uint32_t belts = 0, rolling_resisters = 0, thrusters = 0, volumes = 0, brittle = 0;
  int64_t pieces = 0;  // the bodies that hits could add
};

// The part of the state that is small enough to copy whole.
struct StateHeader {
  WorldSettings settings;
  SubstepSettings substep_settings = SubstepSettingsOf(settings);   // follows from the settings
  std::shared_ptr<ShapeMap> shapes = std::make_shared<ShapeMap>();  // copied before it is changed
  FeatureCounts feature_counts;
  uint64_t tick = 0;
  uint64_t hash_sum = 0;  // of every object's hash, wrapping
  uint32_t next_shape_id = kFirstAssignedId, next_body_id = kFirstAssignedId;
  uint32_t next_constraint_id = kFirstAssignedId, next_group_id = kFirstAssignedId;
  uint32_t bodies_with_levels = 0;  // whose RigLevel is not the default
  uint32_t couplings = 0;           // joints with that flag
  uint32_t fresh_sleepers = 0;      // bodies created asleep since the last tick
  bool awake_lists_stale = false;   // they may name what is gone or asleep
};

struct State : StateHeader {
  float tick_seconds() const { return substep_settings.tick_seconds; }
  BoundsTree& tree(BroadPhaseLayer broad_phase_layer) {
    return trees[static_cast<int>(broad_phase_layer)];
  }
  const BoundsTree& tree(BroadPhaseLayer broad_phase_layer) const {
    return trees[static_cast<int>(broad_phase_layer)];
  }

  const Position& CenterOf(const Joint& joint, uint32_t body) const {
    return body == kWorldSlot ? joint.world_anchor : motions[body].center;
  }

  // Passes every tracked array to `visit`: saving, restoring and undoing know no others.
  void Visit(auto&& visit) {
    const auto arrays = [&](auto&... each) { (visit(each), ...); };
    const auto containers = [&](auto&... each) { (each.Visit(visit), ...); };
    arrays(motions, proxies, details, body_groups, rig_levels, joint_defs, joint_loads, group_work,
           awake_bodies, awake_pairs, awake_joints, vacated, removed_bodies, events);
    containers(bodies, characters, character_slots, vehicles, vehicle_slots, pairs, manifolds,
               ignored_pairs, joints, atoms, groups, body_slots, joint_slots, group_slots,
               shape_users, contact_pairs, sensor_overlaps, disturbed, displaced, events_due,
               unreported, unreported_joints);
    for (BoundsTree& tree : trees) tree.Visit(visit);
  }

  // By body slot.
  Pool<Body> bodies;
  TrackedArray<BodyMotion> motions;
  TrackedArray<Proxy> proxies;
  TrackedArray<BodyDetails> details;
  TrackedArray<uint32_t> body_groups;  // slots; apart, since grading reads one for every contact
  TrackedArray<RigLevel> rig_levels;

  std::array<BoundsTree, kBroadPhaseLayers> trees;
  Graph<Pair> pairs;
  Pool<Manifold> manifolds;
  Graph<IgnoredPair> ignored_pairs;
  Graph<ContactPair> contact_pairs;
  Graph<SensorOverlap> sensor_overlaps;

  Graph<Joint> joints;
  TrackedArray<ConstraintDef> joint_defs;  // by joint slot
  TrackedArray<JointLoad> joint_loads;     // likewise
  Pool<Atom> atoms;

  Pool<Character> characters;
  IdMap character_slots;  // by the id of the body

  Pool<Vehicle> vehicles;
  IdMap vehicle_slots;  // likewise

  Pool<Group> groups;
  TrackedArray<GroupWork> group_work;  // by group slot
  IdMap body_slots, joint_slots, group_slots;
  IdMap shape_users;  // how many bodies have the shape

  // What a tick works on, sorted by id: the order of solving follows from these alone.
  TrackedArray<AwakeBody> awake_bodies;
  TrackedArray<AwakePair> awake_pairs;
  TrackedArray<AwakeJoint> awake_joints;

  // Bodies that the next tick must look at. A slot here may have been freed since.
  SlotSet disturbed;                 // wake what they touch
  SlotSet displaced;                 // find their pairs afresh
  SlotSet events_due;                // see whether an edit began or ended anything
  TrackedArray<VacatedBox> vacated;  // by bodies too new to have pairs; wake what sleeps there

  // For the next report.
  SlotSet unreported, unreported_joints;
  TrackedArray<BodyId> removed_bodies;
  TrackedArray<Event> events;

  mutable DerivedShapes derived_shapes;  // only spares work, so it is not saved
};

// Of a body that has one. A character may be crouching in another.
inline const std::shared_ptr<const Shape>& ShapeOf(const State& state, uint32_t slot) {
  const BodyDetails& details = state.details[slot];
  return details.derived_shape ? details.derived_shape : state.shapes->at(details.properties.shape);
}

inline const Vehicle& VehicleOf(const State& state, uint32_t slot) {
  return state.vehicles[state.vehicle_slots.Find(state.bodies[slot].id)];
}

// What gravity and its applied force do to a body's centre.
inline Vec3 AccelerationOf(const State& state, uint32_t slot) {
  const Body& body = state.bodies[slot];
  return body.locks.FreeShift(body.gravity_scale * state.settings.gravity +
                              body.inverse_mass * state.motions[slot].force);
}

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_STATE_H_

#ifndef TAUT_SERVER_SIMULATION_PREFABS_COMPILED_PREFAB_H_
#define TAUT_SERVER_SIMULATION_PREFABS_COMPILED_PREFAB_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "taut/fields.h"
#include "taut/world.h"

namespace taut::simulation {

// As in v1::Spawn.
struct SpawnDef {
  uint32_t prefab = 0;
  uint32_t id_base = 0;
  Position position;
  Quat rotation;
  Vec3 linear_velocity, angular_velocity;
  std::optional<uint64_t> tag;

  static constexpr void ListFields(auto& field) {
    using T = SpawnDef;
    field("prefab", &T::prefab);
    field("id_base", &T::id_base);
    field("position", &T::position);
    field("rotation", &T::rotation);
    field("linear_velocity", &T::linear_velocity);
    field("angular_velocity", &T::angular_velocity);
    field("tag", &T::tag);
  }
};

// Clears the anchors and axes, which a constraint with local frames must leave out.
void ClearPlacement(JointDef& joint);

// The objects of a prefab, ready to be made anywhere: skeletons are optimised already, and every
// constraint has local frames. Each list ascends by id.
struct CompiledPrefab {
  static constexpr size_t kMaxObjects = 1 << 18;

  // Of a world that holds the prefab's scene and has never ticked. Objects whose ids it assigned
  // are numbered on from the greatest id of their kind.
  static absl::StatusOr<CompiledPrefab> Compile(const World& world);

  // Adds the objects to a world that has the shapes, with consecutive ids from `first_shape`. After
  // an error, which names a field of the spawn, the caller undoes what it added.
  absl::Status Instantiate(const SpawnDef& spawn, ShapeId first_shape, World& world) const;

  size_t objects() const {
    return shapes + groups.size() + bodies.size() + constraints.size() + ignored_pairs.size();
  }

  uint32_t shapes = 0;  // how many; bodies name them by index in order of id, from 1
  std::vector<GroupDef> groups;
  std::vector<BodyDef> bodies;  // a `no_collide_group` is the id of the first body that has it
  std::vector<Vec3> centers_of_mass;  // of each of those, in its own frame
  std::vector<ConstraintDef> constraints;
  std::vector<std::pair<BodyId, BodyId>> ignored_pairs;
  uint32_t id_span = 0;  // the greatest id of a group, a body or a constraint
  uint64_t hash = 0;

  static constexpr void ListFields(auto& field) {
    using T = CompiledPrefab;
    field("shape_count", &T::shapes);
    field("groups", &T::groups, {.max_items = kMaxObjects});
    field("bodies", &T::bodies, {.max_items = kMaxObjects});
    field("centers_of_mass", &T::centers_of_mass, {.max_items = kMaxObjects});
    field("constraints", &T::constraints, {.max_items = kMaxObjects});
    field("ignored_pairs", &T::ignored_pairs, {.max_items = kMaxObjects});
    field("id_span", &T::id_span, {.derived = true});
    field("hash", &T::hash);
  }
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_PREFABS_COMPILED_PREFAB_H_

#ifndef TAUT_WORLD_H_
#define TAUT_WORLD_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "taut/authoring.h"
#include "taut/body.h"
#include "taut/constraint.h"
#include "taut/fields.h"
#include "taut/group.h"
#include "taut/query.h"
#include "taut/raised_rig.h"
#include "taut/shape.h"
#include "taut/simd.h"
#include "taut/step.h"
#include "taut/types.h"

namespace taut {

struct SavedWorld;

struct WorldCounts {
  size_t shapes = 0, bodies = 0, constraints = 0, groups = 0;
};

// The ids that a world assigns next; 0 once all of a kind are used.
struct NextIds {
  uint32_t shape = kFirstAssignedId, body = kFirstAssignedId;
  uint32_t constraint = kFirstAssignedId, group = kFirstAssignedId;
  bool operator==(const NextIds&) const = default;

  static constexpr void ListFields(auto& field) {
    using T = NextIds;
    field("shape", &T::shape);
    field("body", &T::body);
    field("constraint", &T::constraint);
    field("group", &T::group);
  }
};

// Between a save and a world. Each list ascends.
struct Differences {
  std::vector<BodyId> bodies;                     // in one alone, or not the same in both
  std::vector<ConstraintId> removed_constraints;  // in the save alone
  std::vector<GroupId> removed_groups;            // likewise
};

// A deterministic state machine: the same calls give the same bits, on any machine.
//
// One thread at a time may use a world. A call that fails changes nothing. An unknown id gives
// NOT_FOUND, a taken one ALREADY_EXISTS, and a count past taut/limits.h RESOURCE_EXHAUSTED.
class World {
 public:
  // `simd` defaults to the best level that the CPU has.
  static absl::StatusOr<World> Create(const WorldSettings& settings = {},
                                      std::optional<SimdLevel> simd = std::nullopt);
  World(World&&) noexcept;
  World& operator=(World&&) noexcept;
  ~World();

  // Advances one tick, on the threads of the caller's oneTBB arena. Overwrites `changes`, if given.
  void Step(Changes* changes = nullptr);
  // Reports the edits that no Step or Flush has reported yet. It has no effect on the simulation.
  void Flush(Changes& changes);

  // Runs `edits`, and undoes them all if it returns an error. The cost follows the edits, not the
  // world. It must not step, flush, save, restore or begin another transaction.
  absl::Status Transact(absl::FunctionRef<absl::Status()> edits);

  // The whole state, in memory. Saves share what did not change between them, and any world of
  // this process can restore one.
  std::shared_ptr<const SavedWorld> Save();
  void Restore(const SavedWorld& saved);

  uint64_t tick() const;
  // Covers settings, definitions, poses, velocities, impulses and sleep. Current after every edit.
  uint64_t hash() const;
  SimdLevel simd() const;
  WorldCounts counts() const;
  const StepStats& stats() const;
  // Those of the latest tick, by `body`. Like the stats, they are not saved.
  const std::vector<RaisedRig>& raised_rigs() const;
  // For the `seconds` of GroupState and StepStats alone. Any thread of the arena may call it.
  using Clock = double (*)();
  void SetClock(Clock seconds_now);

  const WorldSettings& settings() const;
  absl::Status SetSettings(const WorldSettings& settings);

  absl::StatusOr<ShapeId> CreateShape(ShapeId id, std::shared_ptr<const Shape> shape);
  // Gives every body that uses `id` the new shape.
  absl::Status UpdateShape(ShapeId id, std::shared_ptr<const Shape> shape);
  absl::Status DeleteShape(ShapeId id);  // FAILED_PRECONDITION while a body uses it
  absl::StatusOr<std::shared_ptr<const Shape>> GetShape(ShapeId id) const;

  absl::StatusOr<GroupId> CreateGroup(const GroupDef& def);
  absl::Status UpdateGroup(const GroupDef& def);
  absl::Status DeleteGroup(GroupId id);  // FAILED_PRECONDITION while it has members
  absl::StatusOr<GroupDef> GetGroup(GroupId id) const;
  absl::StatusOr<GroupState> GetGroupState(GroupId id) const;
  std::vector<GroupState> ReportedGroupStates() const;  // of all with `report`, by id
  // Closes the group's joints now, and wakes the bodies that it moves. Errors name "id" or
  // "projection", which must not be kNone.
  absl::Status Project(GroupId id, Projection projection);

  absl::StatusOr<BodyId> CreateBody(const BodyDef& def);
  absl::Status UpdateBody(BodyId id, const BodyProperties& properties);
  absl::Status DeleteBody(BodyId id);  // and its constraints and ignored pairs
  absl::StatusOr<BodyInfo> GetBody(BodyId id) const;
  std::vector<BodyState> BodyStates() const;                          // of every body, by id
  absl::StatusOr<std::vector<Contact>> GetContacts(BodyId id) const;  // by `other`

  // Answers the queries on the threads of the caller's arena, and overwrites `answers`. It sees
  // every edit so far.
  void Ask(std::span<const Query> queries, Answers& answers) const;

  // These update the bodies of a skeleton, and keep their poses and velocities.
  absl::Status OptimizeInertia(const InertiaOptimization& options);
  absl::Status OptimizeMass(const MassOptimization& options);

  // These wake the body. Errors name the parameter.
  absl::Status Teleport(BodyId id, const Position& position, const Quat& rotation);
  absl::Status SetVelocity(BodyId id, const Vec3& linear_velocity, const Vec3& angular_velocity);
  absl::Status Wake(BodyId id);
  // For dynamic bodies. Errors name "force", "torque", "impulse", "angular_impulse" or "point".
  absl::Status ApplyForce(BodyId id, const Load& load);  // throughout the next tick
  absl::Status ApplyImpulse(BodyId id, const Load& load);
  // Moves a kinematic body there over the next tick, pushing what is in its way, and holds it there
  // until the next target, teleport or velocity.
  absl::Status SetKinematicTarget(BodyId id, const Position& position, const Quat& rotation);
  // Teleports many bodies, such as hitboxes. Errors name "ids[i]", "positions[i]" or
  // "rotations[i]".
  absl::Status SetPoses(std::span<const BodyId> ids, std::span<const Position> positions,
                        std::span<const Quat> rotations);
  absl::Status ApplyRadialImpulse(const RadialImpulse& blast);

  // FAILED_PRECONDITION unless the body is a character. An impulse knocks one back.
  absl::Status SetCharacterInput(BodyId id, const CharacterInput& input);
  absl::StatusOr<CharacterState> GetCharacterState(BodyId id) const;
  std::vector<CharacterState> CharacterStates() const;  // of all, by id

  // FAILED_PRECONDITION unless the body is a vehicle.
  absl::Status SetVehicleInput(BodyId id, const VehicleInput& input);
  absl::StatusOr<VehicleState> GetVehicleState(BodyId id) const;
  std::vector<VehicleState> VehicleStates() const;  // of all, by id

  // Makes a dynamic body of each of these children of its compound, or of all if none is named.
  // FAILED_PRECONDITION unless the body has a `fracture`.
  absl::Status ShedChildren(BodyId id, std::span<const uint32_t> children);

  // Changes heights for this body alone, whose shape must be a height field. It wakes only what is
  // near the patch, and the result is in its `patched_heights`.
  absl::Status PatchHeights(BodyId id, const HeightPatch& patch);

  // Errors name "body_a" or "body_b".
  absl::Status SetPairIgnored(BodyId body_a, BodyId body_b, bool ignored);
  std::vector<std::pair<BodyId, BodyId>> IgnoredPairs() const;  // lower id first, in order

  absl::StatusOr<ConstraintId> CreateConstraint(const ConstraintDef& def);
  // The bodies, the kind and the frames cannot change. Any other change wakes the bodies.
  absl::Status UpdateConstraint(const ConstraintDef& def);
  // Each constraint has one servo, which takes the next one, three or four of `targets`, and as
  // many of `velocities`, but three for a rotation. With no velocities, all are 0.
  absl::Status SetServoTargets(std::span<const ConstraintId> ids, std::span<const float> targets,
                               std::span<const float> velocities);
  absl::Status DeleteConstraint(ConstraintId id);
  absl::StatusOr<ConstraintDef> GetConstraint(ConstraintId id) const;
  absl::StatusOr<ConstraintState> GetConstraintState(ConstraintId id) const;
  std::vector<ConstraintState> ReportedConstraintStates() const;  // of all with `report`, by id

  // Deletes every constraint, body, group and shape. The settings and the tick stay.
  void Clear();

  // In ascending order.
  std::vector<ShapeId> ShapeIds() const;
  std::vector<GroupId> GroupIds() const;
  std::vector<BodyId> BodyIds() const;
  std::vector<ConstraintId> ConstraintIds() const;

  // Internal: these four, NextIds and Differences may change in any release.
  //
  // The cost follows what the world no longer shares with the save.
  Differences Compare(const SavedWorld& saved);
  NextIds next_ids() const;
  // Assigns no lower id from now on. Each is at least kFirstAssignedId, or 0.
  void SkipIds(const NextIds& next);
  // The value of hash(), computed from every object as a check.
  uint64_t RecomputeHash() const;

 private:
  friend struct WorldAccess;
  struct Impl;
  explicit World(std::unique_ptr<Impl> parts);

  std::unique_ptr<Impl> impl_;
};

}  // namespace taut

#endif  // TAUT_WORLD_H_

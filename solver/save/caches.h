// The part of the state that a WorldRecord leaves out, by id in place of slot.
//
// What follows from the rest is not here: trees, hashes, atoms' laws, and the lists of what is
// awake. A change to these records or their order needs a new kSimulationVersion.
#ifndef TAUT_SOLVER_SAVE_CACHES_H_
#define TAUT_SOLVER_SAVE_CACHES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "solver/state/state.h"
#include "taut/embed/record.h"
#include "taut/fields.h"

namespace taut {

struct GroupCache {
  uint64_t key() const { return id; }

  GroupId id = 0;
  std::optional<GroupState> figures;  // if the latest tick solved it

  static constexpr void ListFields(auto& field) {
    using T = GroupCache;
    field("id", &T::id);
    field("figures", &T::figures);
  }
};

struct BodyCache {
  uint64_t key() const { return id; }

  BodyId id = 0;
  Position center;  // of mass; the way back from the origin would round
  float still_seconds = 0;
  Vec3 steady_acceleration, held_spin;
  uint8_t substep_factor = 1, substep_hold = 0;
  std::optional<RigLevel> rig_level;  // unless it is the default
  BroadPhaseLayer broad_phase_layer = BroadPhaseLayer::kNowhere;
  Proxy proxy;  // with its bounds only if it has a layer
  bool displaced = false, events_due = false;
  std::optional<uint32_t> earlier_sleepers;  // if it is fresh
};

struct CharacterCache {
  uint64_t key() const { return id; }

  BodyId id = 0;
  CharacterDynamics dynamics;

  static constexpr void ListFields(auto& field) {
    field("id", &CharacterCache::id);
    field("dynamics", &CharacterCache::dynamics, {.flattened = true});
  }
};

struct JointCache {
  uint64_t key() const { return id; }

  ConstraintId id = 0;
  Vec3 anchor_a, anchor_b;
  float mending_rate = 0;
  bool listed = false;
  Vec3 force, torque;
  std::vector<Vec3> atom_forces;

  static constexpr void ListFields(auto& field) {
    using T = JointCache;
    field("id", &T::id);
    field("anchor_a", &T::anchor_a);
    field("anchor_b", &T::anchor_b);
    field("mending_rate", &T::mending_rate);
    field("listed", &T::listed);
    field("force", &T::force);
    field("torque", &T::torque);
    field("atom_forces", &T::atom_forces);
  }
};

struct PairCache {
  uint64_t key() const { return PairKey(a, b); }

  BodyId a = 0, b = 0;
  std::optional<float> slack;  // if it is listed
  CollideCache hints;
  std::vector<Manifold> manifolds;
};

struct ArrivalCache {
  uint64_t key() const { return PairKey(a, b); }

  BodyId a = 0, b = 0;  // the lower id first
  EventContact contact;
};

struct EditCache {
  uint32_t fresh_sleepers = 0;
  std::vector<VacatedBox> vacated;

  static constexpr void ListFields(auto& field) {
    field("fresh_sleepers", &EditCache::fresh_sleepers);
    field("vacated", &EditCache::vacated);
  }
};

// Each list ascends by key.
struct Caches {
  std::vector<GroupCache> groups;
  std::vector<BodyCache> bodies;
  std::vector<CharacterCache> characters;
  std::vector<JointCache> joints;
  std::vector<PairCache> pairs;
  std::vector<ArrivalCache> arrivals;
  EditCache edits;

  static constexpr void ListFields(auto& field) {
    using T = Caches;
    field("groups", &T::groups, {.item = "group"});
    field("bodies", &T::bodies, {.item = "body"});
    field("characters", &T::characters, {.item = "character"});
    field("joints", &T::joints, {.item = "constraint"});
    field("pairs", &T::pairs, {.item = "pair"});
    field("arrivals", &T::arrivals, {.item = "impact"});
    field("edits", &T::edits, {.item = "world"});
  }
};

// A joint's frames about its bodies' origins.
LocalFrames FramesOf(const State& state, const Joint& joint);

// Refuses what is cut short, too long or not finite.
absl::StatusOr<Caches> ParseCaches(absl::string_view bytes);
// Into a state that has just been given the objects of `record`. It refuses what a tick could not
// safely take, and appends to the awake lists.
absl::Status InstallCaches(const Caches& caches, const WorldRecord& record, State& state);
// Adds objects to a world, with their caches if there are any, and marks no other body for the next
// tick. It appends to the awake lists.
absl::Status InstallObjects(const WorldRecord& record, const Caches* caches, World& world);

}  // namespace taut

#endif  // TAUT_SOLVER_SAVE_CACHES_H_

#ifndef TAUT_SERVER_SIMULATION_PREFABS_PREFABS_H_
#define TAUT_SERVER_SIMULATION_PREFABS_PREFABS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "server/simulation/prefabs/compiled_prefab.h"
#include "server/simulation/prefabs/undo_map.h"
#include "taut/world.h"

namespace taut::simulation {

// A world's prefabs and their instances: the part of its state that the solver does not hold. A
// copy costs a few pointers, and restores it when assigned back.
//
// An instance's members follow from its id and its prefab, so only those that were deleted are
// recorded. Its constraints need no record, since each goes with a body of the instance.
class Prefabs {
 public:
  static constexpr size_t kMaxPrefabs = 1 << 12;
  static constexpr size_t kMaxInstances = 1 << 16;
  static constexpr size_t kMaxObjectsEach = CompiledPrefab::kMaxObjects;
  static constexpr size_t kMaxObjects = 1 << 20;  // in all prefabs

  struct Prefab {
    std::shared_ptr<const CompiledPrefab> compiled;
    ShapeId first_shape = 0;  // of its consecutive ids
    uint32_t instances = 0;
  };

  // These edit `world` too. After an error, which names a field of the command, the caller undoes
  // both. `model` is a world that holds the prefab's scene.
  absl::Status Create(uint32_t id, const World& model, World& world);
  absl::Status Delete(uint32_t id, World& world);
  absl::Status Spawn(const SpawnDef& spawn, World& world);
  absl::Status DeleteInstance(uint32_t id, World& world);

  // These restore what a save holds, and check all of it. `world` has the shapes and the members
  // already. RestorePrefab computes `id_span`.
  absl::Status RestorePrefab(uint32_t id, CompiledPrefab compiled, ShapeId first_shape,
                             const World& world);
  absl::Status RestoreInstance(uint32_t id, uint32_t prefab,
                               std::span<const BodyId> departed_bodies,
                               std::span<const GroupId> departed_groups, const World& world);

  // For the commands that delete from the world itself.
  absl::Status CheckShapeIsFree(ShapeId id) const;
  void BodyDeleted(BodyId id);
  void GroupDeleted(GroupId id);
  void Clear();

  // Commits or undoes the edits since the previous call.
  void EndTransaction(bool commit);

  const std::map<uint32_t, Prefab>& prefabs() const { return prefabs_.entries(); }
  // The id of each one's prefab.
  const std::map<uint32_t, uint32_t>& instances() const { return instances_.entries(); }
  // Null if there is no such prefab or instance.
  const CompiledPrefab* FindPrefab(uint32_t id) const;
  const CompiledPrefab* FindPrefabOfInstance(uint32_t id) const;
  // The members that an instance still has, in order.
  std::vector<BodyId> BodiesOf(uint32_t instance) const;
  std::vector<GroupId> GroupsOf(uint32_t instance) const;
  // 0 if there are no prefabs.
  uint64_t hash() const { return totals_.hash; }
  // For assertions: no transaction is open, and the running totals are those of the contents.
  bool IsConsistent() const;

 private:
  enum class Kind : uint8_t { kPrefab, kInstance, kBody, kGroup };
  using Member = std::pair<Kind, uint32_t>;
  struct Totals {
    uint64_t hash = 0;  // a wrapping sum, as the world's is
    size_t objects = 0;
  };

  absl::Status CheckNewPrefab(uint32_t id) const;
  absl::Status CheckNewInstance(uint32_t id_base, uint32_t prefab) const;
  absl::Status CheckRange(uint32_t id_base, uint32_t id_span) const;
  absl::Status AddPrefab(uint32_t id, CompiledPrefab compiled, ShapeId first_shape);
  void AddInstance(uint32_t id_base, uint32_t prefab);
  void CountInstances(uint32_t prefab, int change);
  template <typename Def>
  void Depart(Kind kind, uint32_t id, std::vector<Def> CompiledPrefab::*defs);
  template <typename Def>
  std::vector<uint32_t> Members(Kind kind, uint32_t instance,
                                std::vector<Def> CompiledPrefab::*defs) const;

  UndoMap<uint32_t, Prefab> prefabs_;
  UndoMap<uint32_t, uint32_t> instances_;
  UndoMap<Member, uint32_t> departed_;  // and the instance that each left
  Totals totals_, committed_totals_;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_PREFABS_PREFABS_H_

#include "server/simulation/prefabs.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/simulation/errors.h"
#include "solver/math/hash.h"

namespace taut::simulation {
namespace {

using Code = absl::StatusCode;

uint64_t HashOf(auto kind, auto... values) {
  return Hasher(0x70726566).Add(kind, values...).value();
}

absl::Status Unknown(absl::string_view field, absl::string_view kind, uint32_t id) {
  return Refuse(field, absl::StrCat("there is no ", kind, " ", id), Code::kNotFound);
}

}  // namespace

absl::Status Prefabs::Create(uint32_t id, const World& model, World& world) {
  if (id == 0 || id >= kFirstAssignedId) {
    return Refuse("id", absl::StrCat("must be from 1 to ", kFirstAssignedId - 1, ", but is ", id));
  }
  if (prefabs_.Find(id) != nullptr) {
    return Refuse("id", absl::StrCat("prefab ", id, " already exists"), Code::kAlreadyExists);
  }
  TAUT_TRY(CheckCount("id", prefabs().size() + 1, kMaxPrefabs, "prefabs"));
  absl::StatusOr<Blueprint> blueprint = Blueprint::Of(model);
  TAUT_TRY(Within("scene", blueprint.status()));
  if (blueprint->bodies.empty()) return Refuse("scene.bodies", "a prefab needs at least one");
  if (blueprint->id_span >= kFirstAssignedId - 1) {
    return Refuse("scene", absl::StrCat("its ids reach ", blueprint->id_span,
                                        ", which leaves no room for an id_base"));
  }
  totals_.objects += blueprint->objects();
  TAUT_TRY(CheckCount("scene", totals_.objects, kMaxObjects, "objects in all prefabs"));

  Prefab prefab{std::make_shared<const Blueprint>(*std::move(blueprint))};
  for (const ShapeId shape : model.ShapeIds()) {
    const absl::StatusOr<ShapeId> made = world.CreateShape(0, *model.GetShape(shape));
    if (!made.ok()) return Refuse("scene.shapes", made.status().message(), made.status().code());
    if (prefab.first_shape == 0) prefab.first_shape = *made;
  }
  totals_.hash += HashOf(Kind::kPrefab, id, prefab.blueprint->hash, prefab.first_shape);
  prefabs_.Put(id, std::move(prefab));
  return absl::OkStatus();
}

absl::Status Prefabs::Delete(uint32_t id, World& world) {
  const Prefab* prefab = prefabs_.Find(id);
  if (prefab == nullptr) return Unknown("id", "prefab", id);
  if (prefab->instances > 0) {
    return Refuse("id", absl::StrCat("prefab ", id, " still has ", prefab->instances, " instances"),
                  Code::kFailedPrecondition);
  }
  for (size_t i = 0; i < prefab->blueprint->shapes; ++i) {
    world.DeleteShape(prefab->first_shape + i).IgnoreError();  // one that a body uses stays
  }
  totals_.objects -= prefab->blueprint->objects();
  totals_.hash -= HashOf(Kind::kPrefab, id, prefab->blueprint->hash, prefab->first_shape);
  prefabs_.Put(id, std::nullopt);
  return absl::OkStatus();
}

// Ranges that never overlap let a member's id name its instance.
absl::Status Prefabs::CheckRange(uint32_t id_base, uint32_t id_span) const {
  const uint32_t greatest = kFirstAssignedId - 1 - id_span;
  if (id_base == 0 || id_base > greatest) {
    return Refuse("id_base", absl::StrCat("must be from 1 to ", greatest, ", but is ", id_base));
  }
  const auto after = instances().lower_bound(id_base + id_span);
  if (after == instances().begin()) return absl::OkStatus();
  const uint32_t other = std::prev(after)->first;
  const uint32_t other_end = other + BlueprintOfInstance(other)->id_span;
  if (other_end <= id_base) return absl::OkStatus();
  return Refuse(
      "id_base",
      absl::StrCat("needs the ids from ", id_base + 1, " to ", id_base + id_span, ", but instance ",
                   other, " has those from ", other + 1, " to ", other_end),
      Code::kAlreadyExists);
}

void Prefabs::CountInstances(uint32_t prefab, int change) {
  Prefab counted = *prefabs_.Find(prefab);
  counted.instances += change;
  prefabs_.Put(prefab, std::move(counted));
}

absl::Status Prefabs::Spawn(const SpawnDef& spawn, World& world) {
  const Prefab* prefab = prefabs_.Find(spawn.prefab);
  if (prefab == nullptr) return Unknown("prefab", "prefab", spawn.prefab);
  TAUT_TRY(CheckRange(spawn.id_base, prefab->blueprint->id_span));
  TAUT_TRY(CheckCount("id_base", instances().size() + 1, kMaxInstances, "instances"));
  TAUT_TRY(prefab->blueprint->Build(spawn, prefab->first_shape, world));
  CountInstances(spawn.prefab, 1);
  totals_.hash += HashOf(Kind::kInstance, spawn.id_base, spawn.prefab);
  instances_.Put(spawn.id_base, spawn.prefab);
  return absl::OkStatus();
}

absl::Status Prefabs::DeleteInstance(uint32_t id, World& world) {
  const Blueprint* blueprint = BlueprintOfInstance(id);
  if (blueprint == nullptr) return Unknown("id", "instance", id);
  for (const BodyId body : BodiesOf(id)) TAUT_TRY(world.DeleteBody(body));
  // A group that has gained other members stays for them.
  for (const GroupId group : GroupsOf(id)) world.DeleteGroup(group).IgnoreError();

  for (const Kind kind : {Kind::kBody, Kind::kGroup}) {
    while (true) {
      const auto next = departed_.entries().upper_bound({kind, id});
      if (next == departed_.entries().end() || next->first.first != kind || next->second != id)
        break;
      totals_.hash -= HashOf(kind, next->first.second);
      departed_.Put(next->first, std::nullopt);
    }
  }
  const uint32_t prefab = *instances_.Find(id);
  CountInstances(prefab, -1);
  totals_.hash -= HashOf(Kind::kInstance, id, prefab);
  instances_.Put(id, std::nullopt);
  return absl::OkStatus();
}

absl::Status Prefabs::CheckShapeIsFree(ShapeId id) const {
  if (id < kFirstAssignedId) return absl::OkStatus();
  for (const auto& [prefab_id, prefab] : prefabs()) {
    if (id < prefab.first_shape || id - prefab.first_shape >= prefab.blueprint->shapes) continue;
    return Refuse("id", absl::StrCat("shape ", id, " belongs to prefab ", prefab_id),
                  Code::kFailedPrecondition);
  }
  return absl::OkStatus();
}

template <typename Def>
void Prefabs::Depart(Kind kind, uint32_t id, std::vector<Def> Blueprint::*defs) {
  const auto after = instances().lower_bound(id);
  if (after == instances().begin()) return;
  const uint32_t instance = std::prev(after)->first;
  const bool was_member =
      std::ranges::binary_search(BlueprintOfInstance(instance)->*defs, id - instance, {}, &Def::id);
  if (!was_member || departed_.Find({kind, id}) != nullptr) return;
  totals_.hash += HashOf(kind, id);
  departed_.Put({kind, id}, instance);
}

void Prefabs::BodyDeleted(BodyId id) { Depart(Kind::kBody, id, &Blueprint::bodies); }
void Prefabs::GroupDeleted(GroupId id) { Depart(Kind::kGroup, id, &Blueprint::groups); }

void Prefabs::Clear() {
  prefabs_.Clear();
  instances_.Clear();
  departed_.Clear();
  totals_ = {};
}

void Prefabs::Settle(bool keep) {
  prefabs_.Settle(keep);
  instances_.Settle(keep);
  departed_.Settle(keep);
  if (!keep) totals_ = settled_totals_;
  settled_totals_ = totals_;
}

const Blueprint* Prefabs::BlueprintOfPrefab(uint32_t id) const {
  const Prefab* prefab = prefabs_.Find(id);
  return prefab == nullptr ? nullptr : prefab->blueprint.get();
}

const Blueprint* Prefabs::BlueprintOfInstance(uint32_t id) const {
  const uint32_t* prefab = instances_.Find(id);
  return prefab == nullptr ? nullptr : BlueprintOfPrefab(*prefab);
}

template <typename Def>
std::vector<uint32_t> Prefabs::Members(Kind kind, uint32_t instance,
                                       std::vector<Def> Blueprint::*defs) const {
  std::vector<uint32_t> ids;
  const Blueprint* blueprint = BlueprintOfInstance(instance);
  if (blueprint == nullptr) return ids;
  for (const Def& def : blueprint->*defs) {
    if (departed_.Find({kind, instance + def.id}) == nullptr) ids.push_back(instance + def.id);
  }
  return ids;
}

std::vector<BodyId> Prefabs::BodiesOf(uint32_t instance) const {
  return Members(Kind::kBody, instance, &Blueprint::bodies);
}

std::vector<GroupId> Prefabs::GroupsOf(uint32_t instance) const {
  return Members(Kind::kGroup, instance, &Blueprint::groups);
}

}  // namespace taut::simulation

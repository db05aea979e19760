#include "server/simulation/prefabs/prefabs.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "taut/assert.h"
#include "taut/embed/hash.h"

namespace taut::simulation {
namespace {

using Code = absl::StatusCode;

uint64_t HashEntry(auto kind, auto... values) {
  return Hasher(0x70726566).Add(kind, values...).value();
}

absl::Status Unknown(absl::string_view field, absl::string_view kind, uint32_t id) {
  return FieldError(field, absl::StrCat("there is no ", kind, " ", id), Code::kNotFound);
}

// Checks that the ids ascend from 1, and raises `greatest` to the last.
template <typename Def>
absl::Status CheckIds(absl::string_view field, const std::vector<Def>& defs, uint32_t& greatest) {
  uint32_t last = 0;
  for (const Def& def : defs) {
    if (def.id <= std::exchange(last, def.id)) return FieldError(field, "ids must ascend from 1");
  }
  greatest = std::max(greatest, last);
  return absl::OkStatus();
}

}  // namespace

absl::Status Prefabs::CheckNewPrefab(uint32_t id) const {
  if (id == 0 || id >= kFirstAssignedId) {
    return FieldError("id",
                      absl::StrCat("must be from 1 to ", kFirstAssignedId - 1, ", but is ", id));
  }
  if (prefabs_.Find(id) != nullptr) {
    return FieldError("id", absl::StrCat("prefab ", id, " already exists"), Code::kAlreadyExists);
  }
  return CheckCount("id", prefabs().size() + 1, kMaxPrefabs, "prefabs");
}

absl::Status Prefabs::AddPrefab(uint32_t id, CompiledPrefab compiled, ShapeId first_shape) {
  if (compiled.bodies.empty()) return FieldError("scene.bodies", "a prefab needs at least one");
  if (compiled.id_span >= kFirstAssignedId - 1) {
    return FieldError("scene", absl::StrCat("its ids reach ", compiled.id_span,
                                            ", which leaves no room for an id_base"));
  }
  totals_.objects += compiled.objects();
  TAUT_RETURN_IF_ERROR(CheckCount("scene", totals_.objects, kMaxObjects, "objects in all prefabs"));
  totals_.hash += HashEntry(Kind::kPrefab, id, compiled.hash, first_shape);
  prefabs_.Put(id,
               Prefab{std::make_shared<const CompiledPrefab>(std::move(compiled)), first_shape});
  return absl::OkStatus();
}

absl::Status Prefabs::Create(uint32_t id, const World& model, World& world) {
  TAUT_RETURN_IF_ERROR(CheckNewPrefab(id));
  absl::StatusOr<CompiledPrefab> compiled = CompiledPrefab::Compile(model);
  TAUT_RETURN_IF_ERROR(Within("scene", compiled.status()));
  const ShapeId first_shape = compiled->shapes == 0 ? 0 : world.next_ids().shape;
  TAUT_RETURN_IF_ERROR(AddPrefab(id, *std::move(compiled), first_shape));
  for (const ShapeId shape : model.ShapeIds()) {
    const absl::StatusOr<ShapeId> made = world.CreateShape(0, *model.GetShape(shape));
    if (!made.ok())
      return FieldError("scene.shapes", made.status().message(), made.status().code());
  }
  return absl::OkStatus();
}

// The definitions are checked whenever they are spawned.
absl::Status Prefabs::RestorePrefab(uint32_t id, CompiledPrefab compiled, ShapeId first_shape,
                                    const World& world) {
  TAUT_RETURN_IF_ERROR(CheckNewPrefab(id));
  TAUT_RETURN_IF_ERROR(CheckCount("id", compiled.objects(), kMaxObjectsEach, "objects"));
  TAUT_RETURN_IF_ERROR(CheckIds("groups", compiled.groups, compiled.id_span));
  TAUT_RETURN_IF_ERROR(CheckIds("bodies", compiled.bodies, compiled.id_span));
  TAUT_RETURN_IF_ERROR(CheckIds("constraints", compiled.constraints, compiled.id_span));
  if (compiled.centers_of_mass.size() != compiled.bodies.size()) {
    return FieldError("centers_of_mass", "must have one item for each body");
  }
  for (ShapeId i = 0; i < compiled.shapes; ++i) {
    if (!world.GetShape(first_shape + i).ok())
      return Unknown("first_shape", "shape", first_shape + i);
  }
  return AddPrefab(id, std::move(compiled), first_shape);
}

absl::Status Prefabs::Delete(uint32_t id, World& world) {
  const Prefab* prefab = prefabs_.Find(id);
  if (prefab == nullptr) return Unknown("id", "prefab", id);
  if (prefab->instances > 0) {
    return FieldError("id",
                      absl::StrCat("prefab ", id, " still has ", prefab->instances, " instances"),
                      Code::kFailedPrecondition);
  }
  for (size_t i = 0; i < prefab->compiled->shapes; ++i) {
    world.DeleteShape(prefab->first_shape + i).IgnoreError();  // one that a body uses stays
  }
  totals_.objects -= prefab->compiled->objects();
  totals_.hash -= HashEntry(Kind::kPrefab, id, prefab->compiled->hash, prefab->first_shape);
  prefabs_.Put(id, std::nullopt);
  return absl::OkStatus();
}

// Ranges that never overlap let a member's id name its instance.
absl::Status Prefabs::CheckRange(uint32_t id_base, uint32_t id_span) const {
  const uint32_t greatest = kFirstAssignedId - 1 - id_span;
  if (id_base == 0 || id_base > greatest) {
    return FieldError("id_base",
                      absl::StrCat("must be from 1 to ", greatest, ", but is ", id_base));
  }
  const auto after = instances().lower_bound(id_base + id_span);
  if (after == instances().begin()) return absl::OkStatus();
  const uint32_t other = std::prev(after)->first;
  const uint32_t other_end = other + FindPrefabOfInstance(other)->id_span;
  if (other_end <= id_base) return absl::OkStatus();
  return FieldError(
      "id_base",
      absl::StrCat("needs the ids from ", id_base + 1, " to ", id_base + id_span, ", but instance ",
                   other, " has those from ", other + 1, " to ", other_end),
      Code::kAlreadyExists);
}

void Prefabs::CountInstances(uint32_t prefab, int change) {
  Prefab counted = *prefabs_.Find(prefab);
  TAUT_ASSERT(change > 0 || counted.instances > 0);
  counted.instances += change;
  prefabs_.Put(prefab, std::move(counted));
}

absl::Status Prefabs::CheckNewInstance(uint32_t id_base, uint32_t prefab) const {
  const CompiledPrefab* compiled = FindPrefab(prefab);
  if (compiled == nullptr) return Unknown("prefab", "prefab", prefab);
  TAUT_RETURN_IF_ERROR(CheckRange(id_base, compiled->id_span));
  return CheckCount("id_base", instances().size() + 1, kMaxInstances, "instances");
}

void Prefabs::AddInstance(uint32_t id_base, uint32_t prefab) {
  CountInstances(prefab, 1);
  totals_.hash += HashEntry(Kind::kInstance, id_base, prefab);
  instances_.Put(id_base, prefab);
}

absl::Status Prefabs::Spawn(const SpawnDef& spawn, World& world) {
  TAUT_RETURN_IF_ERROR(CheckNewInstance(spawn.id_base, spawn.prefab));
  const Prefab& prefab = *prefabs_.Find(spawn.prefab);
  TAUT_RETURN_IF_ERROR(prefab.compiled->Instantiate(spawn, prefab.first_shape, world));
  AddInstance(spawn.id_base, spawn.prefab);
  return absl::OkStatus();
}

absl::Status Prefabs::RestoreInstance(uint32_t id, uint32_t prefab,
                                      std::span<const BodyId> departed_bodies,
                                      std::span<const GroupId> departed_groups,
                                      const World& world) {
  TAUT_RETURN_IF_ERROR(CheckNewInstance(id, prefab));
  AddInstance(id, prefab);
  for (const BodyId body : departed_bodies) BodyDeleted(body);
  for (const GroupId group : departed_groups) GroupDeleted(group);
  for (const BodyId body : BodiesOf(id)) {
    if (!world.GetBody(body).ok()) return Unknown("id", "body", body);
  }
  for (const GroupId group : GroupsOf(id)) {
    if (!world.GetGroup(group).ok()) return Unknown("id", "group", group);
  }
  return absl::OkStatus();
}

absl::Status Prefabs::DeleteInstance(uint32_t id, World& world) {
  const CompiledPrefab* compiled = FindPrefabOfInstance(id);
  if (compiled == nullptr) return Unknown("id", "instance", id);
  for (const BodyId body : BodiesOf(id)) TAUT_RETURN_IF_ERROR(world.DeleteBody(body));
  // A group that has gained other members stays for them.
  for (const GroupId group : GroupsOf(id)) world.DeleteGroup(group).IgnoreError();

  for (const Kind kind : {Kind::kBody, Kind::kGroup}) {
    while (true) {
      const auto next = departed_.entries().upper_bound({kind, id});
      if (next == departed_.entries().end() || next->first.first != kind || next->second != id)
        break;
      totals_.hash -= HashEntry(kind, next->first.second);
      departed_.Put(next->first, std::nullopt);
    }
  }
  const uint32_t prefab = *instances_.Find(id);
  CountInstances(prefab, -1);
  totals_.hash -= HashEntry(Kind::kInstance, id, prefab);
  instances_.Put(id, std::nullopt);
  return absl::OkStatus();
}

absl::Status Prefabs::CheckShapeIsFree(ShapeId id) const {
  if (id < kFirstAssignedId) return absl::OkStatus();
  for (const auto& [prefab_id, prefab] : prefabs()) {
    if (id < prefab.first_shape || id - prefab.first_shape >= prefab.compiled->shapes) continue;
    return FieldError("id", absl::StrCat("shape ", id, " belongs to prefab ", prefab_id),
                      Code::kFailedPrecondition);
  }
  return absl::OkStatus();
}

template <typename Def>
void Prefabs::Depart(Kind kind, uint32_t id, std::vector<Def> CompiledPrefab::*defs) {
  const auto after = instances().lower_bound(id);
  if (after == instances().begin()) return;
  const uint32_t instance = std::prev(after)->first;
  const bool was_member = std::ranges::binary_search(FindPrefabOfInstance(instance)->*defs,
                                                     id - instance, {}, &Def::id);
  if (!was_member || departed_.Find({kind, id}) != nullptr) return;
  totals_.hash += HashEntry(kind, id);
  departed_.Put({kind, id}, instance);
}

void Prefabs::BodyDeleted(BodyId id) { Depart(Kind::kBody, id, &CompiledPrefab::bodies); }
void Prefabs::GroupDeleted(GroupId id) { Depart(Kind::kGroup, id, &CompiledPrefab::groups); }

void Prefabs::Clear() {
  prefabs_.Clear();
  instances_.Clear();
  departed_.Clear();
  totals_ = {};
}

void Prefabs::EndTransaction(bool commit) {
  prefabs_.EndTransaction(commit);
  instances_.EndTransaction(commit);
  departed_.EndTransaction(commit);
  if (!commit) totals_ = committed_totals_;
  committed_totals_ = totals_;
}

bool Prefabs::IsConsistent() const {
  if (prefabs_.has_uncommitted_edits() || instances_.has_uncommitted_edits() ||
      departed_.has_uncommitted_edits())
    return false;
  Totals totals;
  size_t counted_instances = 0;
  for (const auto& [id, prefab] : prefabs()) {
    totals.hash += HashEntry(Kind::kPrefab, id, prefab.compiled->hash, prefab.first_shape);
    totals.objects += prefab.compiled->objects();
    counted_instances += prefab.instances;
  }
  for (const auto& [id, prefab] : instances())
    totals.hash += HashEntry(Kind::kInstance, id, prefab);
  for (const auto& [member, instance] : departed_.entries())
    totals.hash += HashEntry(member.first, member.second);
  return totals.hash == totals_.hash && totals.objects == totals_.objects &&
         counted_instances == instances().size();
}

const CompiledPrefab* Prefabs::FindPrefab(uint32_t id) const {
  const Prefab* prefab = prefabs_.Find(id);
  return prefab == nullptr ? nullptr : prefab->compiled.get();
}

const CompiledPrefab* Prefabs::FindPrefabOfInstance(uint32_t id) const {
  const uint32_t* prefab = instances_.Find(id);
  return prefab == nullptr ? nullptr : FindPrefab(*prefab);
}

template <typename Def>
std::vector<uint32_t> Prefabs::Members(Kind kind, uint32_t instance,
                                       std::vector<Def> CompiledPrefab::*defs) const {
  std::vector<uint32_t> ids;
  const CompiledPrefab* compiled = FindPrefabOfInstance(instance);
  if (compiled == nullptr) return ids;
  for (const Def& def : compiled->*defs) {
    if (departed_.Find({kind, instance + def.id}) == nullptr) ids.push_back(instance + def.id);
  }
  return ids;
}

std::vector<BodyId> Prefabs::BodiesOf(uint32_t instance) const {
  return Members(Kind::kBody, instance, &CompiledPrefab::bodies);
}

std::vector<GroupId> Prefabs::GroupsOf(uint32_t instance) const {
  return Members(Kind::kGroup, instance, &CompiledPrefab::groups);
}

}  // namespace taut::simulation

#include "server/simulation/prediction/window.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "server/simulation/save/framing.h"
#include "taut/embed/hash.h"

namespace taut::prediction {
namespace {

using simulation::BufferedBatch;
using simulation::CompiledPrefab;
using simulation::Footprint;

constexpr uint64_t kTicksOfWaitingBatches = 64;

}  // namespace

Window::Window(const simulation::WorldState& start, simulation::Timeline& timeline)
    : start_(start),
      present_(timeline.state()),
      neighborhood_(start.world(), timeline.history()->ActivitiesSince(start.tick())),
      next_assigned_(start.world().next_ids().body) {
  const uint64_t now = present_.tick();
  for (uint64_t tick = start.tick(); tick < now + kTicksOfWaitingBatches; ++tick) {
    const simulation::InputBuffer::TickInputs& inputs = timeline.input_buffer().At(tick);
    const auto dropped = [&](const BufferedBatch& batch) {
      return tick <= now && timeline.history()->MayHaveDropped(batch);
    };
    uint64_t place = 0;
    for (const auto& batch : inputs.unstamped) AddBatch(*batch, ++place, dropped(*batch));
    // Only a stamp tells one batch from another.
    for (const auto& batch : inputs.stamped) {
      if (!dropped(*batch)) AddBatch(*batch, 0, false);
    }
  }
}

void Window::AddBatch(const BufferedBatch& batch, uint64_t place, bool may_be_dropped) {
  const auto parsed = std::make_shared<const v1::Batch>(batch.Parse());
  const uint64_t seed = Hasher(save::Checksum(batch.encoded, place)).Add(batch.tick).value();
  auto blast = batch.footprint.blasts().begin();
  for (int i = 0; i < parsed->commands_size(); ++i) {
    WindowCommand command{.input = {.tick = batch.tick,
                                    .command = CommandPtr(parsed, &parsed->commands(i)),
                                    .fingerprint = Hasher(seed).Add(i).value()},
                          .batch = &batch,
                          .opaque = may_be_dropped};
    if (batch.footprint.commands()[i].kind == Footprint::Kind::kBlasts) {
      command.kind = WindowCommand::Kind::kBlast;
      command.bodies = neighborhood_.Within(*blast++);
      std::erase_if(command.bodies, [&](BodyId id) { return !LinksOf(id).dynamic; });
    } else if (parsed->commands(i).has_delete_instance()) {
      AddDeletions(command);
      continue;
    } else {
      Describe(batch.footprint, i, command);
    }
    Add(std::move(command));
  }
  if (batch.next_ids) {
    WindowCommand creations{
        .kind = WindowCommand::Kind::kPoses, .input = {batch.tick}, .batch = &batch};
    AddAssignedBodies(creations);
    Add(std::move(creations));
  }
}

void Window::Add(WindowCommand command) {
  if (command.kind <= WindowCommand::Kind::kBlast && command.bodies.empty()) return;
  if (command.kind == WindowCommand::Kind::kBodies && command.bodies.size() > 1) {
    for (const BodyId id : command.bodies) LinksOf(id).commands.push_back(commands_.size());
  }
  commands_.push_back(std::move(command));
}

// A predictor cannot assign ids, since it sees only some of the creations.
void Window::AddAssignedBodies(WindowCommand& command) {
  command.opaque = true;
  // 0 comes after the greatest.
  for (; next_assigned_ - 1 < command.batch->next_ids->body - 1; ++next_assigned_)
    command.bodies.push_back(next_assigned_);
}

// A predictor does not track instances, so it deletes their bodies one by one.
void Window::AddDeletions(const WindowCommand& deletion) {
  const uint32_t instance = deletion.input.command->delete_instance().id();
  const auto spawned = new_instances_.find(instance);
  for (const BodyId id :
       spawned != new_instances_.end() ? spawned->second : start_.prefabs().BodiesOf(instance)) {
    auto command = std::make_shared<v1::Command>();
    command->mutable_delete_body()->set_id(id);
    WindowCommand each = deletion;
    each.input.command = std::move(command);
    each.input.fingerprint = Hasher(deletion.input.fingerprint).Add(id).value();
    each.bodies = {id};
    Add(std::move(each));
  }
}

void Window::Describe(const Footprint& footprint, size_t index, WindowCommand& command) {
  const v1::Command& given = *command.input.command;
  AddNames(footprint, index, command);
  switch (given.kind_case()) {
    case v1::Command::kCreateShape:
      changed_shapes_.insert(given.create_shape().id());
      return;
    case v1::Command::kUpdateShape:
      changed_shapes_.insert(given.update_shape().id());
      command.kind = WindowCommand::Kind::kShape;
      command.shapes = {given.update_shape().id()};
      return;
    case v1::Command::kCreatePrefab:
      changed_prefabs_.insert(given.create_prefab().id());
      return;
    case v1::Command::kDeleteShape:
    case v1::Command::kDeletePrefab:
      return;
    case v1::Command::kProjectGroup:
      command.groups = {given.project_group().id()};
      [[fallthrough]];
    case v1::Command::kUpdateGroup:
      command.kind = WindowCommand::Kind::kGroup;
      return;
    case v1::Command::kCreateBody:
      return DescribeBody(given.create_body(), command);
    case v1::Command::kUpdateBody:
      return DescribeBody(given.update_body().body(), command);
    case v1::Command::kCreateConstraint:
      new_constraints_[given.create_constraint().id()] = {given.create_constraint().body_a(),
                                                          given.create_constraint().body_b()};
      return;
    case v1::Command::kSpawn:
      return DescribeSpawn(given.spawn(), command);
    case v1::Command::kSetPoses:
    case v1::Command::kSetVelocities:
    case v1::Command::kApplyImpulses:
      command.kind = WindowCommand::Kind::kPoses;
      return;
    case v1::Command::kShedChildren:  // whether it succeeds depends on bodies that may be anywhere
      command.kind = WindowCommand::Kind::kEverything;
      return;
    default:
      if (footprint.commands()[index].kind == Footprint::Kind::kAnything)
        command.kind = WindowCommand::Kind::kEverything;
  }
}

void Window::AddNames(const Footprint& footprint, size_t index, WindowCommand& command) {
  const Footprint::Command& described = footprint.commands()[index];
  command.opaque |= described.kind == Footprint::Kind::kAssignsId;
  for (const Footprint::Name& name : footprint.NamesOf(described)) {
    if (name.space == IdSpace::kBody) command.bodies.push_back(name.id);
    if (name.space == IdSpace::kGroup) command.groups.push_back(name.id);
    if (name.space == IdSpace::kConstraint && !command.input.command->has_create_constraint())
      AddEnds(name.id, command);
  }
}

void Window::AddEnds(ConstraintId id, WindowCommand& command) const {
  std::pair<BodyId, BodyId> ends;
  if (const auto created = new_constraints_.find(id); created != new_constraints_.end()) {
    ends = created->second;
  } else {
    absl::StatusOr<ConstraintDef> def = start_.world().GetConstraint(id);
    if (!def.ok()) def = present_.world().GetConstraint(id);
    if (def.ok()) ends = {def->body_a, def->body_b};
  }
  for (const BodyId body : {ends.first, ends.second}) {
    if (body != 0) command.bodies.push_back(body);
  }
}

void Window::DescribeBody(const v1::Body& body, WindowCommand& command) {
  command.opaque |= body.asleep();  // what wakes it depends on the order of all creations
  for (const ShapeId shape : {body.shape(), body.character().crouch_shape()}) {
    if (shape == 0) continue;
    command.shapes.push_back(shape);
    command.opaque |= changed_shapes_.contains(shape) || !start_.world().GetShape(shape).ok();
  }
}

void Window::DescribeSpawn(const v1::Spawn& spawn, WindowCommand& command) {
  const bool is_new = changed_prefabs_.contains(spawn.prefab());
  const CompiledPrefab* prefab = (is_new ? present_ : start_).prefabs().FindPrefab(spawn.prefab());
  if (prefab == nullptr) return;
  command.prefab = spawn.prefab();
  command.opaque |= is_new || std::ranges::any_of(prefab->bodies, &BodyDef::asleep);
  for (const BodyDef& def : prefab->bodies) command.bodies.push_back(spawn.id_base() + def.id);
  for (const GroupDef& def : prefab->groups) command.groups.push_back(spawn.id_base() + def.id);
  const auto body_of = [&](BodyId id) { return id == 0 ? 0 : spawn.id_base() + id; };
  for (const ConstraintDef& def : prefab->constraints)
    new_constraints_[spawn.id_base() + def.id] = {body_of(def.body_a), body_of(def.body_b)};
  new_instances_[spawn.id_base()] = command.bodies;
}

// One that came and went within the window may have been dynamic.
Window::Links& Window::LinksOf(BodyId id) {
  const auto [entry, added] = links_.try_emplace(id);
  if (added) {
    const std::optional<Motion> then = MotionOf(start_.world(), id);
    const std::optional<Motion> now = MotionOf(present_.world(), id);
    entry->second.dynamic = then == Motion::kDynamic || now == Motion::kDynamic || (!then && !now);
  }
  return entry->second;
}

void Window::AddLinked(BodyId id, std::vector<BodyId>& bodies, std::vector<bool>& followed) {
  Links& links = LinksOf(id);
  if (!std::exchange(links.has_near, true)) links.near = neighborhood_.Near(id);
  bodies.insert(bodies.end(), links.near.begin(), links.near.end());
  for (const uint32_t index : links.commands) {
    if (followed[index]) continue;
    followed[index] = true;
    bodies.insert(bodies.end(), commands_[index].bodies.begin(), commands_[index].bodies.end());
  }
}

std::vector<BodyId> Window::WithCauses(std::vector<BodyId> bodies, size_t limit) {
  absl::flat_hash_set<BodyId> found;
  std::vector<bool> followed(commands_.size());
  while (!bodies.empty() && found.size() <= limit) {
    const BodyId id = bodies.back();
    bodies.pop_back();
    if (found.insert(id).second && LinksOf(id).dynamic) AddLinked(id, bodies, followed);
  }
  return {found.begin(), found.end()};
}

std::vector<BodyId> Window::WithEffects(std::vector<BodyId> bodies,
                                        const std::vector<BodyId>& among) {
  std::set<BodyId> found;
  std::vector<bool> followed(commands_.size());
  std::vector<BodyId> linked;
  while (!bodies.empty()) {
    const BodyId id = bodies.back();
    bodies.pop_back();
    if (!std::ranges::binary_search(among, id) || !found.insert(id).second) continue;
    linked.clear();
    AddLinked(id, linked, followed);
    for (const BodyId other : linked) {
      if (LinksOf(other).dynamic) bodies.push_back(other);
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace taut::prediction

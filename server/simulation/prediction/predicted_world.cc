#include "server/simulation/prediction/predicted_world.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/message_reader.h"
#include "server/simulation/prediction/checksums.h"
#include "server/simulation/prediction/wire.h"
#include "server/simulation/save/state_codec.h"
#include "taut/embed/fragment.h"

namespace taut::prediction {
namespace {

using Code = absl::StatusCode;

constexpr uint64_t kCheckpointSpacing =
    4;  // as the world's, so that each becomes the confirmed one
constexpr uint64_t kTicksToRepeatAForce = 32;
constexpr size_t kMaxOwnCommands = 1 << 10;
constexpr uint64_t kMaxTick = uint64_t{1} << 62;

bool IsOthersForce(const Input& input) { return !input.own && input.command->has_apply_force(); }

absl::Status CheckReady(bool ready) {
  return ready ? absl::OkStatus()
               : absl::FailedPreconditionError("the predictor has had no state yet");
}

}  // namespace

PredictedWorld::PredictedWorld() : world_(*World::Create()) {
  known_.checkpoints[0] = world_.Save();
}

absl::StatusOr<std::vector<BodyId>> PredictedWorld::Apply(const store::v1::Packet& packet) {
  Known before = known_;
  absl::StatusOr<std::vector<BodyId>> desynced = ApplyOrSpoil(packet);
  if (desynced.ok()) return desynced;
  known_ = std::move(before);
  world_is_good_ = false;
  return desynced;
}

absl::StatusOr<std::vector<BodyId>> PredictedWorld::ApplyOrSpoil(const store::v1::Packet& packet) {
  const uint64_t tick = packet.tick();
  if (tick > kMaxTick || packet.lead() > kMaxTicksAhead / 2)
    return FieldError("tick", "is too great");
  if (packet.has_epoch()) TAUT_RETURN_IF_ERROR(Restart(packet));
  TAUT_RETURN_IF_ERROR(CheckReady(ready()));
  if (tick < confirmed_tick() || tick > confirmed_tick() + kMaxTicksInAPacket)
    return FieldError("tick",
                      absl::StrCat("does not follow the confirmed one, ", confirmed_tick()));
  if (!packet.has_epoch()) TAUT_RETURN_IF_ERROR(ChangeBodies(packet));

  SetServerTick(tick + packet.lead());
  TAUT_ASSIGN_OR_RETURN(edited, ApplyEdits(packet.inputs(), confirmed_tick(), tick, known_.inputs));
  if (edited) ForgetAfter(*edited);
  SetServerTick(known_.server_tick);  // for the guesses that the new inputs give
  if (tick == confirmed_tick() && !packet.has_after() && !packet.has_checksums())
    return std::vector<BodyId>();

  ConfirmUpTo(tick);
  if (packet.has_after()) TAUT_RETURN_IF_ERROR(Within("after", Install(packet.after())));
  return packet.has_checksums() ? Verify(packet.checksums()) : std::vector<BodyId>();
}

// The player's input stays, unless the world has gone back or is another.
absl::Status PredictedWorld::Restart(const store::v1::Packet& packet) {
  Known next{.epoch = packet.epoch(), .tick = packet.tick()};
  if (known_.epoch == packet.epoch() && known_.tick <= packet.tick() + kMaxTicksAhead) {
    next.tick = std::max(known_.tick, next.tick);
    next.own.insert(known_.own.lower_bound(packet.tick()), known_.own.end());
  }
  known_ = std::move(next);
  shapes_.ClearIfFull();
  const auto settings = simulation::Decode<WorldSettings>(packet.before().state().settings());
  absl::StatusOr<World> world = settings.ok() ? World::Create(*settings) : settings.status();
  TAUT_RETURN_IF_ERROR(Within("before.state.settings", world.status()));
  world_ = *std::move(world);
  Fragment nothing = Extract(world_, {});
  nothing.record.tick = packet.tick();
  TAUT_RETURN_IF_ERROR(Replace(world_, {}, nothing).status());
  return Within("before", Install(packet.before()));
}

absl::Status PredictedWorld::ChangeBodies(const store::v1::Packet& packet) {
  if (packet.left().empty() && !packet.has_before()) return absl::OkStatus();
  TAUT_ASSIGN_OR_RETURN(left, ReadIds("left", packet.left()));
  RunTo(confirmed_tick());
  TAUT_RETURN_IF_ERROR(Within("left", Replace(world_, {left}, Extract(world_, {})).status()));
  known_.bodies = Without(known_.bodies, left);
  if (packet.has_before()) return Within("before", Install(packet.before()));
  MakeConfirmed();
  return absl::OkStatus();
}

// Into the world, which is at the confirmed tick.
absl::Status PredictedWorld::Install(const store::v1::Objects& objects) {
  TAUT_ASSIGN_OR_RETURN(bodies, ReadIds("bodies", objects.bodies()));
  known_.bodies = UnionOf(known_.bodies, bodies);
  TAUT_RETURN_IF_ERROR(CheckCount("bodies", known_.bodies.size(), kMaxHeldBodies, "bodies"));
  TAUT_ASSIGN_OR_RETURN(caches, DecodeCaches(objects.caches()));
  Fragment fragment{.caches = caches};
  WorldRecord& record = fragment.record;
  TAUT_RETURN_IF_ERROR(Within("state", save::ReadObjects(objects.state(), record)));
  const auto is_listed = [&](const BodyRecord& body) {
    return std::ranges::binary_search(bodies, body.def.id);
  };
  if (record.tick != world_.tick() || !std::ranges::all_of(record.bodies, is_listed))
    return FieldError("state", "is of another tick, or of other bodies");
  for (int i = 0; i < objects.shapes_size(); ++i) {
    absl::StatusOr<simulation::ShapePtr> shape = shapes_.Take(objects.shapes(i));
    TAUT_RETURN_IF_ERROR(Within("shapes", i, shape.status()));
    record.shapes.emplace_back(objects.shapes(i).id(), *std::move(shape));
  }
  std::ranges::sort(record.shapes, {}, [](const auto& shape) { return shape.first; });
  TAUT_RETURN_IF_ERROR(Within("state", Replace(world_, {bodies}, fragment).status()));
  for (int i = 0; i < objects.state().prefabs_size(); ++i) {
    TAUT_RETURN_IF_ERROR(Within(
        "state.prefabs", i, save::ReadPrefab(objects.state().prefabs(i), world_, known_.prefabs)));
  }
  known_.prefabs.EndTransaction(/*commit=*/true);
  MakeConfirmed();
  return absl::OkStatus();
}

// The world as it is becomes the confirmed state.
void PredictedWorld::MakeConfirmed() {
  known_.checkpoints = {{world_.tick(), world_.Save()}};
  world_is_good_ = true;
}

// Guesses begin at the server's tick, and follow from the inputs of the one before.
void PredictedWorld::SetServerTick(uint64_t tick) {
  if (std::ranges::any_of(InputsAt(known_.server_tick - 1), IsOthersForce))
    ForgetAfter(std::min(known_.server_tick, tick));
  known_.server_tick = tick;
  known_.tick = std::max(known_.tick, tick);
}

// The player's input that the server did not get in time is taken back.
void PredictedWorld::ConfirmUpTo(uint64_t tick) {
  const auto unconfirmed = known_.own.lower_bound(tick);
  for (auto own = known_.own.begin(); own != unconfirmed; ++own) {
    if (std::ranges::none_of(InputsAt(own->first), &Input::own)) ForgetAfter(own->first);
  }
  known_.own.erase(known_.own.begin(), unconfirmed);
  RunTo(tick);
  auto& checkpoints = known_.checkpoints;
  if (!checkpoints.contains(tick)) checkpoints[tick] = world_.Save();
  checkpoints.erase(checkpoints.begin(), checkpoints.find(tick));
  std::erase_if(known_.inputs, [&](const Input& input) { return input.tick < tick; });
  // Groups come with their members, so they go with them.
  const size_t groups = world_.counts().groups;
  for (const GroupId id : world_.GroupIds()) world_.DeleteGroup(id).IgnoreError();
  if (world_.counts().groups < groups) MakeConfirmed();
}

std::vector<BodyId> PredictedWorld::Verify(const store::v1::Checksums& theirs) {
  const std::vector<BodyHash> hashes = HashBodies(world_, known_.bodies);
  known_.hash = SumUp(hashes, world_.tick()).hash();
  known_.in_step = known_.hash == theirs.hash();
  return known_.in_step ? std::vector<BodyId>() : FindDiffering(hashes, world_.tick(), theirs);
}

absl::Status PredictedWorld::Step(const v1::Batch& own) {
  TAUT_RETURN_IF_ERROR(CheckReady(ready()));
  TAUT_RETURN_IF_ERROR(CheckCount("commands", own.commands_size(), kMaxOwnCommands, "commands"));
  if (known_.tick >= confirmed_tick() + kMaxTicksAhead) {
    return {Code::kOutOfRange,
            absl::StrCat("the predictor is ", kMaxTicksAhead,
                         " ticks past the confirmed one, and waits for packets")};
  }
  if (!own.commands().empty()) known_.own[known_.tick] = std::make_shared<const v1::Batch>(own);
  RunTo(++known_.tick);
  return absl::OkStatus();
}

absl::Status PredictedWorld::EditConfirmed(const v1::Batch& batch) {
  TAUT_RETURN_IF_ERROR(CheckReady(ready()));
  RunTo(confirmed_tick());
  TAUT_RETURN_IF_ERROR(Run({batch.commands().data(), static_cast<size_t>(batch.commands_size())}));
  Changes unread;
  world_.Flush(unread);
  MakeConfirmed();
  return absl::OkStatus();
}

const World& PredictedWorld::Present() {
  RunTo(known_.tick);
  return world_;
}

simulation::SavedState PredictedWorld::SavePresent() {
  RunTo(known_.tick);
  return {world_.Save(), known_.prefabs};
}

// For a change to what runs when `tick` ticks are done.
void PredictedWorld::ForgetAfter(uint64_t tick) {
  auto& checkpoints = known_.checkpoints;
  checkpoints.erase(checkpoints.upper_bound(std::max(tick, confirmed_tick())), checkpoints.end());
  if (world_.tick() > tick) world_is_good_ = false;
}

void PredictedWorld::RunTo(uint64_t tick) {
  const auto& [start, saved] = *std::prev(known_.checkpoints.upper_bound(tick));
  if (!world_is_good_ || world_.tick() > tick || world_.tick() < start) world_.Restore(*saved);
  world_is_good_ = true;
  while (world_.tick() < tick) {
    RunInputs();
    world_.Step();
    if (world_.tick() % kCheckpointSpacing == 0) known_.checkpoints[world_.tick()] = world_.Save();
  }
}

// The server's batches have succeeded there, or will be withdrawn, so each command runs by itself.
// Its copy of the player's input takes the place of the player's own.
void PredictedWorld::RunInputs() {
  const std::span<const Input> known = InputsAt(world_.tick());
  for (const Input& input : known) Run(std::array{input.command.get()}).IgnoreError();
  RunGuesses(known);
  const auto own = known_.own.find(world_.tick());
  if (own == known_.own.end() || std::ranges::any_of(known, &Input::own)) return;
  const auto& commands = own->second->commands();
  Run({commands.data(), static_cast<size_t>(commands.size())}).IgnoreError();
}

// A character's input and a motor's target hold by themselves, but a force lasts one tick.
void PredictedWorld::RunGuesses(std::span<const Input> known) {
  if (world_.tick() - known_.server_tick >= kTicksToRepeatAForce) return;
  for (const Input& last : InputsAt(known_.server_tick - 1)) {
    const auto takes_its_place = [&](const Input& input) {
      return input.command->apply_force().id() == last.command->apply_force().id();
    };
    if (IsOthersForce(last) && std::ranges::none_of(known, takes_its_place))
      Run(std::array{last.command.get()}).IgnoreError();
  }
}

// All or none. It holds only some of an instance's bodies, so it keeps no record of instances, and
// an earlier one may have left its groups.
absl::Status PredictedWorld::Run(std::span<const v1::Command* const> commands) {
  simulation::RequestScope request;
  simulation::IdList created;
  const absl::Status status = world_.Transact([&] {
    for (size_t i = 0; i < commands.size(); ++i) {
      const v1::Spawn& spawn = commands[i]->spawn();
      if (const simulation::CompiledPrefab* prefab = known_.prefabs.FindPrefab(spawn.prefab())) {
        for (const GroupDef& group : prefab->groups)
          world_.DeleteGroup(spawn.id_base() + group.id).IgnoreError();
      }
      TAUT_RETURN_IF_ERROR(
          Within("commands", i,
                 simulation::RunCommand(*commands[i], {world_, known_.prefabs, request}, created)));
    }
    return absl::OkStatus();
  });
  known_.prefabs.EndTransaction(/*commit=*/false);
  return status;
}

std::span<const Input> PredictedWorld::InputsAt(uint64_t tick) const {
  return {std::ranges::lower_bound(known_.inputs, tick, {}, &Input::tick),
          std::ranges::upper_bound(known_.inputs, tick, {}, &Input::tick)};
}

}  // namespace taut::prediction

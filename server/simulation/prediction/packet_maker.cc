#include "server/simulation/prediction/packet_maker.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/known_fields.h"
#include "server/simulation/prediction/wire.h"
#include "taut/embed/checks.h"
#include "taut/embed/hash.h"

namespace taut::prediction {
namespace {

using simulation::WorldState;

constexpr uint32_t kDefaultDelayTicks = 10;
// So that the state that a player has is still in the history when its next packet is made.
constexpr uint32_t kSpareHistoryTicks = 8;
constexpr size_t kMaxFeedback = 64, kMaxPreloaded = 256, kMaxKeptBytes = 256 << 10;
// A player's machine cannot make the world send it states more often.
constexpr uint64_t kTicksBetweenAnswers = 8;

absl::Status CheckPlayer(const v1::Player& player) {
  TAUT_RETURN_IF_ERROR(simulation::CheckKnownFields(player));
  if (!player.has_interest()) return FieldError("interest", "is required");
  TAUT_RETURN_IF_ERROR(simulation::CheckLabel("source", player.source()));
  TAUT_RETURN_IF_ERROR(CheckCount("feedback", player.feedback_size(), kMaxFeedback, "messages"));
  TAUT_RETURN_IF_ERROR(
      CheckRange("delay_ticks", player.delay_ticks(), 0, PacketMaker::kMaxDelayTicks));
  TAUT_RETURN_IF_ERROR(CheckRange("kept_packets", player.kept_packets(), 0, kMaxKeptPackets));
  TAUT_RETURN_IF_ERROR(CheckCount("shapes", player.shapes_size(), kMaxPreloaded, "ids"));
  return CheckCount("prefabs", player.prefabs_size(), kMaxPreloaded, "ids");
}

// Not the first if there is another, since that may hold bodies that no tick has seen.
uint64_t ChooseCheckpoint(const simulation::History& history, uint64_t latest) {
  const std::vector<uint64_t> ticks = history.checkpoint_ticks();
  if (ticks.size() == 1) return ticks[0];
  return history.CheckpointBefore(std::max(latest, ticks[1]));
}

uint64_t HashOfSettings(const World& world) { return Hasher(0).Add(world.settings()).value(); }

simulation::Box BoxOf(const Aabb& bounds) {
  const Vec3 center = Center(bounds), half = 0.5F * Size(bounds);
  return {{center.x, center.y, center.z}, {half.x, half.y, half.z}};
}

Aabb AabbOf(const simulation::Box& box) {
  const auto corner = [&](double side) {
    const auto along = [&](int axis) {
      return static_cast<float>(box.center[axis] + side * box.half_extents[axis]);
    };
    return Vec3{along(0), along(1), along(2)};
  };
  return {corner(-1), corner(1)};
}

// The part of a command of parallel arrays that is for some bodies. Null if its arrays do not fit
// each other, so that it will fail.
CommandPtr PartFor(const v1::Command& whole, absl::FunctionRef<bool(BodyId)> wanted,
                   Hasher& hasher) {
  auto part = std::make_shared<v1::Command>(whole);
  const auto cut = [&](auto& ids, auto... arrays) {
    const int count = ids.size();
    if (((!arrays.first->empty() && arrays.first->size() != arrays.second * count) || ...))
      return false;
    int kept = 0;
    for (int i = 0; i < count; ++i) {
      if (!wanted(ids[i])) continue;
      hasher.Add(i);
      const auto keep = [&](auto& numbers, int each) {
        for (int k = 0; k < each && !numbers.empty(); ++k)
          numbers[each * kept + k] = numbers[each * i + k];
      };
      keep(ids, 1);
      (keep(*arrays.first, arrays.second), ...);
      ++kept;
    }
    ids.Truncate(kept);
    (arrays.first->Truncate(arrays.first->empty() ? 0 : arrays.second * kept), ...);
    return true;
  };
  using std::pair;
  bool fits = false;
  if (part->has_set_poses()) {
    v1::SetPoses& c = *part->mutable_set_poses();
    fits = cut(*c.mutable_ids(), pair(c.mutable_positions(), 3), pair(c.mutable_rotations(), 4));
  } else if (part->has_set_velocities()) {
    v1::SetVelocities& c = *part->mutable_set_velocities();
    fits = cut(*c.mutable_ids(), pair(c.mutable_linear_velocities(), 3),
               pair(c.mutable_angular_velocities(), 3));
  } else {
    v1::ApplyImpulses& c = *part->mutable_apply_impulses();
    fits = cut(*c.mutable_ids(), pair(c.mutable_impulses(), 3),
               pair(c.mutable_angular_impulses(), 3), pair(c.mutable_points(), 3));
  }
  return fits ? part : nullptr;
}

}  // namespace

absl::Status PacketMaker::Open(const simulation::History& history) {
  TAUT_RETURN_IF_ERROR(CheckPlayer(player_));
  TAUT_RETURN_IF_ERROR(Within("interest", simulation::ReadInterest(player_.interest(), interest_)));
  const uint32_t delay = player_.has_delay_ticks() ? player_.delay_ticks() : kDefaultDelayTicks;
  if (history.length() < delay + kSpareHistoryTicks) {
    return FieldError("delay_ticks",
                      absl::StrCat("is ", delay, ", which needs a history_ticks of ",
                                   delay + kSpareHistoryTicks, ", but that is ", history.length()),
                      absl::StatusCode::kFailedPrecondition);
  }
  if (!player_.cursor().empty()) TAUT_RETURN_IF_ERROR(ReadCursor());
  for (int i = 0; i < player_.feedback_size(); ++i)
    feedback_status_.Update(Within("feedback", i, ReadFeedback(player_.feedback(i))));

  first_tick_ = cursor_.tick();
  checkpoint_tick_ = ChooseCheckpoint(history, now_ - std::min<uint64_t>(now_, delay));
  const bool goes_on = cursor_.has_epoch() && cursor_.epoch() == simulation_.version().epoch() &&
                       first_tick_ >= history.first_tick() && first_tick_ <= now_;
  last_tick_ = std::max(first_tick_, checkpoint_tick_);
  if (restarts_ || !goes_on || last_tick_ - first_tick_ > kMaxTicksInAPacket) RestartAtCheckpoint();
  return absl::OkStatus();
}

absl::Status PacketMaker::ReadCursor() {
  TAUT_RETURN_IF_ERROR(Unseal("cursor", player_.cursor(), kMaxCursorBytes, cursor_));
  TAUT_ASSIGN_OR_RETURN(bodies, ReadIds("cursor", cursor_.bodies()));
  if (cursor_.body_hashes_size() != cursor_.bodies_size())
    return FieldError("cursor", "must have a hash for each body");
  old_bodies_ = bodies;
  return Within("cursor", holdings_.Read(cursor_));
}

// A predictor asks again until it has its answer, so what a later packet has answered is ignored.
absl::Status PacketMaker::ReadFeedback(absl::string_view bytes) {
  store::v1::Feedback feedback;
  TAUT_RETURN_IF_ERROR(Unseal("", bytes, kMaxFeedbackBytes, feedback));
  TAUT_RETURN_IF_ERROR(CheckCount("", feedback.missing_size(), kMaxKeptPackets, "packets"));
  TAUT_ASSIGN_OR_RETURN(desynced, ReadIds("", feedback.desynced()));
  const uint32_t number = feedback.number();
  if (number != 0 && number < cursor_.restart_number()) return absl::OkStatus();
  if (feedback.restart() && MayAnswer()) {
    restarts_ = true;
    holdings_.SetContents(feedback.contents());
    cursor_.set_number(std::max(cursor_.number(), number));
    cursor_.clear_kept();
    resent_.clear();
  }
  for (const uint32_t missing : feedback.missing()) Resend(missing);
  if (!desynced.empty() && number >= cursor_.heal_number() && MayAnswer()) desynced_ = desynced;
  return absl::OkStatus();
}

void PacketMaker::Resend(uint32_t number) {
  if (restarts_ || number < cursor_.restart_number() || number > cursor_.number()) return;
  const uint32_t age = cursor_.number() - number;
  if (std::cmp_less(age, cursor_.kept_size())) {
    resent_.insert(cursor_.kept_size() - 1 - age);
  } else {
    restarts_ = MayAnswer();
  }
}

bool PacketMaker::MayAnswer() {
  if (!cursor_.has_epoch()) return true;
  if (!answers_ && cursor_.has_answer_tick() && now_ - cursor_.answer_tick() < kTicksBetweenAnswers)
    return false;
  cursor_.set_answer_tick(now_);
  return answers_ = true;
}

void PacketMaker::RestartAtCheckpoint() {
  last_tick_ = checkpoint_tick_;
  Restart();
}

void PacketMaker::Restart() {
  restarts_ = true;
  first_tick_ = last_tick_;
  holdings_.Restart();
  old_bodies_.clear();
  desynced_.clear();
  resent_.clear();
  cursor_.clear_inputs();
}

// In the present, where the player is.
std::vector<BodyId> PacketMaker::FindInterest() const {
  const World& world = simulation_.world();
  std::vector<BodyId> found = interest_.bodies;
  for (simulation::Area area : interest_.areas) {
    if (area.follow != 0) {
      const absl::StatusOr<BodyInfo> leader = world.GetBody(area.follow);
      if (!leader.ok()) continue;
      area.region->MoveBy(leader->state.position);
    }
    const Aabb box = area.region ? AabbOf(area.region->Bounds(interest_.margin))
                                 : Grown({{}, {}}, simulation::kMaxInterestLength);
    ForEachBodyWithin(world, box, [&](BodyId id, uint64_t layers, const Aabb& bounds) {
      const double margin = std::ranges::binary_search(old_bodies_, id) ? interest_.margin : 0;
      if (area.Covers(layers, BoxOf(bounds), margin)) found.push_back(id);
    });
  }
  return found;
}

// Those that enter, those that a correction has changed since they were sent, and those that the
// predictor has asked for.
std::vector<BodyId> PacketMaker::FindChanged(const World& world) const {
  std::vector<BodyId> changed = Without(bodies_, old_bodies_);
  for (size_t i = 0; i < old_bodies_.size(); ++i) {
    const BodyId id = old_bodies_[i];
    if (Holds(id) && (HashWithLinks(world, id) != cursor_.body_hashes(static_cast<int>(i)) ||
                      std::ranges::binary_search(desynced_, id)))
      changed.push_back(id);
  }
  return changed;
}

bool PacketMaker::Holds(BodyId id) const { return std::ranges::binary_search(bodies_, id); }

absl::Status PacketMaker::Begin(Window& window) {
  const WorldState& state = window.start();
  const World& world = state.world();
  if (!restarts_ && (cursor_.settings_hash() != HashOfSettings(world) || !holdings_.Fit(state))) {
    Restart();
    if (first_tick_ != state.tick()) return absl::OkStatus();
  }
  bodies_ = window.WithCauses(FindInterest(), kMaxHeldBodies);
  TAUT_RETURN_IF_ERROR(CheckCount("interest", bodies_.size(), kMaxHeldBodies, "or more bodies"));
  std::ranges::sort(bodies_);

  const Holdings earlier = holdings_;
  packet_.Clear();
  store::v1::Objects& before = *packet_.mutable_before();
  std::vector<BodyId> opaque;
  const bool runs = AddInputs(window, opaque);
  for (const ShapeId id : player_.shapes()) holdings_.SendShape(id, state, before);
  for (const uint32_t id : player_.prefabs()) holdings_.SendPrefab(id, state, before);
  holdings_.SendBodies(IslandsOf(world, FindChanged(world), bodies_), bodies_, state, restarts_,
                       before);
  const auto changes_a_shape = [&](const WindowCommand& command) {
    return command.kind == WindowCommand::Kind::kShape && command.input.tick < last_tick_ &&
           holdings_.HasShape(command.shapes[0]);
  };
  if (!runs || std::ranges::any_of(window.commands(), changes_a_shape)) {
    holdings_ = earlier;
    Restart();
    return absl::OkStatus();
  }
  WriteIds(Without(old_bodies_, bodies_), *packet_.mutable_left());
  stale_ = window.WithEffects(std::move(opaque), bodies_);
  return CheckCount("interest", inputs_.size(), kMaxHeldInputs, "commands");
}

// False if one before last_tick() may change every body.
bool PacketMaker::AddInputs(const Window& window, std::vector<BodyId>& opaque) {
  const std::vector<GroupId> groups = GroupsOf(window.start().world(), bodies_, bodies_);
  groups_ = {groups.begin(), groups.end()};
  inputs_.clear();
  for (const WindowCommand& command : window.commands()) {
    const bool confirmed = command.input.tick < last_tick_;
    switch (command.kind) {
      case WindowCommand::Kind::kShape:
        break;
      case WindowCommand::Kind::kEverything:
        if (confirmed) return false;
        break;
      case WindowCommand::Kind::kGroup:
        if (command.groups.empty() || !groups_.contains(command.groups[0])) break;
        if (command.opaque && confirmed) return false;
        AddInput(command, window.start(), opaque);
        break;
      default:
        if (std::ranges::any_of(command.bodies, [&](BodyId id) { return Holds(id); }))
          AddInput(command, window.start(), opaque);
    }
  }
  return true;
}

void PacketMaker::AddInput(const WindowCommand& command, const WorldState& state,
                           std::vector<BodyId>& opaque) {
  const auto holds = [&](BodyId id) { return Holds(id); };
  const auto has_group = [&](GroupId id) { return groups_.contains(id); };
  const bool spawns = command.prefab != 0;
  // Those that it holds are not dynamic, so only their creation concerns it.
  const bool partly =
      command.kind == WindowCommand::Kind::kBodies && !std::ranges::all_of(command.bodies, holds);
  if (partly && !spawns) return;
  if (command.opaque || partly || (!spawns && !std::ranges::all_of(command.groups, has_group))) {
    if (command.input.tick < last_tick_)
      opaque.insert(opaque.end(), command.bodies.begin(), command.bodies.end());
    return;
  }
  Input input = command.input;
  input.own = command.batch->stamped() && command.batch->source == player_.source();
  Hasher hasher(input.fingerprint + (input.own ? 1 : 0));
  if (command.kind == WindowCommand::Kind::kPoses)
    input.command = PartFor(*input.command, holds, hasher);
  if (input.command == nullptr) return;
  input.fingerprint = hasher.value();
  inputs_.push_back(std::move(input));
  groups_.insert(command.groups.begin(), command.groups.end());
  for (const ShapeId id : command.shapes) holdings_.SendShape(id, state, *packet_.mutable_before());
  holdings_.SendPrefab(command.prefab, state, *packet_.mutable_before());
}

absl::Status PacketMaker::Finish(const WorldState& state, v1::PlayerUpdate& update) {
  const World& world = state.world();
  holdings_.SendBodies(IslandsOf(world, stale_, bodies_), bodies_, state, false,
                       *packet_.mutable_after());
  *packet_.mutable_inputs() = WriteEdits(
      {cursor_.inputs().data(), static_cast<size_t>(cursor_.inputs_size())}, inputs_, last_tick_);
  if (!packet_.before().has_state()) packet_.clear_before();
  if (!packet_.after().has_state()) packet_.clear_after();
  if (packet_.inputs().ByteSizeLong() == 0) packet_.clear_inputs();

  const std::vector<BodyHash> hashes = HashBodies(world, bodies_);
  store::v1::Checksums checksums = SumUp(hashes, last_tick_);
  const uint64_t hash = checksums.hash();
  if (first_tick_ != last_tick_ || packet_.has_before() || !packet_.left().empty())
    *packet_.mutable_checksums() = std::move(checksums);

  for (const uint32_t place : resent_) update.add_packets(cursor_.kept(static_cast<int>(place)));
  if (packet_.ByteSizeLong() > 0 || cursor_.world_tick() != now_) {
    cursor_.set_number(cursor_.number() + 1);
    if (restarts_) cursor_.set_restart_number(cursor_.number());
    if (restarts_) packet_.set_epoch(simulation_.version().epoch());
    if (!desynced_.empty()) cursor_.set_heal_number(cursor_.number());
    packet_.set_number(cursor_.number());
    packet_.set_tick(last_tick_);
    packet_.set_lead(now_ - last_tick_);
    std::string sealed = Seal(packet_);
    TAUT_RETURN_IF_ERROR(
        CheckCount("interest", sealed.size(), kMaxPacketBytes, "bytes in a packet"));
    Keep(sealed);
    update.add_packets(std::move(sealed));
  }

  cursor_.set_epoch(simulation_.version().epoch());
  cursor_.set_tick(last_tick_);
  cursor_.set_world_tick(now_);
  cursor_.set_settings_hash(HashOfSettings(world));
  cursor_.clear_bodies();
  cursor_.clear_body_hashes();
  cursor_.clear_inputs();
  WriteIds(bodies_, *cursor_.mutable_bodies());
  for (const BodyHash& body : hashes) cursor_.add_body_hashes(body.hash);
  for (const Input& input : inputs_) {
    if (input.tick >= last_tick_) cursor_.add_inputs(input.fingerprint);
  }
  holdings_.Write(cursor_);
  update.set_cursor(Seal(cursor_));
  update.set_confirmed_tick(last_tick_);
  update.set_confirmed_hash(hash);
  return absl::OkStatus();
}

void PacketMaker::Skip(v1::PlayerUpdate& update) {
  cursor_.clear_epoch();
  holdings_.Write(cursor_);
  update.set_cursor(Seal(cursor_));
}

void PacketMaker::Keep(const std::string& packet) {
  cursor_.add_kept(packet);
  int first = cursor_.kept_size();
  size_t bytes = 0;
  for (uint32_t count = 0; first > 0 && count < player_.kept_packets(); ++count, --first) {
    bytes += cursor_.kept(first - 1).size();
    if (bytes > kMaxKeptBytes) break;
  }
  cursor_.mutable_kept()->DeleteSubrange(0, first);
}

}  // namespace taut::prediction

#include "server/simulation/rollback/partial_correction.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "taut/assert.h"

namespace taut::simulation {
namespace {

using Kind = Footprint::Kind;

// Moving a body between worlds costs about as much as this many of its ticks.
constexpr size_t kTicksOfOverhead = 8;
// Of passes over the commands, and of attempts. Each finds what the one before has linked.
constexpr int kMaxRounds = 16;

bool IsInAnInstance(uint32_t id, const Prefabs& prefabs) {
  const auto after = prefabs.instances().lower_bound(id);
  if (after == prefabs.instances().begin()) return false;
  const uint32_t instance = std::prev(after)->first;
  return id - instance <= prefabs.FindPrefabOfInstance(instance)->id_span;
}

}  // namespace

PartialCorrection::PartialCorrection(const Context& context, uint64_t from, uint64_t end,
                                     bool thrifty)
    : context_(context),
      from_(from),
      start_(context.history.NearestCheckpoint(from)),
      end_(end),
      thrifty_(thrifty),
      obstacle_(end - 1),
      fractures_(context.scratch) {}

bool PartialCorrection::Run() {
  activities_ = context_.history.ActivitiesSince(start_);
  activities_.resize(end_ - start_ + 1);
  uint64_t budget = 0;  // in ticks of one body
  for (const TickActivity* tick : activities_) budget += tick->solved.size() + tick->edited.size();
  if (!thrifty_) budget = std::numeric_limits<size_t>::max();
  const uint64_t cost_of_a_body = end_ - start_ + kTicksOfOverhead;
  if (budget < cost_of_a_body) return false;

  stopped_ = context_.history.RestoreStopped(start_, context_.scratch);
  if (stopped_ == nullptr || !ListBatches()) return false;
  reached_.emplace(context_.scratch.world(), *stopped_, activities_, budget / cost_of_a_body);
  if (!Seed()) return false;
  for (int round = 0; round < kMaxRounds && ChooseCommands(); ++round) {
    const uint64_t cost = cost_of_a_body * reached_->selection().bodies.size();
    if (cost > budget) return false;
    budget -= cost;
    const Outcome outcome = Attempt();
    if (outcome == Outcome::kGaveUp) return false;

    const size_t known = reached_->size();
    for (const TickActivity& activity : new_activities_) reached_->NoteAttempt(activity);
    if (outcome == Outcome::kRan && reached_->size() == known) return true;
    context_.history.RestoreStopped(start_, context_.scratch);
    reached_->Close();
    for (const size_t plan : failed_) ChooseAll(plans_[plan]);
  }
  return false;
}

bool PartialCorrection::GiveUpAt(uint64_t tick) {
  obstacle_ = std::min(obstacle_, tick);
  return false;
}

// False if one of them may change what every object depends on.
bool PartialCorrection::ListBatches() {
  size_t objects = 0, groups = 0;
  for (uint64_t tick = start_; tick <= end_; ++tick) {
    const InputBuffer::TickInputs& inputs = context_.inputs.At(tick);
    for (const std::vector<BatchPtr>* batches : {&inputs.unstamped, &inputs.stamped}) {
      if (tick == end_ && (batches == &inputs.stamped || !ends_at_present())) continue;
      for (const BatchPtr& batch : *batches) {
        if (!IsLocal(*batch, objects, groups)) return GiveUpAt(tick);
        fractures_.Note(batch->footprint);
        plans_.push_back({batch, std::vector<bool>(batch->footprint.commands().size())});
      }
    }
  }
  for (const auto& [late, replaced] : context_.late) {
    if (replaced == nullptr || late->tick >= end_) continue;
    if (!IsLocal(*replaced, objects, groups)) return GiveUpAt(late->tick);
    fractures_.Note(replaced->footprint);
    replaced_.push_back(replaced);
  }
  // Or else whether a creation succeeds could depend on those that do not run.
  return HasRoomFor(context_.scratch.world(), objects + fractures_.CountPieces(), groups);
}

// It adds to the counts at least what the batch creates.
bool PartialCorrection::IsLocal(const BufferedBatch& batch, size_t& objects, size_t& groups) const {
  for (const Footprint::Command& command : batch.footprint.commands()) {
    const std::span<const Footprint::Name> names = batch.footprint.NamesOf(command);
    if (command.kind == Kind::kAnything) return false;
    ++objects;
    if (names.empty() || names.front().space == IdSpace::kGroup) ++groups;
    if (command.kind != Kind::kSpawns) continue;
    const CompiledPrefab* prefab = context_.scratch.prefabs().FindPrefab(names[0].id);
    if (prefab == nullptr) continue;
    if (std::ranges::any_of(prefab->bodies, &BodyDef::asleep)) return false;
    objects += prefab->objects();
    groups += prefab->groups.size();
  }
  return true;
}

// False if that is too much.
bool PartialCorrection::Seed() {
  for (const BatchPtr& replaced : replaced_) {
    const Footprint& footprint = replaced->footprint;
    for (const Footprint::Command& command : footprint.commands()) AddObjectsOf(footprint, command);
    for (const Aabb& blast : footprint.blasts()) reached_->AddWithin(blast);
  }
  SeedAssignedIds();
  SeedLostBodies();
  fractures_.AddTo(*reached_);

  // A blast finds a body where an edit of its tick has put it, and no tick may have seen it there.
  std::vector<bool> has_blast(end_ - start_ + 1);
  for (const Plan& plan : plans_) {
    for (const Aabb& blast : plan.batch->footprint.blasts()) {
      reached_->AddWithin(blast);
      has_blast[plan.batch->tick - start_] = true;
    }
  }
  for (const BatchPtr& replaced : replaced_) {
    if (!replaced->footprint.blasts().empty()) has_blast[replaced->tick - start_] = true;
  }
  if (reached_->overflowed()) return false;
  for (Plan& plan : plans_) {
    SeedFrom(plan, has_blast[plan.batch->tick - start_]);
    if (reached_->overflowed()) return GiveUpAt(plan.batch->tick);
  }
  return true;
}

void PartialCorrection::SeedFrom(Plan& plan, bool tick_has_blast) {
  const BufferedBatch& batch = *plan.batch;
  if (context_.late.contains(plan.batch) || context_.history.MayHaveDropped(batch))
    return ChooseAll(plan);
  for (size_t i = 0; i < plan.chosen.size(); ++i) {
    const Footprint::Command& command = batch.footprint.commands()[i];
    if (IsAlwaysRun(batch.footprint, command) || (command.kind == Kind::kPlaces && tick_has_blast))
      Choose(plan, i);
  }
}

// A body that is set aside wakes others as an edit of it does.
void PartialCorrection::SeedLostBodies() {
  for (const Event* event : context_.history.EventsSince(start_)) {
    const bool lost =
        event->kind == EventKind::kBodyOutOfBounds || event->kind == EventKind::kBodyNotFinite;
    if (lost && reached_->HasDisabledConstraint(IdSpace::kBody, event->id))
      reached_->Add(IdSpace::kBody, event->id);
  }
}

void PartialCorrection::SeedAssignedIds() {
  const auto latest = std::find_if(plans_.rbegin(), plans_.rend(),
                                   [](const Plan& plan) { return !plan.batch->stamped(); });
  if (latest == plans_.rend()) return;
  const NextIds first = context_.scratch.world().next_ids(), end = *latest->batch->next_ids;
  for (const auto& [space, member] : {std::pair(IdSpace::kBody, &NextIds::body),
                                      std::pair(IdSpace::kConstraint, &NextIds::constraint),
                                      std::pair(IdSpace::kGroup, &NextIds::group)}) {
    // 0 comes after the greatest.
    for (uint32_t id = first.*member; id - 1 < end.*member - 1 && !reached_->overflowed(); ++id)
      reached_->Add(space, id);
  }
}

// These change the prefabs or the next ids, which the scratch world then has whole, or may wake a
// body through a disabled constraint, which is not followed from the other end.
bool PartialCorrection::IsAlwaysRun(const Footprint& footprint,
                                    const Footprint::Command& command) const {
  const std::span<const Footprint::Name> names = footprint.NamesOf(command);
  const auto has_hidden_links = [&](const Footprint::Name& name) {
    return reached_->HasDisabledConstraint(name.space, name.id);
  };
  if (std::ranges::any_of(names, has_hidden_links)) return true;
  if (command.kind == Kind::kDeletes)
    return !names.empty() && IsInAnInstance(names[0].id, context_.scratch.prefabs());
  return command.kind != Kind::kEdits && command.kind != Kind::kPlaces;
}

void PartialCorrection::AddObjectsOf(const Footprint& footprint,
                                     const Footprint::Command& command) {
  const std::span<const Footprint::Name> names = footprint.NamesOf(command);
  const Prefabs& prefabs = context_.scratch.prefabs();
  if (command.kind == Kind::kSpawns)
    return AddMembers(names[1].id, prefabs.FindPrefab(names[0].id));
  // An instance that is younger than the checkpoint is in by its spawn.
  if (command.kind == Kind::kDeletesInstance)
    return AddMembers(names[0].id, prefabs.FindPrefabOfInstance(names[0].id));
  for (const Footprint::Name& name : names)
    name.anchor ? reached_->AddAnchor(name.id) : reached_->Add(name.space, name.id);
}

void PartialCorrection::AddMembers(uint32_t instance, const CompiledPrefab* prefab) {
  if (prefab == nullptr) return;
  for (const GroupDef& def : prefab->groups) reached_->Add(IdSpace::kGroup, instance + def.id);
  for (const BodyDef& def : prefab->bodies) reached_->Add(IdSpace::kBody, instance + def.id);
  for (const ConstraintDef& def : prefab->constraints)
    reached_->Add(IdSpace::kConstraint, instance + def.id);
}

void PartialCorrection::Choose(Plan& plan, size_t command) {
  if (plan.chosen[command]) return;
  plan.chosen[command] = true;
  ++plan.count;
  AddObjectsOf(plan.batch->footprint, plan.batch->footprint.commands()[command]);
}

void PartialCorrection::ChooseAll(Plan& plan) {
  for (size_t command = 0; command < plan.chosen.size(); ++command) Choose(plan, command);
}

// Every command that names a reached object. False if that is too much.
bool PartialCorrection::ChooseCommands() {
  const auto is_reached = [&](const Footprint::Name& name) {
    return reached_->Contains(name.space, name.id);
  };
  for (int round = 0; round < kMaxRounds && !reached_->overflowed(); ++round) {
    const size_t known = reached_->size();
    for (Plan& plan : plans_) {
      const Footprint& footprint = plan.batch->footprint;
      for (size_t i = 0; i < plan.chosen.size() && !plan.is_whole(); ++i) {
        if (!plan.chosen[i] &&
            std::ranges::any_of(footprint.NamesOf(footprint.commands()[i]), is_reached))
          Choose(plan, i);
      }
    }
    if (reached_->size() == known) return true;
  }
  return false;
}

PartialCorrection::Outcome PartialCorrection::Attempt() {
  WorldState& scratch = context_.scratch;
  const Selection selection = reached_->selection();
  admission_ = context_.admission;
  present_ = context_.present;
  new_activities_.clear();
  failed_.clear();
  amendment_ = {.from = from_};
  scratch.ResumeBodies(*stopped_, selection);

  Report report;
  size_t next_plan = 0;
  for (uint64_t tick = start_; tick <= end_; ++tick) {
    History::TickRecord record;
    const Outcome outcome = RunBatches(next_plan, record);
    const bool ticks = tick < end_ && outcome == Outcome::kRan;
    ticks ? scratch.Step(report) : scratch.Flush(report);
    record.Add(scratch, report, ticks);
    new_activities_.push_back(record.activity);
    if (outcome != Outcome::kRan) return outcome;
    // It has woken much that the next attempt will have to take in.
    if (record.activity.solved.size() > 2 * selection.bodies.size()) return Outcome::kRunAgain;
    if (tick < from_) continue;
    amendment_.records.push_back(std::move(record));
    if (!ticks) continue;
    amendment_.poses.Note(scratch.world(), report);
    if (context_.history.NearestCheckpoint(tick + 1) == tick + 1)
      amendment_.patches[tick + 1] = PatchOf(selection);
  }
  if (ends_at_present()) {
    patch_of_present_ = PatchOf(selection);
  } else {
    amendment_.records.back() = {};
  }
  return Outcome::kRan;
}

// Those of the scratch world's tick, from plans_[next] on.
PartialCorrection::Outcome PartialCorrection::RunBatches(size_t& next,
                                                         History::TickRecord& record) {
  WorldState& scratch = context_.scratch;
  RequestScope request;
  bool stamped = false;  // a tick's stamped batches share the limits of one request
  for (; next < plans_.size() && plans_[next].batch->tick == scratch.tick(); ++next) {
    const Plan& plan = plans_[next];
    const BufferedBatch& batch = *plan.batch;
    if (!std::exchange(stamped, batch.stamped())) request.prefab_work = 0;
    const size_t work = request.prefab_work;
    const std::optional<absl::Status> status = RunBatch(plan, request);
    if (!status) return Outcome::kGaveUp;
    if (!status->ok() && !plan.is_whole()) {
      failed_.push_back(next);  // the rest of it must be undone too
      return Outcome::kRunAgain;
    }
    if (!status->ok())
      record.drops.push_back({batch.tick, batch.source, batch.sequence, batch.request_id, *status});
    if (batch.next_ids) scratch.SkipIds(*batch.next_ids);
    record.input_bytes +=
        batch.size() + History::kBytesPerPrefabObject * (request.prefab_work - work);
  }
  return Outcome::kRan;
}

// Empty if a limit refuses it, which only the whole world can judge.
std::optional<absl::Status> PartialCorrection::RunBatch(const Plan& plan, RequestScope& request) {
  if (plan.count == 0) return absl::OkStatus();
  v1::Batch batch = plan.batch->Parse();
  auto& commands = *batch.mutable_commands();
  int kept = 0;
  for (int i = 0; i < commands.size(); ++i) {
    if (plan.chosen[i]) commands.SwapElements(kept++, i);
  }
  commands.DeleteSubrange(kept, commands.size() - kept);
  request.uploads = plan.batch->uploads;
  IdList created;
  if (!admission_ || !context_.late.contains(plan.batch))
    return context_.scratch.Run(batch, request, created);
  Admission::Result result = admission_->Run(context_.scratch, batch, request, created, &present_);
  if (result.refused) return std::nullopt;
  return std::move(result.status);
}

PatchPtr PartialCorrection::PatchOf(const Selection& selection) const {
  const WorldState& scratch = context_.scratch;
  return std::make_shared<const Patch>(
      Patch{{selection, Extract(scratch.world(), selection)}, scratch.prefabs()});
}

}  // namespace taut::simulation

#include "solver/step/stepper.h"

#include <algorithm>
#include <utility>

#include "solver/core/scratch.h"
#include "solver/events/pair_events.h"
#include "solver/events/sleep_events.h"
#include "solver/joints/joint_edits.h"
#include "solver/volumes/entries.h"
#include "taut/assert.h"

namespace taut {
namespace {

// A hit on a flat face strikes one of its children in each round.
constexpr int kMaxFractureRounds = 8;

}  // namespace

void Stepper::Step(State& state, absl::FunctionRef<bool()> fracture) {
  ++state.tick;
  stats_ = {};
  stage_began_ = stopwatch_.Now();
  const uint32_t earlier_events = state.events.size();

  changed_.StartWithEdited(state);
  quality_.NoteEdits(state);
  WakeDisturbed(state);
  characters_.Steer(state);
  broad_phase_.UpdateBounds(state);
  broad_phase_.FindPairs(state, new_pairs_);
  characters_.Plan(state);
  EndStage(TickStage::kPairs);
  FindContacts(state);
  for (int round = 0; round < kMaxFractureRounds && fracture(); ++round) AdmitPieces(state);
  AddForces(state);
  EndStage(TickStage::kContacts);
  islands_.Find(state, wheels_.Ties(state));
  quality_.AssignQuality(state, islands_);
  EndStage(TickStage::kIslands);
  sensor_events_.BeginPaths(state);
  Solve(state);
  EndStage(TickStage::kSolve);
  changed_.AddAwake(state);
  contact_events_.Raise(state, changed_.slots());
  BreakJoints(state);
  SetAsideLost(state);
  projector_.AfterStops(state, islands_.links(), solver_.stopped());
  projector_.AfterTick(state, quality_.groups(), quality_.overloads(), stopwatch_);
  characters_.Land(state);
  AnswerEntries(state, sensor_events_.Raise(state, changed_));
  broad_phase_.ReinsertProxies(state, sleeper_.PutToSleep(state, islands_));
  RaiseSleepEvents(state, changed_.slots());
  state.events_due.Clear();
  SortEventsFrom(state, earlier_events);
  EndStage(TickStage::kFinish);

  stats_.awake_bodies = state.awake_bodies.size();
  stats_.pairs = state.awake_pairs.size();
  stats_.joints = state.awake_joints.size();
  stats_.islands = islands_.count();
  stats_.raised_rigs = raised_rigs().size();
  for (const RaisedRig& rig : raised_rigs()) stats_.raised_work += rig.work;
}

void Stepper::EndStage(TickStage stage) {
  const double began = std::exchange(stage_began_, stopwatch_.Now());
  stats_.seconds[static_cast<size_t>(stage)] = static_cast<float>(stage_began_ - began);
}

void Stepper::WakeDisturbed(State& state) {
  PruneAwakeLists(state);
  ClearScratch(new_pairs_);
  waker_.Spread(state, new_pairs_);
  ParallelFor(state.awake_bodies.size(), 2048, [&](uint32_t begin, uint32_t end) {
    for (const AwakeBody& body : std::span(state.awake_bodies.data() + begin, end - begin)) {
      if (!state.bodies[body.slot].dynamic()) SteerKinematic(state, body.slot);
    }
  });
}

void Stepper::FindContacts(State& state) {
  const ContactUpdater::Counts counts = contact_updater_.Update(state, state.awake_pairs.EditAll());
  stats_.collided = counts.collided;
  AdmitPairs(state, counts.parted);
}

// A new contact or a wheel may wake an island, whose own pairs must then be looked at in the same
// tick.
void Stepper::AdmitPairs(State& state, size_t parted) {
  wheels_.Forget();
  size_t done = 0;
  do {
    waker_.Spread(state, new_pairs_);
    const ContactUpdater::Counts counts =
        contact_updater_.Admit(state, std::span(new_pairs_).subspan(done));
    stats_.collided += counts.collided;
    parted += counts.parted;
    done = new_pairs_.size();
    wheels_.Cast(state);
  } while (!state.disturbed.members().empty());

  const auto removed = [](const AwakePair& pair) { return pair.slot == kNone; };
  std::erase_if(new_pairs_, removed);
  std::sort(new_pairs_.begin(), new_pairs_.end());
  if (parted > 0) state.awake_pairs.RemoveIf(removed);
  state.awake_pairs.Merge(new_pairs_);
  TAUT_ASSERT(state.disturbed.members().empty());
}

// What a fracture has changed goes through the stages so far, and no other body does.
void Stepper::AdmitPieces(State& state) {
  changed_.AddEdited(state);
  PruneAwakeLists(state);
  new_pairs_.clear();
  waker_.Spread(state, new_pairs_);
  broad_phase_.UpdateBounds(state, /*only_displaced=*/true);
  broad_phase_.FindPairs(state, new_pairs_);
  AdmitPairs(state, 0);
}

void Stepper::AddForces(State& state) {
  LoadVehicles(state, wheels_);
  volumes_act_ = volumes_.Apply(state);
  if (volumes_act_)
    characters_.FeelForces(state, [&](uint32_t slot) { return volumes_.ImmersionOf(slot).force; });
}

void Stepper::Solve(State& state) {
  // Only groups are timed.
  const Stopwatch stopwatch = quality_.groups().empty() ? Stopwatch{} : stopwatch_;
  solver_.Solve(state, islands_, quality_, contact_events_.OpenLog(state),
                {wheels_, volumes_act_ ? &volumes_ : nullptr}, stopwatch, stats_);
  quality_.EndTick(state);
}

void Stepper::SetAsideLost(State& state) {
  for (const LostBody& lost : solver_.lost()) SetAside(state, lost);
}

}  // namespace taut

// Lets some of a world's bodies go on alone. Stopping them all costs what the world has awake, but
// it can be saved and restored, and resuming a few then costs what they have.
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "solver/broad_phase/layers.h"
#include "solver/history/stopped_bodies.h"
#include "solver/save/subset.h"
#include "solver/state/activity.h"
#include "solver/state/object_hash.h"
#include "solver/world/world_impl.h"
#include "taut/embed/reach.h"

namespace taut {
namespace {

// The bits of StoppedBodies::marks.
constexpr uint8_t kWasAwake = 1;
constexpr std::array<std::pair<SlotSet State::*, uint8_t>, 3> kMarkedSets = {
    {{&State::disturbed, 2}, {&State::displaced, 4}, {&State::events_due, 8}}};

void SetActivity(State& state, uint32_t slot, Activity activity) {
  state.bodies.Edit(slot).activity = activity;
  if constexpr (kAssertions) RehashBody(state, slot);  // nothing else reads a stopped body's hash
}

template <typename Entry>
SavedArray Unlist(TrackedArray<Entry>& list, auto& records) {
  for (const Entry& entry : list) records.Edit(entry.slot).listed = false;
  SavedArray saved = list.Save();
  list.Resize(0);
  return saved;
}

// Puts back the entries of `saved` that have these keys.
template <typename Entry>
void Relist(const SavedArray& saved, const std::vector<Entry>& keys, TrackedArray<Entry>& list,
            auto& records) {
  TAUT_ASSERT(list.empty());
  size_t low = 0;
  for (const Entry& key : keys) {
    // The next entry is often the one.
    for (size_t high = saved.size, guess = low; low < high; guess = (low + high) / 2) {
      if (saved.At<Entry>(guess) < key) {
        low = guess + 1;
      } else {
        high = guess;
      }
    }
    if (low == saved.size || key < saved.At<Entry>(low)) continue;
    list.PushBack(saved.At<Entry>(low++));
    records.Edit(key.slot).listed = true;
  }
}

}  // namespace

bool CanIsolate(const World& world) {
  const State& state = WorldAccess::ImplOf(world).state;
  return state.fresh_sleepers == 0 &&
         std::ranges::none_of(state.displaced.members(), [&](uint32_t slot) {
           const Body& body = state.bodies[slot];
           return body.fresh || (body.broad_phase_layer == BroadPhaseLayer::kNowhere &&
                                 BroadPhaseLayerFor(body) != BroadPhaseLayer::kNowhere);
         });
}

bool HasRoomFor(const World& world, size_t objects, size_t groups) {
  const State& state = WorldAccess::ImplOf(world).state;
  return state.body_slots.size() + static_cast<size_t>(state.feature_counts.pieces) + objects <
             limits::kMaxBodies &&
         state.joint_slots.size() + objects < limits::kMaxConstraints &&
         state.ignored_pairs.count() + objects < limits::kMaxIgnoredPairs &&
         state.group_slots.size() + groups < limits::kMaxGroups;
}

std::shared_ptr<const StoppedBodies> StopBodies(World& world) {
  State& state = WorldAccess::ImplOf(world).state;
  TAUT_ASSERT(CanIsolate(world));
  PruneAwakeLists(state);
  const auto stopped = std::make_shared<StoppedBodies>();
  stopped->marks.resize(state.bodies.slots());
  const auto stop = [&](uint32_t slot) {
    if (!state.bodies[slot].awake()) return;
    stopped->marks[slot] |= kWasAwake;
    SetActivity(state, slot, Activity::kAsleep);
  };
  for (const AwakeBody& body : state.awake_bodies) stop(body.slot);
  for (const uint32_t slot : state.disturbed.members()) stop(slot);
  for (const auto& [set, mark] : kMarkedSets) {
    for (const uint32_t slot : (state.*set).members()) stopped->marks[slot] |= mark;
    (state.*set).Clear();
  }
  stopped->awake_bodies = Unlist(state.awake_bodies, state.bodies);
  stopped->awake_pairs = Unlist(state.awake_pairs, state.pairs);
  stopped->awake_joints = Unlist(state.awake_joints, state.joints);
  return stopped;
}

void ResumeBodies(World& world, const StoppedBodies& stopped, const Selection& selection) {
  State& state = WorldAccess::ImplOf(world).state;
  const Subset subset(state, selection);
  const std::vector<AwakeBody> bodies = subset.BodyKeys();
  for (const AwakeBody& body : bodies) {
    const uint8_t marks = stopped.marks[body.slot];
    if ((marks & kWasAwake) != 0) SetActivity(state, body.slot, Activity::kAwake);
    for (const auto& [set, mark] : kMarkedSets) {
      if ((marks & mark) != 0) (state.*set).Insert(body.slot);
    }
  }
  Relist(stopped.awake_bodies, bodies, state.awake_bodies, state.bodies);
  Relist(stopped.awake_pairs, subset.PairKeys(), state.awake_pairs, state.pairs);
  Relist(stopped.awake_joints, subset.JointKeys(), state.awake_joints, state.joints);
}

}  // namespace taut

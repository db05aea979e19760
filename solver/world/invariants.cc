#include "solver/world/invariants.h"

#include <algorithm>
#include <array>
#include <string>

#include "solver/broad_phase/filter.h"
#include "solver/broad_phase/layers.h"
#include "solver/state/object_hash.h"
#include "taut/assert.h"
#include "taut/errors.h"

namespace taut {
namespace {

absl::Status Holds(bool condition, absl::string_view invariant) {
  return condition ? absl::OkStatus() : absl::InternalError(invariant);
}

absl::Status CheckBodies(const State& state) {
  const uint32_t slots = state.bodies.slots();
  TAUT_RETURN_IF_ERROR(Holds(state.motions.size() == slots && state.proxies.size() == slots &&
                                 state.details.size() == slots && state.body_groups.size() == slots,
                             "every array of bodies has every slot"));
  FeatureCounts counts;
  for (uint32_t slot = 0; slot < slots; ++slot) {
    const Body& body = state.bodies[slot];
    if (body.id == 0) continue;
    TAUT_RETURN_IF_ERROR(
        Holds(state.body_slots.Find(body.id) == slot, "a body's id leads to its slot"));
    TAUT_RETURN_IF_ERROR(
        Holds(body.dynamic() == (body.inverse_mass > 0), "only dynamic bodies have a mass"));
    TAUT_RETURN_IF_ERROR(
        Holds(body.awake() == body.listed || (body.awake() && state.disturbed.Contains(slot)),
              "a body is listed, or about to be, exactly when it is awake"));
    counts.Add(body, 1);
  }
  TAUT_RETURN_IF_ERROR(
      Holds(state.body_slots.size() + 1 == state.bodies.count(), "every id has a body"));
  return Holds(counts == state.feature_counts, "the counts of features are current");
}

absl::Status CheckTrees(const State& state) {
  std::array<uint32_t, kBroadPhaseLayers> members = {};
  for (uint32_t slot = 0; slot < state.bodies.slots(); ++slot) {
    const Body& body = state.bodies[slot];
    if (body.broad_phase_layer == BroadPhaseLayer::kNowhere) {
      TAUT_RETURN_IF_ERROR(Holds(BroadPhaseLayerFor(body) == BroadPhaseLayer::kNowhere ||
                                     body.awake() || state.displaced.Contains(slot),
                                 "a body with a shape is in a tree, or about to be"));
      continue;
    }
    ++members[static_cast<size_t>(body.broad_phase_layer)];
    TAUT_RETURN_IF_ERROR(
        Holds(state.tree(body.broad_phase_layer).BoxOf(slot) == state.proxies[slot].bounds,
              "a body's tree has its bounds"));
  }
  for (size_t i = 0; i < kBroadPhaseLayers; ++i) {
    TAUT_RETURN_IF_ERROR(
        Holds(state.trees[i].size() == members[i], "a tree has only its own bodies"));
    TAUT_RETURN_IF_ERROR(Holds(state.trees[i].IsSound(), "a tree's nodes enclose their children"));
  }
  return absl::OkStatus();
}

// An island sleeps whole. A body that has just woken wakes the rest in the next tick.
bool SleepAlike(const State& state, uint32_t a, uint32_t b) {
  const auto left_behind = [&](uint32_t awake, uint32_t asleep) {
    return state.bodies[awake].dynamic() && state.bodies[awake].awake() &&
           !state.disturbed.Contains(awake) && state.bodies[asleep].dynamic() &&
           state.bodies[asleep].activity == Activity::kAsleep;
  };
  return !left_behind(a, b) && !left_behind(b, a);
}

absl::Status CheckPairs(const State& state) {
  uint32_t manifolds = 0;
  for (uint32_t slot = 0; slot < state.pairs.slots(); ++slot) {
    const Pair& pair = state.pairs[slot];
    if (pair.a == kNone) continue;
    const Body& a = state.bodies[pair.a];
    const Body& b = state.bodies[pair.b];
    TAUT_RETURN_IF_ERROR(Holds(CanPair(a, b), "a pair's bodies are solid, and in order"));
    TAUT_RETURN_IF_ERROR(
        Holds(state.pairs.Find(pair.a, pair.b) == slot, "two bodies have one pair"));
    TAUT_RETURN_IF_ERROR(Holds(BoundsAllowPair(state, pair.a, pair.b), "a pair's bounds overlap"));
    TAUT_RETURN_IF_ERROR(Holds(pair.manifold == kNone || SleepAlike(state, pair.a, pair.b),
                               "bodies that touch sleep together"));
    for (uint32_t next = pair.manifold; next != kNone; next = state.manifolds[next].next) {
      const Manifold& manifold = state.manifolds[next];
      TAUT_RETURN_IF_ERROR(
          Holds(manifold.id_a == a.id && manifold.id_b == b.id && manifold.count > 0,
                "a manifold has points, and its pair's ids"));
      ++manifolds;
    }
  }
  return Holds(manifolds == state.manifolds.count(), "every manifold has a pair");
}

absl::Status CheckJoints(const State& state) {
  uint32_t atoms = 0;
  for (uint32_t slot = 0; slot < state.joints.slots(); ++slot) {
    const Joint& joint = state.joints[slot];
    if (joint.id == 0) continue;
    TAUT_RETURN_IF_ERROR(
        Holds(state.joint_slots.Find(joint.id) == slot, "a joint's id leads to its slot"));
    TAUT_RETURN_IF_ERROR(Holds(state.bodies[joint.a].dynamic() || state.bodies[joint.b].dynamic(),
                               "a joint has a dynamic body"));
    TAUT_RETURN_IF_ERROR(Holds(!joint.enabled || SleepAlike(state, joint.a, joint.b),
                               "joined bodies sleep together"));
    Signature signature = 0;
    for (uint32_t next = joint.first_atom; next != kNone; next = state.atoms[next].next, ++atoms) {
      const Signature own = SignatureOf(state.atoms[next].kind);
      TAUT_RETURN_IF_ERROR(Holds(own > signature || joint.flags.coupling,
                                 "a joint's atoms are in the order of solving"));
      signature |= own;
    }
    TAUT_RETURN_IF_ERROR(
        Holds(signature == joint.signature, "a joint's signature is of its atoms"));
  }
  TAUT_RETURN_IF_ERROR(
      Holds(state.joint_slots.size() == state.joints.count(), "every id has a joint"));
  return Holds(atoms == state.atoms.count(), "every atom has a joint");
}

absl::Status CheckAwakeList(const State& state, const auto& list, const auto& records) {
  TAUT_RETURN_IF_ERROR(Holds(std::is_sorted(list.begin(), list.end()), "an awake list is sorted"));
  uint32_t marked = 0;
  for (uint32_t slot = 0; slot < records.slots(); ++slot) marked += records[slot].listed ? 1 : 0;
  const uint32_t live =
      std::ranges::count_if(list, [&](const auto& entry) { return records[entry.slot].listed; });
  TAUT_RETURN_IF_ERROR(Holds(live == marked, "an awake list has all that is marked as listed"));
  return Holds(live == list.size() || state.awake_lists_stale,
               "an awake list is current, or marked stale");
}

}  // namespace

absl::Status CheckInvariants(const State& state) {
  TAUT_RETURN_IF_ERROR(CheckBodies(state));
  TAUT_RETURN_IF_ERROR(CheckTrees(state));
  TAUT_RETURN_IF_ERROR(CheckPairs(state));
  TAUT_RETURN_IF_ERROR(CheckJoints(state));
  TAUT_RETURN_IF_ERROR(CheckAwakeList(state, state.awake_bodies, state.bodies));
  TAUT_RETURN_IF_ERROR(CheckAwakeList(state, state.awake_pairs, state.pairs));
  TAUT_RETURN_IF_ERROR(CheckAwakeList(state, state.awake_joints, state.joints));
  return Holds(SumOfObjectHashes(state) == state.hash_sum,
               "the running hash is the sum of the objects'");
}

void AssertInvariants(const State& state) {
  if constexpr (!kAssertions) return;
  // A large world is checked less often, so that the cost of a tick still follows what is awake.
  constexpr uint32_t kBodiesPerTick = 256;
  if (state.tick % (1 + state.bodies.slots() / kBodiesPerTick) != 0) return;
  const absl::Status status = CheckInvariants(state);
  if (!status.ok()) FailAssertion(__FILE__, __LINE__, std::string(status.message()).c_str());
}

}  // namespace taut

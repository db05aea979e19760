// Puts a fragment in the place of some of a world's objects.
#include <algorithm>
#include <array>
#include <iterator>
#include <span>
#include <tuple>
#include <utility>

#include "solver/save/load_checks.h"
#include "solver/save/subset.h"
#include "solver/state/activity.h"
#include "solver/state/object_hash.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/fragment.h"

namespace taut {
namespace {

constexpr std::array kMarks = {&State::disturbed, &State::displaced, &State::events_due};

// What Differences compares.
std::vector<std::pair<BodyId, uint64_t>> Fingerprints(const Subset& subset) {
  const State& state = subset.state();
  std::vector<std::pair<BodyId, uint64_t>> found;
  for (const uint32_t slot : subset.Bodies()) {
    const BodyId id = state.bodies[slot].id;
    const uint32_t character = state.character_slots.Find(id);
    uint64_t hash = state.motions[slot].hash;
    if (character != kNone) hash += state.characters[character].hash;
    if (state.bodies[slot].vehicle) hash += VehicleOf(state, slot).hash;
    found.emplace_back(id, hash);
  }
  return found;
}

bool HasBody(const WorldRecord& record, BodyId id) {
  return std::ranges::binary_search(record.bodies, id, {},
                                    [](const BodyRecord& body) { return body.def.id; });
}

// A fragment may not say anything about the bodies that stay, or about two of them together.
absl::Status CheckEnds(const Fragment& fragment, const State& state) {
  const WorldRecord& record = fragment.record;
  const auto is_own = [&](const auto& item) {
    if constexpr (requires { item.first; }) {
      return HasBody(record, item.first) || HasBody(record, item.second);
    } else {
      return HasBody(record, item.a) || HasBody(record, item.b);
    }
  };
  const auto stays_dynamic = [&](BodyId id) {
    const uint32_t slot = state.body_slots.Find(id);
    return slot != kNone && state.bodies[slot].dynamic();
  };
  const auto is_own_joint = [&](const ConstraintRecord& joint) {
    const ConstraintDef& def = joint.def;
    return def.enabled ? !stays_dynamic(def.body_a) && !stays_dynamic(def.body_b)
                       : HasBody(record, def.body_a) || HasBody(record, def.body_b);
  };
  const auto is_of_own_body = [&](const auto& part) { return HasBody(record, part.state.id); };
  using std::ranges::all_of;
  return Require(
      all_of(record.ignored_pairs, is_own) && all_of(record.contact_pairs, is_own) &&
          all_of(record.sensor_overlaps, is_own) && all_of(fragment.caches->pairs, is_own) &&
          all_of(fragment.caches->arrivals, is_own) && all_of(record.constraints, is_own_joint) &&
          all_of(record.characters, is_of_own_body) && all_of(record.vehicles, is_of_own_body),
      "bodies", "lacks one that something else belongs to");
}

// With its contacts gone first, deleting a body disturbs nothing. The last goes first, so that each
// gets its slot back and fewer pages change.
void RemoveBodies(std::vector<uint32_t> slots, World& world, State& state) {
  std::ranges::reverse(slots);
  for (const uint32_t slot : slots) {
    RemovePairsOf(state, slot);
    state.contact_pairs.ForEach(slot,
                                [&](uint32_t edge, uint32_t) { state.contact_pairs.Remove(edge); });
    state.sensor_overlaps.ForEach(
        slot, [&](uint32_t edge, uint32_t) { state.sensor_overlaps.Remove(edge); });
    world.DeleteBody(state.bodies[slot].id).IgnoreError();
  }
  state.vacated.Resize(0);
  state.awake_lists_stale = false;  // ListChange takes out their entries
}

// Putting in a disabled constraint or an ignored pair wakes its other body, which this undoes.
class Bystanders {
 public:
  Bystanders(const Subset& old, const Selection& selection, const WorldRecord& record) {
    const State& state = old.state();
    const auto add = [&](BodyId id) {
      const uint32_t slot = state.body_slots.Find(id);
      if (slot != kNone && !std::ranges::binary_search(selection.bodies, id))
        bodies_.push_back({slot, state.bodies[slot].activity, state.motions[slot].still_seconds});
    };
    for (const uint32_t slot : old.Edges(state.joints)) {
      if (state.joints[slot].enabled) continue;
      add(state.joint_defs[slot].body_a);
      add(state.joint_defs[slot].body_b);
    }
    for (const auto& [a, b] : record.ignored_pairs) {
      add(a);
      add(b);
    }
  }

  void Restore(State& state) const {
    if (bodies_.empty()) return;
    for (const auto& [slot, activity, still_seconds] : bodies_) {
      state.bodies.Edit(slot).activity = activity;
      state.motions.Edit(slot).still_seconds = still_seconds;
      RehashBody(state, slot);
    }
    const std::vector<uint32_t> disturbed(state.disturbed.members().begin(),
                                          state.disturbed.members().end());
    state.disturbed.Clear();
    for (const uint32_t slot : disturbed) {
      if (state.bodies[slot].awake()) state.disturbed.Insert(slot);
    }
  }

 private:
  struct Rest {
    uint32_t slot;
    Activity activity;
    float still_seconds;
  };

  std::vector<Rest> bodies_;
};

// Exchanges the selection's entries in an awake list for those that are appended meanwhile. A body
// mostly comes back with the pairs that it had, and then the rest of the list need not move.
template <typename Entry>
class ListChange {
 public:
  ListChange(TrackedArray<Entry>& list, std::vector<Entry> old_keys)
      : list_(list), size_(list.size()), old_keys_(std::move(old_keys)) {}

  void Finish() const {
    const std::span<const Entry> kept(list_.data(), size_);
    const std::span<const Entry> added(list_.data() + size_, list_.size() - size_);
    auto first = kept.end(), last = kept.begin();
    for (const std::span<const Entry> keys : {std::span<const Entry>(old_keys_), added}) {
      if (keys.empty()) continue;
      first = std::min(first, std::lower_bound(kept.begin(), kept.end(), keys.front()));
      last = std::max(last, std::upper_bound(kept.begin(), kept.end(), keys.back()));
    }
    if (last < first) return;
    std::vector<Entry> stretch;
    stretch.reserve(last - first + added.size());
    std::set_difference(first, last, old_keys_.begin(), old_keys_.end(),
                        std::back_inserter(stretch));
    const auto middle = stretch.insert(stretch.end(), added.begin(), added.end());
    std::inplace_merge(stretch.begin(), middle, stretch.end());
    const size_t begin = first - kept.begin(), end = last - kept.begin();
    list_.Resize(size_);
    list_.Splice(begin, end, stretch);
  }

 private:
  TrackedArray<Entry>& list_;
  size_t size_;
  std::vector<Entry> old_keys_;
};

absl::Status Insert(const Fragment& fragment, World& world, State& state) {
  TAUT_RETURN_IF_ERROR(InstallObjects(fragment.record, fragment.caches.get(), world));
  // A tick takes it that whatever an awake body touches is awake, and only this makes sure of it.
  const auto disturb = [&](BodyId id) {
    const uint32_t slot = state.body_slots.Find(id);
    if (slot != kNone && state.bodies[slot].awake()) state.disturbed.Insert(slot);
  };
  for (const PairCache& pair : fragment.caches->pairs) {
    disturb(pair.a);
    disturb(pair.b);
  }
  for (const ConstraintRecord& joint : fragment.record.constraints) {
    disturb(joint.def.body_a);
    disturb(joint.def.body_b);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Differences> Replace(World& world, const Selection& selection,
                                    const Fragment& fragment) {
  const StandardFloatEnvironment environment;
  State& state = WorldAccess::ImplOf(world).state;
  TAUT_ASSERT(state.unreported.members().empty() && state.events.empty());
  const Subset old(state, selection);
  const auto before = Fingerprints(old);
  Differences differences;
  for (const uint32_t slot : old.Joints())
    differences.removed_constraints.push_back(state.joints[slot].id);

  std::array<std::vector<uint32_t>, kMarks.size()> marks;  // of the bodies that stay
  for (size_t i = 0; i < kMarks.size(); ++i) {
    std::ranges::copy_if((state.*kMarks[i]).members(), std::back_inserter(marks[i]),
                         [&](uint32_t slot) {
                           const BodyId id = state.bodies[slot].id;
                           return id != 0 && !std::ranges::binary_search(selection.bodies, id);
                         });
  }
  const Bystanders bystanders(old, selection, fragment.record);
  PruneAwakeLists(state);
  const std::tuple lists(ListChange(state.awake_bodies, old.BodyKeys()),
                         ListChange(state.awake_pairs, old.PairKeys()),
                         ListChange(state.awake_joints, old.JointKeys()));
  RemoveBodies(old.Bodies(), world, state);
  for (const GroupId id : selection.groups) {
    const bool stays = std::ranges::binary_search(fragment.record.groups, id, {}, &GroupDef::id);
    if (!stays && world.DeleteGroup(id).ok()) differences.removed_groups.push_back(id);
  }
  TAUT_RETURN_IF_ERROR(CheckEnds(fragment, state));
  TAUT_RETURN_IF_ERROR(Insert(fragment, world, state));
  std::apply([](const auto&... list) { (list.Finish(), ...); }, lists);
  bystanders.Restore(state);
  for (size_t i = 0; i < kMarks.size(); ++i) {
    for (const uint32_t slot : marks[i]) (state.*kMarks[i]).Insert(slot);
  }

  std::erase_if(differences.removed_constraints,
                [&](ConstraintId id) { return state.joint_slots.Find(id) != kNone; });
  std::vector<std::pair<BodyId, uint64_t>> unmatched;
  std::ranges::set_symmetric_difference(before, Fingerprints(Subset(state, selection)),
                                        std::back_inserter(unmatched));
  for (const auto& [id, hash] : unmatched) {
    if (differences.bodies.empty() || differences.bodies.back() != id)
      differences.bodies.push_back(id);
  }
  return differences;
}

}  // namespace taut

#include <algorithm>
#include <array>
#include <utility>

#include "solver/history/paths.h"
#include "solver/history/stopped_bodies.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/reach.h"

namespace taut {

class ReachedSet::Impl {
 public:
  Impl(const World& world, const StoppedBodies& stopped, std::span<const TickActivity* const> ticks,
       size_t max_bodies)
      : state_(WorldAccess::ImplOf(world).state),
        stopped_(stopped),
        ticks_(ticks),
        max_bodies_(max_bodies),
        paths_(ticks, GetTreeQuery(world.simd())) {}

  const IdMap& members(IdSpace space) const { return members_[static_cast<size_t>(space)]; }
  bool Contains(IdSpace space, uint32_t id) const { return members(space).Find(id) != kNone; }
  bool overflowed() const { return members(IdSpace::kBody).size() > max_bodies_; }

  void Add(IdSpace space, uint32_t id) {
    if (id == 0 || Contains(space, id)) return;
    members_[static_cast<size_t>(space)].Set(id, 0);
    pending_[static_cast<size_t>(space)].push_back(id);
  }

  // An edit of a body wakes those that it has any constraint with.
  void AddConstraintsOf(BodyId id) {
    const uint32_t slot = state_.body_slots.Find(id);
    if (slot == kNone) return;
    state_.joints.ForEach(slot, [&](uint32_t joint, uint32_t) {
      Add(IdSpace::kConstraint, state_.joints[joint].id);
    });
  }

  bool HasDisabledConstraint(IdSpace space, uint32_t id) const {
    const IdMap& slots = space == IdSpace::kBody ? state_.body_slots : state_.joint_slots;
    const uint32_t slot = slots.Find(id);
    if (slot == kNone) return false;
    if (space != IdSpace::kBody)
      return space == IdSpace::kConstraint && !state_.joints[slot].enabled;
    bool found = false;
    state_.joints.ForEach(
        slot, [&](uint32_t joint, uint32_t) { found |= !state_.joints[joint].enabled; });
    return found;
  }

  void AddAnchor(BodyId id) {
    const uint32_t slot = state_.body_slots.Find(id);
    if (slot == kNone || state_.bodies[slot].dynamic()) return Add(IdSpace::kBody, id);
    if (IsActive(slot)) Add(IdSpace::kBody, id);
  }

  void AddMet(const Reach& reach) {
    paths_.ForEachMet(
        reach, state_, [&](BodyId id) { Add(IdSpace::kBody, id); },
        [&](uint32_t slot) { AddNeighbor(slot); });
  }

  // Most of a new path is within the old one, whose neighbours are in already.
  void Add(const Reach& reach) {
    bool known = false;
    paths_.ForEachReachOf(reach.id, [&](const Reach& old) { known |= Paths::Covers(old, reach); });
    if (!known) AddMet(reach);
  }

  // Groups and constraints go first. They are cheap to follow, and soon show if the set is too
  // large.
  void Close() {
    while (!overflowed()) {
      if (const GroupId group = TakePending(IdSpace::kGroup); group != 0) {
        FollowGroup(group);
      } else if (const ConstraintId joint = TakePending(IdSpace::kConstraint); joint != 0) {
        FollowConstraint(joint);
      } else if (const BodyId body = TakePending(IdSpace::kBody); body != 0) {
        FollowBody(body);
      } else {
        return;
      }
    }
  }

 private:
  // 0 if there is none.
  uint32_t TakePending(IdSpace space) {
    std::vector<uint32_t>& ids = pending_[static_cast<size_t>(space)];
    if (ids.empty()) return 0;
    const uint32_t id = ids.back();
    ids.pop_back();
    return id;
  }

  bool IsActive(uint32_t slot) {
    const Body& body = state_.bodies[slot];
    if (stopped_.WasActive(slot)) return true;
    if (body.id == 0 || idle_.Find(body.id) != kNone) return false;
    const bool active = std::ranges::any_of(ticks_, [&](const TickActivity* tick) {
      return std::ranges::binary_search(tick->solved, body.id) ||
             std::ranges::binary_search(tick->edited, body.id);
    });
    if (!active) idle_.Set(body.id, 0);
    return active;
  }

  // A contact counts in the figures of either body's group.
  void AddNeighbor(uint32_t slot) {
    const BodyId id = state_.bodies[slot].id;
    if (Contains(IdSpace::kBody, id)) return;
    if (state_.body_groups[slot] != 0 || IsActive(slot)) Add(IdSpace::kBody, id);
  }

  void FollowBody(BodyId id) {
    paths_.ForEachReachOf(id, [&](const Reach& reach) { AddMet(reach); });
    if (state_.feature_counts.brittle > 0) FollowPieces(id);
    const uint32_t slot = state_.body_slots.Find(id);
    if (slot == kNone) return;
    if (Paths::CanBeMetIn(state_.bodies[slot].broad_phase_layer)) Add(Paths::ReachAt(state_, slot));
    Add(IdSpace::kGroup, state_.groups[state_.body_groups[slot]].id);
    state_.joints.ForEach(slot, [&](uint32_t edge, uint32_t) {
      const Joint& joint = state_.joints[edge];
      if (joint.enabled || !state_.bodies[slot].dynamic()) Add(IdSpace::kConstraint, joint.id);
    });
    state_.ignored_pairs.ForEach(
        slot, [&](uint32_t, uint32_t other) { AddAnchor(state_.bodies[other].id); });
    Paths::ForEachPartner(state_, slot, [&](uint32_t other) { AddNeighbor(other); });
  }

  // A child is shed only if no body has the id of its piece, wherever that body is.
  void FollowPieces(BodyId id) {
    if (pieces_.empty()) ListPieces();
    for (const Pieces& pieces : pieces_) {
      for (uint32_t child = 0; id == pieces.whole && child < pieces.count; ++child) {
        if (pieces.IsLeft(child)) Add(IdSpace::kBody, pieces.first + child);
      }
      if (pieces.IsLeft(id - pieces.first)) Add(IdSpace::kBody, pieces.whole);
    }
  }

  void ListPieces() {
    for (uint32_t slot = 0; slot < state_.bodies.slots(); ++slot) {
      if (!state_.bodies[slot].brittle) continue;
      const BodyProperties& properties = state_.details[slot].properties;
      const auto& whole = std::get<CompoundDef>(state_.shapes->at(properties.shape)->def());
      pieces_.push_back({state_.bodies[slot].id, properties.fracture->first_piece_id,
                         whole.children.size(), properties.children});
    }
  }

  void FollowConstraint(ConstraintId id) {
    const uint32_t slot = state_.joint_slots.Find(id);
    if (slot == kNone) return;
    const Joint& joint = state_.joints[slot];
    AddAnchor(state_.bodies[joint.a].id);
    AddAnchor(state_.bodies[joint.b].id);
    Add(IdSpace::kGroup, state_.groups[joint.group].id);
  }

  // A group's figures and its events are of all its members together.
  void FollowGroup(GroupId id) {
    const uint32_t group = state_.group_slots.Find(id);
    if (group == kNone) return;
    if (group_members_.empty()) ListGroupMembers();
    for (const auto& [space, member] : group_members_[group]) Add(space, member);
  }

  void ListGroupMembers() {
    group_members_.resize(state_.groups.slots());
    for (uint32_t slot = 0; slot < state_.bodies.slots(); ++slot) {
      if (const uint32_t group = state_.body_groups[slot]; group != 0)
        group_members_[group].emplace_back(IdSpace::kBody, state_.bodies[slot].id);
    }
    for (uint32_t slot = 0; slot < state_.joints.slots(); ++slot) {
      if (const uint32_t group = state_.joints[slot].group;
          group != 0 && state_.joints[slot].enabled)
        group_members_[group].emplace_back(IdSpace::kConstraint, state_.joints[slot].id);
    }
  }

  struct Pieces {
    bool IsLeft(uint32_t child) const {
      return child < count && (left.empty() || std::ranges::binary_search(left, child));
    }

    BodyId whole, first;
    size_t count;
    std::vector<uint32_t> left;  // empty if it has all its children
  };
  using Objects = std::vector<std::pair<IdSpace, uint32_t>>;

  const State& state_;
  const StoppedBodies& stopped_;
  std::span<const TickActivity* const> ticks_;
  size_t max_bodies_;

  Paths paths_;
  IdMap idle_;                          // the bodies that were found not to be active
  std::vector<Objects> group_members_;  // by slot; empty until a group is reached
  std::vector<Pieces> pieces_;          // of each brittle body; empty until a body is reached

  static constexpr size_t kSpaces = static_cast<size_t>(IdSpace::kGroup) + 1;
  std::array<IdMap, kSpaces> members_;
  std::array<std::vector<uint32_t>, kSpaces> pending_;  // whose links have yet to be followed
};

ReachedSet::ReachedSet(const World& world, const StoppedBodies& stopped,
                       std::span<const TickActivity* const> ticks, size_t max_bodies) {
  const StandardFloatEnvironment environment;
  impl_ = std::make_unique<Impl>(world, stopped, ticks, max_bodies);
}

ReachedSet::~ReachedSet() = default;

void ReachedSet::Add(IdSpace space, uint32_t id) {
  impl_->Add(space, id);
  if (space == IdSpace::kBody) impl_->AddConstraintsOf(id);
  impl_->Close();
}

void ReachedSet::AddAnchor(BodyId id) {
  impl_->AddAnchor(id);
  impl_->Close();
}

void ReachedSet::AddWithin(const Aabb& box) {
  impl_->AddMet({.box = box});
  impl_->Close();
}

// A body that is not reached is still as in the checkpoint, or else it was active in the attempt.
// Then it is added here, and the next attempt looks at every path again.
void ReachedSet::NoteAttempt(const TickActivity& activity) {
  for (const BodyId id : activity.solved) impl_->Add(IdSpace::kBody, id);
  for (const BodyId id : activity.edited) impl_->Add(IdSpace::kBody, id);
  for (const Reach& reach : activity.reaches) {
    impl_->Add(IdSpace::kBody, reach.id);
    impl_->Add(reach);
  }
}

void ReachedSet::Close() { impl_->Close(); }

bool ReachedSet::Contains(IdSpace space, uint32_t id) const { return impl_->Contains(space, id); }

bool ReachedSet::HasDisabledConstraint(IdSpace space, uint32_t id) const {
  return impl_->HasDisabledConstraint(space, id);
}

bool ReachedSet::Owns(const Event& event) const {
  if (event.kind == EventKind::kConstraintRemoved || event.kind == EventKind::kConstraintBroken)
    return Contains(IdSpace::kConstraint, event.id);
  if (event.kind == EventKind::kGroupFellBack) return Contains(IdSpace::kGroup, event.id);
  return Contains(IdSpace::kBody, event.id) || Contains(IdSpace::kBody, event.other_id);
}

size_t ReachedSet::size() const {
  return impl_->members(IdSpace::kBody).size() + impl_->members(IdSpace::kConstraint).size() +
         impl_->members(IdSpace::kGroup).size();
}

bool ReachedSet::overflowed() const { return impl_->overflowed(); }

Selection ReachedSet::selection() const {
  return {impl_->members(IdSpace::kBody).SortedIds(), impl_->members(IdSpace::kGroup).SortedIds()};
}

}  // namespace taut

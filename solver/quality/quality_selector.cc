#include "solver/quality/quality_selector.h"

#include <algorithm>
#include <tuple>

#include "solver/state/atom_kinds.h"
#include "solver/state/object_hash.h"
#include "taut/assert.h"

namespace taut {
namespace {

// A contact belongs to the stronger of its bodies' groups, and then to the lower id.
uint32_t OwnerOfContact(const State& state, const Link& link) {
  const uint32_t a = state.body_groups[link.a];
  const uint32_t b = state.body_groups[link.b];
  if (a == 0 || b == 0 || a == b) return std::max(a, b);
  const auto strength = [&](uint32_t slot) {
    const Group& group = state.groups[slot];
    return std::tuple(IsDirect(group), MultiplierOf(group), ~group.id);
  };
  return strength(a) > strength(b) ? a : b;
}

uint32_t RowsOf(const State& state, const Link& link) {
  if (link.link_kind == LinkKind::kJoint) return RowCount(state.joints[link.item].signature);
  uint32_t rows = 0;
  for (uint32_t slot = link.item; slot != kNone; slot = state.manifolds[slot].next) {
    rows += state.manifolds[slot].count + 3;
  }
  return rows;
}

void EditGroup(State& state, uint32_t slot, auto&& edit) {
  state.hash_sum -= HashGroup(state.groups[slot]);
  edit(state.groups.Edit(slot));
  state.hash_sum += HashGroup(state.groups[slot]);
}

}  // namespace

void QualitySelector::FindOwners(State& state, std::span<Link> links) {
  const auto own = [&](Link& link, uint32_t group) {
    if (group == 0) return;
    link.group = group;
    owned_.push_back(&link);
  };
  for (Link* link : joints_with_quality_) own(*link, state.joints[link->item].group);
  for (Link& link : links.subspan(state.awake_joints.size()))
    own(link, OwnerOfContact(state, link));

  for (const Link* owned : owned_) {
    const Link& link = *owned;
    GroupWork& group_work = state.group_work.Edit(link.group);
    if (group_work.tick != state.tick) {
      group_work = {.tick = state.tick,
                    .projection = state.groups[link.group].projection,
                    .fell_back_before = group_work.tick + 1 == state.tick &&
                                        group_work.figures.fallback != Fallback::kNone};
      groups_.push_back(link.group);
    }
    group_work.figures.rows += RowsOf(state, link);
  }
}

void QualitySelector::LinkQuality(State& state, std::span<Link> links) {
  groups_.clear();
  owned_.clear();
  joints_with_quality_.clear();
  components_.Clear();
  bool any_direct = false;
  // The joints' links come first, in the same order.
  for (size_t i = 0; i < state.awake_joints.size(); ++i) {
    const JointFlags& flags = state.awake_joints[i].flags;
    TAUT_ASSERT(links[i].item == state.awake_joints[i].slot);
    if (!flags.has_quality()) continue;
    joints_with_quality_.push_back(&links[i]);
    links[i].quality.rank = flags.rank;
    links[i].quality.stabilized = flags.stabilized && !flags.mending;
    links[i].direct = flags.accurate;
    any_direct |= flags.accurate;
  }
  if (state.groups.count() > 1) FindOwners(state, links);
  for (const uint32_t slot : groups_) {
    if (state.groups[slot].tolerance == 0) continue;
    EditGroup(state, slot, [&](Group& group) {
      FitLevelToBudget(state.substep_settings, state.group_work[slot].figures.rows, group);
    });
  }

  for (Link* owned : owned_) {
    Link& link = *owned;
    link.quality.multiplier = MultiplierOf(state.groups[link.group]);
    link.quality.projected = link.link_kind == LinkKind::kJoint &&
                             state.groups[link.group].projection != Projection::kNone;
    link.direct |= IsDirect(state.groups[link.group]);
    any_direct |= link.direct;
  }
  overloads_.Relieve(state, joints_with_quality_);
  if (any_direct) FindComponents(state, links);
}

// An iterated row on a direct body sees that body's mass alone, and not what holds it. That pumps
// energy in where a great load passes through the row, so a component takes those rows too.
void QualitySelector::FindComponents(const State& state, std::span<Link> links) {
  constexpr float kGreatRatio = 4;
  components_.Find(state.bodies.slots(), links);
  bool grown = false;
  for (Link& link : links) {
    if (link.direct) continue;
    const bool has_a = components_.ComponentOfBody(link.a) != kNone;
    if (!has_a && components_.ComponentOfBody(link.b) == kNone) continue;
    const uint32_t other = has_a ? link.b : link.a;
    const float own = state.bodies[has_a ? link.a : link.b].inverse_mass;
    const float others = state.bodies[other].inverse_mass;
    const bool within = components_.ComponentOfBody(other) != kNone;
    link.direct = kGreatRatio * others <= own ||
                  (within && (link.link_kind == LinkKind::kJoint || kGreatRatio * own <= others));
    grown |= link.direct;
  }
  if (grown) components_.Find(state.bodies.slots(), links);
}

// Its groups share the cost by their rows. Returns its seconds.
double QualitySelector::RecordComponent(State& state, uint32_t component) {
  const ComponentResult& result = components_.ResultOf(component);
  uint64_t rows = 0;
  for (const Link& link : components_.LinksOf(component))
    rows += link.group != 0 ? RowsOf(state, link) : 0;
  rows = std::max<uint64_t>(rows, 1);  // a joint may hold nothing
  for (const Link& link : components_.LinksOf(component)) {
    if (link.group == 0) continue;
    GroupState& figures = state.group_work.Edit(link.group).figures;
    const uint32_t own = RowsOf(state, link);
    figures.work += result.work * own / rows;
    figures.seconds += result.seconds * own / static_cast<double>(rows);
    figures.iterations = std::max(figures.iterations, result.solves);
    figures.fallback = std::max(figures.fallback, result.fallback);
  }
  return result.seconds;
}

// Iterated links run side by side in lanes, so their time is shared out by how often each ran.
void QualitySelector::RecordWork(State& state, std::span<const Link> links, double seconds) {
  if (groups_.empty()) return;
  for (uint32_t component = 0; component < components_.count(); ++component)
    seconds -= RecordComponent(state, component);
  auto runs = static_cast<double>(links.size() - owned_.size());
  for (const Link* link : owned_) runs += components_.Solves(*link) ? 0 : link->quality.multiplier;
  for (const Link* owned : owned_) {
    const Link& link = *owned;
    if (components_.Solves(link)) continue;
    GroupState& figures = state.group_work.Edit(link.group).figures;
    const uint32_t passes = PassesPerTick(state.substep_settings) * link.quality.multiplier;
    figures.multiplier = link.quality.multiplier;
    figures.iterations = std::max(figures.iterations, passes);
    figures.work += uint64_t{passes} * RowsOf(state, link);
    figures.seconds += std::max(seconds, 0.0) * link.quality.multiplier / runs;
  }
  for (const uint32_t slot : groups_) {
    GroupWork& group_work = state.group_work.Edit(slot);
    if (group_work.figures.multiplier == 0) group_work.figures.solver = GroupSolver::kDirect;
    if (group_work.figures.fallback != Fallback::kNone && !group_work.fell_back_before) {
      state.events.PushBack({EventKind::kGroupFellBack, state.groups[slot].id, 0, state.tick});
    }
  }
}

void QualitySelector::ReviewTolerances(State& state) {
  const auto has_tolerance = [&](uint32_t slot) { return state.groups[slot].tolerance > 0; };
  if (std::ranges::none_of(groups_, has_tolerance)) return;
  estimates_.resize(state.groups.slots());
  for (const uint32_t slot : groups_) estimates_[slot] = {};
  for (const AwakeJoint& entry : state.awake_joints) {
    const Joint& joint = state.joints[entry.slot];
    if (joint.listed && has_tolerance(joint.group)) estimates_[joint.group].Add(state, entry.slot);
  }
  for (const Link* link : owned_) {
    if (link->link_kind == LinkKind::kDynamicContact && has_tolerance(link->group)) {
      estimates_[link->group].AddContact(state, link->a, link->b);
    }
  }
  for (const uint32_t slot : groups_) {
    if (!has_tolerance(slot)) continue;
    GroupWork& group_work = state.group_work.Edit(slot);
    EditGroup(state, slot, [&](Group& group) {
      if (ReviewLevel(state, estimates_[slot], group_work.figures, group)) {
        group_work.projection = std::max(group_work.projection, Projection::kPlain);
      }
    });
  }
}

}  // namespace taut

#include "solver/quality/grader.h"

#include <algorithm>
#include <tuple>

#include "solver/constraints/atom_traits.h"
#include "solver/state/object_hash.h"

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
  if (link.priority == Priority::kJoint) return RowCount(state.joints[link.item].signature);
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

void Grader::FindOwners(State& state, std::span<Link> links) {
  const auto own = [&](Link& link, uint32_t group) {
    if (group == 0) return;
    link.group = group;
    owned_.push_back(&link);
  };
  for (Link* link : graded_joints_) own(*link, state.joints[link->item].group);
  for (Link& link : links.subspan(state.awake_joints.size()))
    own(link, OwnerOfContact(state, link));

  for (const Link* owned : owned_) {
    const Link& link = *owned;
    GroupEffort& effort = state.group_efforts.Edit(link.group);
    if (effort.tick != state.tick) {
      effort = {.tick = state.tick,
                .projection = state.groups[link.group].projection,
                .fell_back_before =
                    effort.tick + 1 == state.tick && effort.figures.fallback != Fallback::kNone};
      groups_.push_back(link.group);
    }
    effort.figures.rows += RowsOf(state, link);
  }
}

void Grader::Grade(State& state, std::span<Link> links) {
  groups_.clear();
  owned_.clear();
  graded_joints_.clear();
  parts_.Clear();
  bool any_direct = false;
  // The joints' links come first, in the same order.
  for (size_t i = 0; i < state.awake_joints.size(); ++i) {
    const JointFlags& flags = state.awake_joints[i].flags;
    if (!flags.graded()) continue;
    graded_joints_.push_back(&links[i]);
    links[i].grade.rank = flags.rank;
    links[i].grade.stabilized = flags.stabilized && !flags.mending;
    links[i].direct = flags.accurate;
    any_direct |= flags.accurate;
  }
  if (state.groups.count() > 1) FindOwners(state, links);
  for (const uint32_t slot : groups_) {
    if (state.groups[slot].tolerance == 0) continue;
    EditGroup(state, slot, [&](Group& group) {
      FitRungToBudget(state.tuning, state.group_efforts[slot].figures.rows, group);
    });
  }

  for (Link* owned : owned_) {
    Link& link = *owned;
    link.grade.multiplier = MultiplierOf(state.groups[link.group]);
    link.grade.projected = link.priority == Priority::kJoint &&
                           state.groups[link.group].projection != Projection::kNone;
    link.direct |= IsDirect(state.groups[link.group]);
    any_direct |= link.direct;
  }
  burdens_.Relieve(state, graded_joints_);
  if (any_direct) FindParts(state, links);
}

// An iterated row on a direct body sees that body's mass alone, and not what holds it. That pumps
// energy in where a great load passes through the row, so a part takes those rows too.
void Grader::FindParts(const State& state, std::span<Link> links) {
  constexpr float kGreatRatio = 4;
  parts_.Find(state.bodies.slots(), links);
  bool grown = false;
  for (Link& link : links) {
    if (link.direct) continue;
    const bool has_a = parts_.PartOfBody(link.a) != kNone;
    if (!has_a && parts_.PartOfBody(link.b) == kNone) continue;
    const uint32_t other = has_a ? link.b : link.a;
    const float own = state.bodies[has_a ? link.a : link.b].inverse_mass;
    const float others = state.bodies[other].inverse_mass;
    const bool within = parts_.PartOfBody(other) != kNone;
    link.direct = kGreatRatio * others <= own ||
                  (within && (link.priority == Priority::kJoint || kGreatRatio * own <= others));
    grown |= link.direct;
  }
  if (grown) parts_.Find(state.bodies.slots(), links);
}

// Its groups share the cost by their rows. Returns its seconds.
double Grader::RecordPart(State& state, uint32_t part) {
  const PartResult& result = parts_.ResultOf(part);
  uint64_t rows = 0;
  for (const Link& link : parts_.LinksOf(part)) rows += link.group != 0 ? RowsOf(state, link) : 0;
  rows = std::max<uint64_t>(rows, 1);  // a joint may hold nothing
  for (const Link& link : parts_.LinksOf(part)) {
    if (link.group == 0) continue;
    GroupState& figures = state.group_efforts.Edit(link.group).figures;
    const uint32_t own = RowsOf(state, link);
    figures.work += result.work * own / rows;
    figures.seconds += result.seconds * own / static_cast<double>(rows);
    figures.iterations = std::max(figures.iterations, result.solves);
    figures.fallback = std::max(figures.fallback, result.fallback);
  }
  return result.seconds;
}

// Iterated links run side by side in lanes, so their time is shared out by how often each ran.
void Grader::RecordEfforts(State& state, std::span<const Link> links, double seconds) {
  if (groups_.empty()) return;
  for (uint32_t part = 0; part < parts_.count(); ++part) seconds -= RecordPart(state, part);
  auto runs = static_cast<double>(links.size() - owned_.size());
  for (const Link* link : owned_) runs += parts_.Solves(*link) ? 0 : link->grade.multiplier;
  for (const Link* owned : owned_) {
    const Link& link = *owned;
    if (parts_.Solves(link)) continue;
    GroupState& figures = state.group_efforts.Edit(link.group).figures;
    const uint32_t passes = PassesPerTick(state.tuning) * link.grade.multiplier;
    figures.multiplier = link.grade.multiplier;
    figures.iterations = std::max(figures.iterations, passes);
    figures.work += uint64_t{passes} * RowsOf(state, link);
    figures.seconds += std::max(seconds, 0.0) * link.grade.multiplier / runs;
  }
  for (const uint32_t slot : groups_) {
    GroupEffort& effort = state.group_efforts.Edit(slot);
    if (effort.figures.multiplier == 0) effort.figures.solver = GroupSolver::kDirect;
    if (effort.figures.fallback != Fallback::kNone && !effort.fell_back_before) {
      state.events.PushBack({EventKind::kGroupFellBack, state.groups[slot].id, 0, state.tick});
    }
  }
}

void Grader::ReviewTolerances(State& state) {
  const auto has_tolerance = [&](uint32_t slot) { return state.groups[slot].tolerance > 0; };
  if (std::ranges::none_of(groups_, has_tolerance)) return;
  strains_.resize(state.groups.slots());
  for (const uint32_t slot : groups_) strains_[slot] = {};
  for (const AwakeJoint& entry : state.awake_joints) {
    const Joint& joint = state.joints[entry.slot];
    if (joint.listed && has_tolerance(joint.group)) strains_[joint.group].Add(state, entry.slot);
  }
  for (const Link* link : owned_) {
    if (link->priority == Priority::kDynamicContact && has_tolerance(link->group)) {
      strains_[link->group].AddContact(state, link->a, link->b);
    }
  }
  for (const uint32_t slot : groups_) {
    if (!has_tolerance(slot)) continue;
    GroupEffort& effort = state.group_efforts.Edit(slot);
    EditGroup(state, slot, [&](Group& group) {
      if (ReviewRung(state, strains_[slot], effort.figures, group)) {
        effort.projection = std::max(effort.projection, Projection::kPlain);
      }
    });
  }
}

}  // namespace taut

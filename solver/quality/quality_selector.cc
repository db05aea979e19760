#include "solver/quality/quality_selector.h"

#include <algorithm>
#include <utility>

#include "solver/islands/substeps.h"
#include "solver/state/atom_kinds.h"
#include "solver/state/tolerances.h"
#include "taut/assert.h"

namespace taut {
namespace {

uint32_t RowsOf(const State& state, const Link& link) {
  if (link.link_kind == LinkKind::kJoint) return RowCount(state.joints[link.item].signature);
  uint32_t rows = 0;
  for (uint32_t slot = link.item; slot != kNone; slot = state.manifolds[slot].next) {
    rows += state.manifolds[slot].count + 3;
  }
  return rows;
}

}  // namespace

void QualitySelector::Own(State& state, Link& link, uint32_t group) {
  if (group == 0) return;
  const Group& owner = state.groups[group];
  link.group = group;
  link.quality.multiplier = owner.multiplier;
  link.quality.projected =
      link.link_kind == LinkKind::kJoint && owner.projection != Projection::kNone;
  link.direct_by_request |= owner.solver == GroupSolver::kDirect;
  GroupWork& group_work = state.group_work.Edit(group);
  if (group_work.tick != state.tick) {
    group_work = {.tick = state.tick,
                  .fell_back_before = group_work.tick + 1 == state.tick &&
                                      group_work.figures.fallback != Fallback::kNone};
    groups_.push_back(group);
  }
  group_work.figures.rows += RowsOf(state, link);
}

void QualitySelector::AssignQuality(State& state, Islands& islands) {
  const std::span<Link> links = islands.links();
  groups_.clear();
  joints_with_quality_.clear();
  any_direct_by_request_ = false;
  first_attempt_ = true;
  const auto conclude = [&](Link& link) {
    link.direct = link.direct_by_request;
    any_direct_by_request_ |= link.direct;
  };
  // The joints' links come first, in the same order.
  for (size_t i = 0; i < state.awake_joints.size(); ++i) {
    const JointFlags& flags = state.awake_joints[i].flags;
    Link& link = links[i];
    TAUT_ASSERT(link.item == state.awake_joints[i].slot);
    if (!flags.has_quality()) continue;
    joints_with_quality_.push_back(&link);
    link.quality.rank = flags.rank;
    link.stabilized = flags.stabilized && !flags.mending;
    link.direct_by_request = flags.accurate;
    Own(state, link, state.joints[link.item].group);
    conclude(link);
  }
  for (Link& link :
       links.subspan(state.groups.count() > 1 ? state.awake_joints.size() : links.size())) {
    Own(state, link, GroupOfContact(state, link.a, link.b));
    conclude(link);
  }
  overloads_.Relieve(state, joints_with_quality_);
  controller_.BeginTick(state, islands);
}

void QualitySelector::BeginAttempt(const State& state, Islands& islands) {
  if (!std::exchange(first_attempt_, false)) {
    for (Link& link : islands.links()) link.direct = link.direct_by_request;
  }
  ChooseSubstepFactors(state, islands, factors_);
  components_.Clear();
  if (controller_.Apply(state, islands, factors_) || any_direct_by_request_)
    FindComponents(state, islands.links());
}

bool QualitySelector::EndAttempt(State& state, const Islands& islands, double seconds) {
  if (!groups_.empty()) RecordWork(state, islands, seconds);
  controller_.Review(state, islands, factors_, components_);
  return std::ranges::count(verdicts().rejected(), 1) == 0;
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
    // The world's tolerance takes no joint that asks to be iterated.
    const bool may_refuse = link.link_kind == LinkKind::kJoint && !IsRigLink(state, link);
    if (may_refuse && !IsRequested(state, components_.LinksOf(components_.ComponentOfBody(
                                              has_a ? link.a : link.b))))
      continue;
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
double QualitySelector::RecordComponent(State& state, const Islands& islands, uint32_t component) {
  const ComponentResult& result = components_.ResultOf(component);
  const bool kept = !verdicts().Rejects(islands.IslandOf(components_.BodiesOf(component)[0]));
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
    if (!kept) continue;
    figures.iterations = std::max(figures.iterations, result.solves);
    figures.fallback = std::max(figures.fallback, result.fallback);
  }
  return result.seconds;
}

// Iterated links run side by side in lanes, so their time is shared out by how often each ran. An
// attempt that is rejected counts as work, and no more.
void QualitySelector::RecordWork(State& state, const Islands& islands, double seconds) {
  for (uint32_t component = 0; component < components_.count(); ++component)
    seconds -= RecordComponent(state, islands, component);
  const auto runs_of = [&](const Link& link) {
    return components_.Solves(link) ? 0
                                    : link.quality.multiplier * factors_[islands.IslandOf(link)];
  };
  uint64_t runs = 0;
  for (const Link& link : islands.links()) runs += runs_of(link);
  for (const Link& link : islands.links()) {
    if (link.group == 0) continue;
    const uint32_t island = islands.IslandOf(link);
    GroupState& figures = state.group_work.Edit(link.group).figures;
    const bool kept = !verdicts().Rejects(island);
    if (kept)
      figures.substeps =
          std::max(figures.substeps, factors_[island] * state.substep_settings.substeps);
    if (components_.Solves(link)) continue;
    const uint32_t passes = PassesPerTick(state.substep_settings) * runs_of(link);
    figures.work += uint64_t{passes} * RowsOf(state, link);
    figures.seconds += std::max(seconds, 0.0) * runs_of(link) / static_cast<double>(runs);
    if (!kept) continue;
    figures.multiplier = link.quality.multiplier;
    figures.iterations = std::max(figures.iterations, passes);
  }
}

void QualitySelector::EndTick(State& state) {
  controller_.EndTick();
  for (const uint32_t slot : groups_) {
    GroupWork& group_work = state.group_work.Edit(slot);
    if (group_work.figures.multiplier == 0) group_work.figures.solver = GroupSolver::kDirect;
    if (group_work.figures.fallback != Fallback::kNone && !group_work.fell_back_before) {
      state.events.PushBack({EventKind::kGroupFellBack, state.groups[slot].id, 0, state.tick});
    }
  }
}

}  // namespace taut

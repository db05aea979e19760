#include "solver/quality/rig_finder.h"

#include <algorithm>

#include "solver/state/atom_kinds.h"
#include "solver/state/tolerances.h"

namespace taut {
namespace {

constexpr Signature kPoseHolders = SignatureOf(AtomKind::kAngleLock) |
                                   SignatureOf(AtomKind::kPoseDrive) |
                                   SignatureOf(AtomKind::kTwistDrive);

RigLevel Higher(const RigLevel& a, const RigLevel& b) {
  return {.demand = Max(a.demand, b.demand),
          .surge = Max(a.surge, b.surge),
          .stabilized_seconds = Max(a.stabilized_seconds, b.stabilized_seconds),
          .barred_seconds = Max(a.barred_seconds, b.barred_seconds),
          .eased_factor = Max(a.eased_factor, b.eased_factor),
          .substep_factor = std::max(a.substep_factor, b.substep_factor),
          .strained_ticks = std::max(a.strained_ticks, b.strained_ticks),
          .direct = a.direct || b.direct,
          .bottlenecked = a.bottlenecked || b.bottlenecked,
          .cause = std::max(a.cause, b.cause)};
}

}  // namespace

bool IsRigLink(const State& state, const Link& link) {
  if (link.link_kind == LinkKind::kFixedContact) return false;
  if (link.link_kind == LinkKind::kDynamicContact) {
    return state.rig_levels[link.a].stacked && state.rig_levels[link.b].stacked;
  }
  const Group& group = state.groups[link.group];
  return group.solver != GroupSolver::kIterative || group.tolerance > 0;
}

bool RigSurvey::IsLoose() const {
  return joints > 0 && anchors == 0 && !has_direct_link && !level.bottlenecked &&
         most_inverse_mass <= kGreatMassRatio * least_inverse_mass;
}

float RigFinder::ToleranceOfLink(const State& state, const Link& link) const {
  const uint32_t island = islands_->IslandOf(link);
  const SubstepSettings settings =
      WithLeeway(state.substep_settings, LeewayOf(islands_->size(island), island_links_[island]));
  if (link.link_kind == LinkKind::kJoint)
    return JointToleranceOf(state, settings, state.joints[link.item]);
  return ToleranceOf(state.groups[link.group], settings.contact_tolerance);
}

uint32_t RigFinder::Root(uint32_t slot) {
  if (parent_[slot] == kNone) parent_[slot] = slot;
  while (parent_[slot] != slot) slot = parent_[slot] = parent_[parent_[slot]];
  return slot;
}

void RigFinder::AddBody(const State& state, const Islands& islands, uint32_t slot) {
  uint32_t& index = rig_of_[Root(slot)];
  if (index == kNone) {
    index = rigs_.size();
    rigs_.push_back({.island = islands.IslandOf(slot), .first_body = slot});
  }
  rig_of_[slot] = index;
  RigSurvey& rig = rigs_[index];
  const Body& body = state.bodies[slot];
  const Vec3 offset = state.motions[slot].center - state.motions[rig.first_body].center;
  const float mass = 1 / body.inverse_mass;
  ++rig.bodies;
  rig.least_inverse_mass = Min(rig.least_inverse_mass, body.inverse_mass);
  rig.most_inverse_mass = Max(rig.most_inverse_mass, body.inverse_mass);
  rig.mass += mass;
  rig.extent = Max(rig.extent, Length(offset) + body.outer_radius);
  rig.level = Higher(rig.level, state.rig_levels[slot]);
}

void RigFinder::AddLink(const State& state, const Link& link) {
  const uint32_t index = rig_of_[link.dynamic_body()];
  if (index == kNone) return;
  RigSurvey& rig = rigs_[index];
  if (link.link_kind == LinkKind::kFixedContact) ++rig.contacts;
  if (!IsRigLink(state, link)) return;
  if (link.link_kind == LinkKind::kJoint) {
    ++rig.joints;
    rig.posing_joints += (state.joints[link.item].signature & kPoseHolders) != 0 ? 1 : 0;
    rig.anchors += link.a_is_dynamic && link.b_is_dynamic ? 0 : 1;
  } else {
    ++rig.stacked_contacts;
    ++rig.contacts;
  }
  rig.has_direct_link |= link.direct_by_request;
  if (link.group == 0) return;
  const Group& group = state.groups[link.group];
  rig.has_own_tolerance |= group.tolerance > 0;
  if (group.work_budget == 0) return;
  const uint32_t rows = std::max(state.group_work[link.group].figures.rows, 1U);
  rig.budget_ratio = Min(rig.budget_ratio, static_cast<float>(group.work_budget) /
                                               static_cast<float>(rows * group.multiplier));
}

void RigFinder::Find(const State& state, const Islands& islands, std::span<const uint8_t> chosen) {
  parent_.resize(state.bodies.slots());
  rig_of_.resize(state.bodies.slots());
  islands_ = &islands;
  island_rows_.assign(islands.count(), 0);
  island_links_.assign(islands.count(), 0);
  rigs_.clear();
  bodies_.clear();
  links_.clear();
  for (const uint32_t slot : islands.dynamic_bodies()) {
    if (chosen[islands.IslandOf(slot)] == 0) continue;
    bodies_.push_back(slot);
    parent_[slot] = rig_of_[slot] = kNone;
  }
  for (const Link& link : islands.links()) {
    const uint32_t island = islands.IslandOf(link);
    if (chosen[island] == 0) continue;
    links_.push_back(&link);
    island_links_[island] += link.link_kind == LinkKind::kFixedContact ? 0 : 1;
    island_rows_[island] += link.link_kind == LinkKind::kJoint ? kRowsPerJoint : kRowsPerContact;
    if (!IsRigLink(state, link)) continue;
    const uint32_t a = Root(link.a_is_dynamic ? link.a : link.b);
    const uint32_t b = Root(link.dynamic_body());
    parent_[std::max(a, b)] = std::min(a, b);
  }
  for (const uint32_t slot : bodies_) {
    if (parent_[slot] != kNone) AddBody(state, islands, slot);
  }
  for (const Link* link : links_) AddLink(state, *link);
}

}  // namespace taut

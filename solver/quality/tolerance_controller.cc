#include "solver/quality/tolerance_controller.h"

#include <algorithm>

#include "solver/islands/substeps.h"
#include "solver/quality/demand.h"
#include "solver/state/object_hash.h"
#include "solver/state/tolerances.h"
#include "taut/assert.h"

namespace taut {
namespace {

// At a tick. The last is kept, whatever its errors.
constexpr int kMaxAttempts = 4;
// Of a load's mass. Bodies that are lighter pass it on, and belong to its rig.
constexpr float kLightShare = 0.25F;
// Of a rig's mass. What a lighter body loses as it spins does not show.
constexpr float kRotorShare = 0.1F;
// Of the lighter side of a joint to its lighter body. A human ragdoll has about 3.
constexpr float kBottleneckRatio = 8;
// With more, a load has too many paths for its share in one joint to be guessed.
constexpr uint32_t kMaxLoopsToGuess = 8;
// Up to this demand of its links, a chain that hangs free may stretch by all their gaps. One that
// spans two supports would sag by far more than it stretches.
constexpr float kMaxDemandOfFreeChain = 3;

// Otherwise its suspects are enough.
bool CountsEveryJoint(const RigSurvey& rig) { return rig.posing_joints > 0 || !rig.IsLoose(); }

// The gaps of an overloaded chain add up too, and would make a spring of it.
float DemandOf(const State& state, const RigSurvey& rig, const Demand& demand) {
  const bool in_series = !rig.IsLoose() && rig.loops() <= (rig.anchors > 0 ? kMaxLoopsToGuess : 0);
  const float bearable = rig.loops() == 0 ? kMaxDemandOfFreeChain : 1;
  const bool overloaded = demand.OfLinks() > (rig.level.demand > bearable ? 0.5F : 1) * bearable;
  if (rig.posing_joints == 0 && !(in_series && overloaded)) return demand.OfLinks();
  return Max(demand.OfPose(rig.mass * Length(state.settings.gravity)), demand.OfLinks());
}

float NormalForceOf(const State& state, const Link& link) {
  float force = 0;
  for (uint32_t slot = link.item; slot != kNone; slot = state.manifolds[slot].next) {
    for (const float point : state.manifolds[slot].normal_force) force += point;
  }
  return force;
}

}  // namespace

void ToleranceController::NoteNewJoints(const State& state) {
  newly_linked_.clear();
  if (state.joints.count() == 0) return;
  for (const uint32_t slot : state.displaced.members()) {
    bool is_new = false;
    state.joints.ForEach(slot, [&](uint32_t joint, uint32_t /*other*/) {
      const JointLoad& load = state.joint_loads[joint];
      is_new |= state.joints[joint].enabled && load.force == Vec3{} && load.torque == Vec3{};
    });
    if (is_new) newly_linked_.push_back(slot);
  }
}

void ToleranceController::BeginTick(State& state, const Islands& islands) {
  attempt_ = 0;
  raised_.clear();
  wasted_work_.assign(islands.count(), 0);
  std::erase_if(newly_linked_, [&](uint32_t slot) {
    return !state.bodies[slot].dynamic() || !state.bodies[slot].awake();
  });
  if (newly_linked_.empty()) return;
  watched_.assign(islands.count(), 0);
  for (const uint32_t slot : newly_linked_) watched_[islands.IslandOf(slot)] = 1;
  FindRigs(state, islands);
  GatherSpins(state);
  GatherDeadLoads(state);
  Conclude(state, islands);
}

bool ToleranceController::Apply(const State& state, Islands& islands, std::span<uint8_t> factors) {
  verdicts_.Begin(islands.count(), ++attempt_ < kMaxAttempts);
  watched_.assign(islands.count(), 0);
  stiffness_.assign(islands.count(), 1);
  if (state.bodies_with_levels == 0) return false;
  std::ranges::copy(factors, stiffness_.begin());
  const int most = GreatestSubstepFactor(state);
  for (const uint32_t slot : islands.dynamic_bodies()) {
    const RigLevel& level = state.rig_levels[slot];
    if (level == RigLevel{}) continue;
    const uint32_t island = islands.IslandOf(slot);
    watched_[island] = 1;
    factors[island] = std::max<int>(factors[island], std::min<int>(level.substep_factor, most));
    stiffness_[island] = Max(stiffness_[island], level.eased_factor);
  }
  for (uint32_t island = 0; island < islands.count(); ++island) {
    const float share = Min(stiffness_[island] / static_cast<float>(factors[island]), 1);
    stiffness_[island] = share * share;
  }
  bool any_direct = false;
  for (Link& link : islands.links()) {
    if (watched_[islands.IslandOf(link)] == 0 || !IsRigLink(state, link)) continue;
    const RigLevel& a = state.rig_levels[link.a_is_dynamic ? link.a : link.b];
    const RigLevel& b = state.rig_levels[link.dynamic_body()];
    link.direct |= a.direct || b.direct;
    link.stabilized_to_tolerance =
        link.link_kind == LinkKind::kJoint && !link.direct && a.stabilized() && b.stabilized();
    any_direct |= link.direct;
  }
  return any_direct;
}

// A load's path is not known until it is carried, so all that is light and in reach is taken.
void ToleranceController::MarkStack(State& state, const Finding& finding) {
  const auto inverse_mass = [&](uint32_t slot) { return state.bodies[slot].inverse_mass; };
  const float heavy = Min(inverse_mass(finding.a), inverse_mass(finding.b));
  stack_ = {finding.a, finding.b};
  for (size_t next = 0; next < stack_.size(); ++next) {
    if (kLightShare * inverse_mass(stack_[next]) < heavy) continue;
    state.pairs.ForEach(stack_[next], [&](uint32_t pair, uint32_t other) {
      if (state.pairs[pair].manifold == kNone || !state.bodies[other].dynamic()) return;
      if (std::ranges::find(stack_, other) == stack_.end()) stack_.push_back(other);
    });
  }
  for (const uint32_t slot : stack_) {
    RigLevel level = state.rig_levels[slot];
    level.stacked = true;
    SetRigLevel(state, slot, level);
  }
  newly_linked_.push_back(finding.b);
}

void ToleranceController::FindRigs(const State& state, const Islands& islands) {
  finder_.Find(state, islands, watched_);
  missed_.assign(islands.count(), 0);
  tallies_.assign(finder_.rigs().size(), {});
  reviews_.clear();
  for (const RigSurvey& rig : finder_.rigs())
    reviews_.push_back({finder_.RowsOfIsland(rig.island)});
  for (const uint32_t slot : newly_linked_) {
    if (finder_.RigOf(slot) != kNone) tallies_[finder_.RigOf(slot)].unweighed = true;
  }
  newly_linked_.clear();
}

void ToleranceController::GatherFindings(const State& state, std::span<const Finding> findings) {
  for (const Finding& finding : findings) {
    const uint32_t index = finder_.RigOf(DynamicBodyOf(state, finding));
    TAUT_ASSERT(index != kNone);  // a link with a tolerance is in a rig
    const RigSurvey& rig = finder_.rigs()[index];
    RigReview& review = reviews_[index];
    if (finding.miss > 0) {
      review.miss = Max(review.miss, finding.miss);
      review.cause = std::max(review.cause, finding.cause);
    }
    if (finding.link_kind != LinkKind::kJoint) continue;
    tallies_[index].has_suspects = true;
    const float share = Max(finding.gap, finding.angle / kAnglePerTolerance) / finding.tolerance;
    if (finding.miss > 0 || (share > kLoadShare && rig.level.stabilized())) missed_[rig.island] = 1;
    if (!review.stored) continue;
    if (!rig.IsLoose()) {
      // A gap that no force accounts for comes from turning, and shrinks as fast with the sub-step.
      const float seen =
          static_cast<float>(review.substep_factor) *
          std::sqrt(stiffness_[rig.island] * Min(finding.gap / finding.tolerance, 1) / kLoadShare);
      if (!rig.level.direct) review.load_demand = Max(review.load_demand, seen);
    }
    if (CountsEveryJoint(rig)) continue;
    // A loose rig's limits take its hits, and are firm under a load.
    tallies_[index].demand.AddJoint(state, finding.item, RigidLoadOf(state, finding.item, false),
                                    finding.tolerance, rig.extent);
  }
}

// Where a light body with stiff angles joins two heavy sides, iterating can feed their swing at any
// sub-step, and stabilizing would hide that. Each rig is looked at before it is first stabilized.
void ToleranceController::FindBottlenecks(const State& state) {
  const auto is_due = [&](const RigSurvey& rig) {
    return missed_[rig.island] != 0 && rig.IsLoose() && !rig.level.stabilized();
  };
  if (std::ranges::none_of(finder_.rigs(), is_due)) return;
  dead_loads_.Find(state, finder_);
  for (uint32_t place = 0; place < finder_.links().size(); ++place) {
    const Link& link = *finder_.links()[place];
    if (link.link_kind != LinkKind::kJoint) break;
    const uint32_t index = finder_.RigOf(link.dynamic_body());
    if (index == kNone || !is_due(finder_.rigs()[index]) ||
        state.joints[link.item].signature == SignatureOf(AtomKind::kPoint))
      continue;
    const float inverse_mass =
        Max(state.bodies[link.a].inverse_mass, state.bodies[link.b].inverse_mass);
    if (dead_loads_.LighterSideOf(finder_, place) * inverse_mass <= kBottleneckRatio) continue;
    finder_.MarkBottlenecked(index);
    tallies_[index].demand = {};  // all its joints are now added, in their order
  }
}

void ToleranceController::GatherLoads(const State& state) {
  for (const Link* link : finder_.links()) {
    const uint32_t index = finder_.RigOf(link->dynamic_body());
    if (index == kNone || !reviews_[index].stored) continue;
    const RigSurvey& rig = finder_.rigs()[index];
    Tally& tally = tallies_[index];
    if (link->link_kind == LinkKind::kJoint) {
      if (!CountsEveryJoint(rig) || !(tally.has_suspects || rig.level.demand > 0)) continue;
      const float tolerance = finder_.ToleranceOfLink(state, *link);
      if (tolerance == kInfinity) continue;
      tally.demand.AddJoint(state, link->item, RigidLoadOf(state, link->item, !rig.IsLoose()),
                            tolerance, rig.extent);
    } else if (IsRigLink(state, *link)) {
      tally.demand.AddContact(state, link->a, link->b, NormalForceOf(state, *link),
                              finder_.ToleranceOfLink(state, *link));
    }
  }
  for (size_t index = 0; index < reviews_.size(); ++index) {
    reviews_[index].load_demand =
        Max(reviews_[index].load_demand,
            DemandOf(state, finder_.rigs()[index], tallies_[index].demand));
    tallies_[index].unweighed |= IsOverloaded(finder_.rigs()[index], reviews_[index]);
  }
}

void ToleranceController::GatherSpins(const State& state) {
  for (const Link* link : finder_.links()) {
    if (link->link_kind != LinkKind::kJoint) break;
    const uint32_t index = finder_.RigOf(link->dynamic_body());
    if (index == kNone || finder_.rigs()[index].IsLoose()) continue;
    const Joint& joint = state.joints[link->item];
    for (const auto& [slot, anchor] :
         {std::pair(joint.a, joint.anchor_a), std::pair(joint.b, joint.anchor_b)}) {
      const float inverse_mass = state.bodies[slot].inverse_mass;
      if (inverse_mass == 0 || kRotorShare * finder_.rigs()[index].mass * inverse_mass > 1)
        continue;
      const float demand = SpinDemand(state, slot, anchor);
      if (demand > 1 && finder_.ToleranceOfLink(state, *link) < kInfinity)
        reviews_[index].spin_demand = Max(reviews_[index].spin_demand, demand);
    }
  }
}

// While iterating falls short, its forces are less than the load.
void ToleranceController::GatherDeadLoads(const State& state) {
  bool any = false;
  for (size_t index = 0; index < tallies_.size(); ++index) {
    const RigSurvey& rig = finder_.rigs()[index];
    const bool supported =
        rig.anchors > 0 || (rig.stacked_contacts > 0 && rig.contacts > rig.stacked_contacts);
    tallies_[index].unweighed &= supported && rig.loops() <= kMaxLoopsToGuess;
    tallies_[index].demand = {};
    any |= tallies_[index].unweighed;
  }
  if (!any) return;
  dead_loads_.Find(state, finder_);
  for (uint32_t place = 0; place < finder_.links().size(); ++place) {
    const Link& link = *finder_.links()[place];
    const uint32_t index = finder_.RigOf(link.dynamic_body());
    if (index == kNone || !tallies_[index].unweighed || !IsRigLink(state, link)) continue;
    const RigSurvey& rig = finder_.rigs()[index];
    const float tolerance = finder_.ToleranceOfLink(state, link);
    if (tolerance == kInfinity) continue;
    if (link.link_kind != LinkKind::kJoint) {
      tallies_[index].demand.AddContact(state, link.a, link.b, DeadLoads::OnContact(state, link),
                                        tolerance);
    } else if (rig.anchors > 0) {
      const CarriedLoad load = dead_loads_.OnJoint(state, finder_, place);
      tallies_[index].demand.AddJoint(state, link.item, load, tolerance, rig.extent);
    }
  }
  for (size_t index = 0; index < reviews_.size(); ++index) {
    reviews_[index].weight_demand = DemandOf(state, finder_.rigs()[index], tallies_[index].demand);
  }
}

// A component holds the whole of each rig that is direct, and may hold several.
void ToleranceController::GatherDirectResults(const Components& components) {
  for (size_t index = 0; index < reviews_.size(); ++index) {
    const RigSurvey& rig = finder_.rigs()[index];
    const uint32_t component = rig.level.direct && components.count() > 0
                                   ? components.ComponentOfBody(rig.first_body)
                                   : kNone;
    if (component == kNone) continue;
    const ComponentResult& result = components.ResultOf(component);
    reviews_[index].fallback = result.fallback;
    reviews_[index].direct_work =
        result.work * rig.bodies /
        std::max<size_t>(components.BodiesOf(component).size(), rig.bodies);
  }
}

void ToleranceController::Report(const State& state, const RigSurvey& rig,
                                 const RigReview& review) {
  const RigLevel& level = rig.level;
  const auto passes = static_cast<float>(PassesPerTick(state.substep_settings));
  if (!level.direct && !level.stabilized() && level.substep_factor == 1) return;
  const float iterated =
      passes * static_cast<float>(level.substep_factor - 1) * review.island_rows +
      (level.stabilized() ? rig.rows() : 0);
  raised_.push_back({.body = state.bodies[rig.first_body].id,
                     .bodies = rig.bodies,
                     .joints = rig.joints,
                     .cause = level.cause,
                     .stabilized = level.stabilized(),
                     .direct = level.direct && review.fallback == Fallback::kNone,
                     .substeps = review.substep_factor * state.substep_settings.substeps,
                     .retries = static_cast<uint32_t>(attempt_ - 1),
                     .work = static_cast<uint64_t>(iterated) + review.direct_work +
                             std::exchange(wasted_work_[rig.island], 0),
                     .at_limit = level.at_limit});
}

void ToleranceController::Conclude(State& state, const Islands& islands) {
  levels_.clear();
  for (const RigSurvey& rig : finder_.rigs()) {
    RigReview& review = reviews_[levels_.size()];
    review.island_missed = missed_[rig.island] != 0;
    levels_.push_back(
        NextLevel(state, rig, review, !review.stored && attempt_ + 1 == kMaxAttempts));
    if (review.stored) {
      Report(state, rig, review);
    } else {
      wasted_work_[rig.island] += review.direct_work;
    }
  }
  for (const uint32_t slot : finder_.bodies()) {
    RigLevel level = finder_.RigOf(slot) == kNone ? RigLevel{} : levels_[finder_.RigOf(slot)];
    level.stacked = level != RigLevel{} && state.rig_levels[slot].stacked &&
                    islands.size(islands.IslandOf(slot)) <= kMaxStackBodies;
    SetRigLevel(state, slot, level);
  }
}

void ToleranceController::Review(State& state, const Islands& islands,
                                 std::span<const uint8_t> factors, const Components& components) {
  const std::span<const Finding> findings = verdicts_.CollectFindings();
  if (findings.empty() && state.bodies_with_levels == 0) return;
  // All are looked at before any is marked, since they come in no particular order.
  stacking_.clear();
  for (const Finding& finding : findings) {
    watched_[islands.IslandOf(DynamicBodyOf(state, finding))] = 1;
    if (finding.link_kind == LinkKind::kJoint) continue;
    const bool known = state.rig_levels[finding.a].stacked && state.rig_levels[finding.b].stacked;
    if (!known || finding.miss > 0) stacking_.push_back(&finding);
  }
  if (std::ranges::count(watched_, 1) == 0) return;
  for (const Finding* finding : stacking_) MarkStack(state, *finding);

  FindRigs(state, islands);
  for (size_t index = 0; index < reviews_.size(); ++index) {
    const uint32_t island = finder_.rigs()[index].island;
    reviews_[index].substep_factor = factors[island];
    reviews_[index].stored = !verdicts_.Rejects(island);
  }
  GatherFindings(state, findings);
  FindBottlenecks(state);
  GatherLoads(state);
  GatherSpins(state);
  GatherDeadLoads(state);
  GatherDirectResults(components);
  Conclude(state, islands);
  for (uint32_t island = 0; island < islands.count(); ++island) {
    if (!verdicts_.Rejects(island)) continue;
    wasted_work_[island] += PassesPerTick(state.substep_settings) * factors[island] *
                            static_cast<uint64_t>(finder_.RowsOfIsland(island));
  }
}

void ToleranceController::EndTick() {
  TAUT_ASSERT(attempt_ <= kMaxAttempts);
  std::ranges::sort(raised_, {}, &RaisedRig::body);
}

}  // namespace taut

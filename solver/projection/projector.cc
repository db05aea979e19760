#include "solver/projection/projector.h"

#include <algorithm>

#include "solver/projection/component_projector.h"
#include "solver/state/object_hash.h"

namespace taut {
namespace {

constexpr int kStepsAfterTick = 8;
constexpr int kStepsOnRequest = 64;
// A body that is moved farther does not count as still.
constexpr float kStillShift = 1e-3F;  // m

}  // namespace

Projector::Projector(SimdLevel simd) : kernels_(GetAtomKernels(simd)), query_(GetTreeQuery(simd)) {}
Projector::~Projector() = default;

// A joint that is being mended keeps its own pace.
void Projector::AddLink(const State& state, uint32_t joint_slot) {
  const Joint& joint = state.joints[joint_slot];
  const Body& a = state.bodies[joint.a];
  const Body& b = state.bodies[joint.b];
  if (!joint.enabled || joint.flags.mending || a.activity == Activity::kSetAside ||
      b.activity == Activity::kSetAside) {
    return;
  }
  links_.push_back({.item = joint_slot,
                    .a = joint.a,
                    .b = joint.b,
                    .a_is_dynamic = a.dynamic(),
                    .b_is_dynamic = b.dynamic(),
                    .direct = true,
                    .group = joint.group});
}

void Projector::Run(State& state, Projection projection, Occasion occasion, Stopwatch stopwatch) {
  components_.Find(state.bodies.slots(), links_);
  workers_.Prepare();
  const int max_steps = occasion == Occasion::kRequest ? kStepsOnRequest : kStepsAfterTick;
  const bool lenient = occasion == Occasion::kTick;
  const ProjectionJob job = {state,       kernels_,   query_,    stale_proxies_,
                             components_, projection, max_steps, lenient};
  ParallelFor(components_.count(), 1, [&](uint32_t begin, uint32_t end) {
    Worker& worker = workers_.local();
    if (!worker.projector) worker.projector = std::make_unique<ComponentProjector>();
    for (uint32_t component = begin; component < end; ++component) {
      const double start = stopwatch.Now();
      const size_t moved_before = worker.moved.size();
      ComponentResult& result = components_.ResultOf(component);
      result.work = worker.projector->Project(job, component, worker.moved);
      result.solves = worker.moved.size() > moved_before ? 1 : 0;
      result.seconds = stopwatch.Now() - start;
    }
  });
  Collect(workers_, &Worker::moved, moved_);
}

void Projector::RecordWork(State& state) {
  for (uint32_t component = 0; component < components_.count(); ++component) {
    const ComponentResult& result = components_.ResultOf(component);
    const std::span<const Link> links = components_.LinksOf(component);
    for (const Link& link : links) {
      GroupState& figures = state.group_work.Edit(link.group).figures;
      figures.projected |= result.solves > 0;
      figures.work += result.work / links.size();
      figures.seconds += result.seconds / static_cast<double>(links.size());
    }
  }
}

void Projector::MoveBodies(State& state) const {
  for (const auto& [slot, shift, rotation] : moved_) {
    BodyMotion& motion = state.motions.Edit(slot);
    motion.center = motion.center + shift;
    motion.rotation = rotation;
    if (Length(shift) > kStillShift) motion.still_seconds = 0;
    state.proxies.Edit(slot).last.turn = kInfinity;
    RehashBody(state, slot);
  }
}

void Projector::AfterStops(State& state, std::span<const Link> links,
                           std::span<const uint32_t> stopped) {
  const auto is_jointed = [&](uint32_t slot) { return state.joints.Degree(slot) > 0; };
  if (std::ranges::none_of(stopped, is_jointed)) return;
  links_.clear();
  for (const Link& link : links) {
    if (link.link_kind != LinkKind::kJoint) break;
    AddLink(state, link.item);
  }
  if (links_.empty()) return;
  components_.Find(state.bodies.slots(), links_);
  torn_.assign(components_.count(), 0);
  for (const uint32_t slot : stopped) {
    if (const uint32_t component = components_.ComponentOfBody(slot); component != kNone)
      torn_[component] = 1;
  }
  std::erase_if(links_,
                [&](const Link& link) { return torn_[components_.ComponentOf(link)] == 0; });
  stale_proxies_.clear();
  Run(state, Projection::kPlain, Occasion::kStop, {});
  MoveBodies(state);
}

void Projector::AfterTick(State& state, std::span<const uint32_t> groups,
                          const Overloads& overloads, Stopwatch stopwatch) {
  stale_proxies_.clear();
  for (const Projection projection : {Projection::kPlain, Projection::kShock}) {
    const auto due = [&](uint32_t group) { return state.groups[group].projection == projection; };
    if (std::ranges::none_of(groups, due)) continue;
    links_.clear();
    for (const AwakeJoint& joint : state.awake_joints) {
      const Joint& record = state.joints[joint.slot];
      if (due(record.group) && !overloads.Includes(record)) AddLink(state, joint.slot);
    }
    Run(state, projection, Occasion::kTick, stopwatch);
    RecordWork(state);
    MoveBodies(state);
  }
}

std::span<const ProjectedBody> Projector::OnRequest(State& state, uint32_t group,
                                                    Projection projection) {
  stale_proxies_.clear();
  for (const uint32_t slot : state.displaced.members()) {
    if (!state.bodies[slot].dynamic()) stale_proxies_.push_back(slot);
  }
  links_.clear();
  for (uint32_t slot = 0; slot < state.joints.slots(); ++slot) {
    if (state.joints[slot].group == group) AddLink(state, slot);
  }
  std::ranges::sort(links_, {}, [&](const Link& link) { return state.joints[link.item].id; });
  Run(state, projection, Occasion::kRequest, {});
  std::ranges::sort(moved_, {},
                    [&](const ProjectedBody& body) { return state.bodies[body.slot].id; });
  return moved_;
}

}  // namespace taut

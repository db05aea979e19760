#include "solver/projection/projector.h"

#include <algorithm>

#include "solver/projection/part_projector.h"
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
  parts_.Find(state.bodies.slots(), links_);
  workers_.Prepare();
  const int max_steps = occasion == Occasion::kRequest ? kStepsOnRequest : kStepsAfterTick;
  const bool lenient = occasion == Occasion::kTick;
  const ProjectionJob job = {state,  kernels_,   query_,    unshelved_,
                             parts_, projection, max_steps, lenient};
  ParallelFor(parts_.count(), 1, [&](uint32_t begin, uint32_t end) {
    Worker& worker = workers_.local();
    if (!worker.projector) worker.projector = std::make_unique<PartProjector>();
    for (uint32_t part = begin; part < end; ++part) {
      const double start = stopwatch.Now();
      const size_t moved_before = worker.moved.size();
      PartResult& result = parts_.ResultOf(part);
      result.work = worker.projector->Project(job, part, worker.moved);
      result.solves = worker.moved.size() > moved_before ? 1 : 0;
      result.seconds = stopwatch.Now() - start;
    }
  });
  Collect(workers_, &Worker::moved, moved_);
}

void Projector::RecordEfforts(State& state) {
  for (uint32_t part = 0; part < parts_.count(); ++part) {
    const PartResult& result = parts_.ResultOf(part);
    const std::span<const Link> links = parts_.LinksOf(part);
    for (const Link& link : links) {
      GroupState& figures = state.group_efforts.Edit(link.group).figures;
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
    state.reaches.Edit(slot).last.turn = kInfinity;
    RehashBody(state, slot);
  }
}

void Projector::AfterStops(State& state, std::span<const Link> links,
                           std::span<const uint32_t> stopped) {
  if (stopped.empty()) return;
  links_.clear();
  for (const Link& link : links) {
    if (link.priority != Priority::kJoint) break;
    if (link.direct || link.grade.stabilized) AddLink(state, link.item);
  }
  if (links_.empty()) return;
  parts_.Find(state.bodies.slots(), links_);
  torn_.assign(parts_.count(), 0);
  for (const uint32_t slot : stopped) {
    if (const uint32_t part = parts_.PartOfBody(slot); part != kNone) torn_[part] = 1;
  }
  std::erase_if(links_, [&](const Link& link) { return torn_[parts_.PartOf(link)] == 0; });
  unshelved_.clear();
  Run(state, Projection::kPlain, Occasion::kStop, {});
  MoveBodies(state);
}

void Projector::AfterTick(State& state, std::span<const uint32_t> groups, const Burdens& burdens,
                          Stopwatch stopwatch) {
  unshelved_.clear();
  for (const Projection projection : {Projection::kPlain, Projection::kShock}) {
    const auto due = [&](uint32_t group) {
      return state.group_efforts[group].projection == projection;
    };
    if (std::ranges::none_of(groups, due)) continue;
    links_.clear();
    for (const AwakeJoint& joint : state.awake_joints) {
      const Joint& record = state.joints[joint.slot];
      if (due(record.group) && !burdens.Bears(record)) AddLink(state, joint.slot);
    }
    Run(state, projection, Occasion::kTick, stopwatch);
    RecordEfforts(state);
    MoveBodies(state);
  }
}

std::span<const ProjectedBody> Projector::OnRequest(State& state, uint32_t group,
                                                    Projection projection) {
  unshelved_.clear();
  for (const uint32_t slot : state.displaced.members()) {
    if (!state.bodies[slot].dynamic()) unshelved_.push_back(slot);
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

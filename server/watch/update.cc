#include "server/watch/update.h"

#include <algorithm>
#include <utility>

#include "server/watch/limits.h"
#include "taut/embed/placement.h"

namespace taut::watch {
namespace {

using simulation::Report;
using simulation::Simulation;

Extent ExtentOf(const Aabb& box) {
  if (!AllLessOrEqual(box.min, box.max)) return {};
  return {Center(box), 0.5F * Size(box)};
}

Extent ExtentOf(const World& world, ShapeId id) {
  const auto shape = world.GetShape(id);
  return shape.ok() ? ExtentOf(ShapeBounds(**shape)) : Extent{};
}

size_t CountRemovals(const Report& report) {
  return report.removed_bodies.size() + report.removed_constraints.size() +
         report.removed_groups.size() + (report.correction ? report.correction->bodies.size() : 0);
}

std::vector<ConstraintBodies> BodiesOfConstraints(const World& world, const Report& report,
                                                  bool with_reported) {
  std::vector<ConstraintBodies> ends;
  const auto add = [&](ConstraintId id) {
    if (const auto def = world.GetConstraint(id); def.ok()) {
      ends.push_back({id, def->body_a, def->body_b});
    }
  };
  if (with_reported) {
    for (const ConstraintState& state : report.constraints) add(state.id);
  }
  for (const Event& event : report.events) {
    if (event.kind == EventKind::kConstraintBroken) add(event.id);
  }
  std::ranges::sort(ends, {}, &ConstraintBodies::id);
  return ends;
}

}  // namespace

size_t Update::size() const {
  return report->bodies.size() + report->constraints.size() + report->groups.size() +
         report->events.size() + report->dropped_batches.size() + CountRemovals(*report) +
         (report->correction ? report->correction->retracted_events.size() : 0);
}

ReportingSet ReportingSetOf(const Simulation& simulation) {
  return {simulation.version().revision(), simulation.world().ReportedConstraintStates(),
          simulation.world().ReportedGroupStates()};
}

Update UpdateBuilder::Full(const Simulation& simulation) {
  edits_ = simulation.edits();
  Report whole{simulation::FullState(simulation.world())};
  Update update =
      Describe(simulation, std::make_shared<Report>(std::move(whole)), Redefined::kReported);
  update.full = true;
  return update;
}

Update UpdateBuilder::Next(const Simulation& simulation, std::shared_ptr<const Report> report) {
  const Redefined redefined = FindRedefined(simulation, *report);
  return Describe(simulation, std::move(report), redefined);
}

Update UpdateBuilder::Extend(const Simulation& simulation, const Update& latest,
                             const Report& report) {
  Redefined redefined = FindRedefined(simulation, report);
  if (latest.traits.size() > latest.report->bodies.size()) redefined = Redefined::kAll;
  if (!latest.traits.empty() || !latest.ends.empty()) {
    redefined = std::max(redefined, Redefined::kReported);
  }
  auto merged = std::make_shared<Report>(*latest.report);
  simulation::Merge(*merged, report, kMaxKeptEvents);

  // The number of objects bounds their states, but not the ids of those that were removed.
  const bool start_again = CountRemovals(*merged) > limits::kMaxBodies;
  if (start_again) {
    Changes whole = simulation::FullState(simulation.world());
    whole.events = std::move(merged->events);
    static_cast<Changes&>(*merged) = std::move(whole);
    merged->removed_constraints.clear();
    merged->removed_groups.clear();
    if (merged->correction) merged->correction->bodies.clear();
    redefined = Redefined::kReported;
  }
  Update update = Describe(simulation, std::move(merged), redefined);
  update.full = latest.full || start_again;
  return update;
}

UpdateBuilder::Redefined UpdateBuilder::FindRedefined(const Simulation& simulation,
                                                      const Report& report) {
  if (std::exchange(edits_, simulation.edits()) == simulation.edits()) return Redefined::kNone;
  // Going back may give a shape its old form without changing the bodies that use it.
  if (!report.correction && extents_.size() <= 2 * limits::kMaxShapes) return Redefined::kReported;
  const World& world = simulation.world();
  bool reshaped = false;
  absl::erase_if(extents_, [&](const auto& told) {
    if (!world.GetShape(told.first).ok()) return true;
    reshaped = reshaped || ExtentOf(world, told.first) != told.second;
    return false;
  });
  if (!reshaped) return Redefined::kReported;
  extents_.clear();
  return Redefined::kAll;
}

Update UpdateBuilder::Describe(const Simulation& simulation, std::shared_ptr<const Report> report,
                               Redefined redefined) {
  const World& world = simulation.world();
  Update update{simulation.version(), world.settings().tick_rate, std::move(report)};
  if (redefined == Redefined::kAll) update.traits = TraitsOf(world, world.BodyStates());
  if (redefined == Redefined::kReported) update.traits = TraitsOf(world, update.report->bodies);
  update.ends = BodiesOfConstraints(world, *update.report, redefined != Redefined::kNone);
  return update;
}

std::vector<BodyTraits> UpdateBuilder::TraitsOf(const World& world,
                                                const std::vector<BodyState>& bodies) {
  std::vector<BodyTraits> traits;
  traits.reserve(bodies.size());
  ShapeId shape = 0;
  Extent extent;
  for (const BodyState& state : bodies) {
    const absl::StatusOr<BodyInfo> body = world.GetBody(state.id);
    if (!body.ok()) continue;
    if (body->properties.shape != shape) {
      shape = body->properties.shape;
      extent = shape == 0 ? Extent{} : extents_[shape] = ExtentOf(world, shape);
    }
    traits.push_back(
        {state.id, body->properties.layers,
         IsDerived(body->properties) ? ExtentOf(BodyShapeBounds(world, state.id)) : extent});
  }
  return traits;
}

}  // namespace taut::watch

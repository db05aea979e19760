#include "server/simulation/admission/admission.h"

#include <algorithm>
#include <variant>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/admission/batch_cost.h"

namespace taut::simulation {
namespace {

constexpr size_t kBytesPerPair = 640;
constexpr size_t kWorkOfACreation = 16;
// More than it costs, so that a heap of bodies that do not collide is refused in about a second.
constexpr size_t kWorkOfAnOverlap = 8;

size_t Excess(size_t a, size_t b) { return a - std::min(a, b); }

// No tick can refuse a fracture, so its pieces count from the start.
size_t MostBodies(const Usage& usage) { return usage.bodies + usage.pieces; }

// Which pairs belong to a group is known only in a tick, so all get the average multiplier.
size_t WorkOf(const Usage& usage, size_t items) {
  const size_t objects = std::max<size_t>(usage.bodies + usage.constraints, 1);
  return usage.passes * (items + items * usage.extra_members / objects);
}

size_t WorkOf(const Usage& usage) {
  return WorkOf(usage, usage.bodies + usage.constraints + usage.pairs);
}

absl::Status CheckWork(size_t work, size_t limit) {
  return CheckCount("", work, limit, "units of work in a tick", "max-work");
}

// Refuses only a count that is both over the limit and higher than before.
absl::Status CheckRise(size_t count, size_t before, size_t limit, const char* things,
                       const char* flag) {
  return count <= before ? absl::OkStatus() : CheckCount("", count, limit, things, flag);
}

size_t TrianglesOf(const ShapeDef& def) {
  if (const auto* mesh = std::get_if<MeshDef>(&def)) return mesh->indices.size() / 3;
  const auto* field = std::get_if<HeightFieldDef>(&def);
  // A height field with the wrong number of heights is refused elsewhere.
  if (field == nullptr || field->heights.size() != size_t{field->columns} * field->rows) return 0;
  return 2 * Excess(field->columns, 1) * Excess(field->rows, 1);
}

size_t CountCreations(const v1::Batch& batch, const Prefabs& prefabs) {
  size_t objects = 0;
  for (const v1::Command& command : batch.commands()) {
    if (command.has_create_body() || command.has_create_constraint()) ++objects;
    const v1::Scene& scene = command.create_prefab().scene();
    objects += scene.bodies_size() + scene.constraints_size();
    if (!command.has_spawn()) continue;
    const CompiledPrefab* compiled = prefabs.FindPrefab(command.spawn().prefab());
    if (compiled != nullptr) objects += compiled->objects();
  }
  return std::min(objects, batch.commands_size() + RequestScope::kMaxPrefabWork);
}

}  // namespace

absl::Status CheckTriangles(const ShapeDef& def, const WorldLimits& limits) {
  return CheckCount("", TrianglesOf(def), limits.max_triangles, "triangles in a shape",
                    "max-triangles");
}

absl::Status CheckObjects(size_t bodies, size_t constraints, const WorldLimits& limits) {
  TAUT_RETURN_IF_ERROR(CheckCount("", bodies, limits.max_bodies, "bodies", "max-bodies"));
  return CheckCount("", constraints, limits.max_constraints, "constraints", "max-constraints");
}

absl::Status CheckHistoryLength(uint32_t ticks, const WorldLimits& limits) {
  return CheckCount("history_ticks", ticks, limits.max_history_ticks, "ticks of history",
                    "max-history-ticks");
}

size_t WorkDone(const World& world) {
  const StepStats& stats = world.stats();
  const size_t items = size_t{stats.awake_bodies} + stats.pairs + stats.joints;
  return items == 0 ? 0 : WorkOf(UsageOf(world), items);
}

absl::Status Admission::CheckQuality(const Usage& usage, const Usage& allowed) const {
  TAUT_RETURN_IF_ERROR(CheckRise(usage.greatest_multiplier, allowed.greatest_multiplier,
                                 limits_.max_multiplier, "as a group's multiplier",
                                 "max-multiplier"));
  return CheckRise(usage.largest_direct_group, allowed.largest_direct_group,
                   limits_.max_direct_group, "members of a direct group", "max-direct-group");
}

// False for most worlds, and for small edits of the others, which then need no forecast.
bool Admission::MayOverflow(const Usage& usage) const {
  return usage.pairs + usage.displaced * usage.bodies > limits_.max_contacts;
}

absl::Status Admission::Forecast(const World& world, Usage& usage) {
  const PairForecast forecast = ForecastPairs(
      world, {.pairs = limits_.max_contacts, .overlaps = limits_.max_work / kWorkOfAnOverlap});
  overlaps_ = forecast.overlaps;
  usage.pairs = forecast.pairs;
  TAUT_RETURN_IF_ERROR(CheckCount("", forecast.pairs, limits_.max_contacts,
                                  "or more pairs of bodies that touch or nearly do",
                                  "max-contacts"));
  TAUT_RETURN_IF_ERROR(CheckCount("", kWorkOfAnOverlap * forecast.overlaps, limits_.max_work,
                                  "or more units of work on bounds that overlap", "max-work"));
  moved_since_forecast_ = 0;
  return absl::OkStatus();
}

absl::Status Admission::CheckRoomForPairs(size_t pairs) const {
  return Reserve(kBytesPerPair * pairs).status();
}

absl::Status Admission::CheckNew(const World& world) {
  Usage usage = UsageOf(world);
  TAUT_RETURN_IF_ERROR(CheckObjects(MostBodies(usage), usage.constraints, limits_));
  TAUT_RETURN_IF_ERROR(CheckQuality(usage, {}));
  for (const ShapeId id : world.ShapeIds()) {
    TAUT_RETURN_IF_ERROR(CheckTriangles((*world.GetShape(id))->def(), limits_));
  }
  if (MayOverflow(usage)) TAUT_RETURN_IF_ERROR(Forecast(world, usage));
  TAUT_RETURN_IF_ERROR(CheckWork(WorkOf(usage), limits_.max_work));
  return CheckRoomForPairs(usage.pairs);
}

absl::Status Admission::CheckTick(const World& world) {
  Usage usage = UsageOf(world);
  // Bodies that were moved apart still have their pairs, until a tick drops them.
  const bool looks_over = usage.pairs > limits_.max_contacts || WorkOf(usage) > limits_.max_work;
  const bool may_flood_sensors = usage.sensors > taut::limits::kMaxNeighbors &&
                                 usage.sensors * usage.bodies > limits_.max_contacts;
  if (looks_over || may_flood_sensors || (moved_since_forecast_ > 0 && MayOverflow(usage))) {
    TAUT_RETURN_IF_ERROR(Forecast(world, usage));
  }
  return CheckWork(WorkOf(usage), limits_.max_work);
}

absl::Status Admission::CheckGrowth(const World& world, const Usage& before, PresentCounts* late) {
  Usage usage = UsageOf(world);
  const size_t later_bodies = late == nullptr ? 0 : Excess(late->bodies, before.bodies);
  const size_t later_constraints =
      late == nullptr ? 0 : Excess(late->constraints, before.constraints);
  TAUT_RETURN_IF_ERROR(CheckObjects(
      MostBodies(usage) > MostBodies(before) ? MostBodies(usage) + later_bodies : 0,
      usage.constraints > before.constraints ? usage.constraints + later_constraints : 0, limits_));
  TAUT_RETURN_IF_ERROR(CheckQuality(usage, before));

  // A forecast looks at all displaced bodies, so many small batches share one, and CheckTick sees
  // to the last few. A world that has too many pairs already must be free to thin them out.
  moved_since_forecast_ += Excess(usage.displaced, before.displaced);
  if (MayOverflow(usage) && 4 * moved_since_forecast_ >= usage.displaced &&
      before.pairs <= limits_.max_contacts) {
    TAUT_RETURN_IF_ERROR(Forecast(world, usage));
    TAUT_RETURN_IF_ERROR(CheckRoomForPairs(Excess(usage.pairs, before.pairs)));
  }
  const size_t added_work = Excess(WorkOf(usage), WorkOf(before));
  if (added_work > 0) TAUT_RETURN_IF_ERROR(CheckWork(WorkOf(usage), limits_.max_work));
  if (late == nullptr) return absl::OkStatus();
  TAUT_RETURN_IF_ERROR(CheckCount("", added_work * (late->now - world.tick()), limits_.max_work,
                                  "units of work added to a correction", "max-work"));
  late->bodies += Excess(usage.bodies, before.bodies);
  late->constraints += Excess(usage.constraints, before.constraints);
  return absl::OkStatus();
}

Admission::Result Admission::Run(WorldState& state, const v1::Batch& batch, RequestScope& request,
                                 IdList& created, PresentCounts* late) {
  const BatchCost cost = BatchCost::Of(batch);
  if (cost.growing == 0) return {state.Run(batch, request, created)};

  const size_t creations = CountCreations(batch, state.prefabs());
  const absl::StatusOr<Reservation> memory = Reserve(kBytesPerObject * creations);
  if (!memory.ok()) return {Within("commands", memory.status()), /*refused=*/true};

  const Usage before = UsageOf(state.world());
  const size_t moved = moved_since_forecast_;
  moved_since_forecast_ +=
      cost.growing + cost.poses + (cost.whole_world > 0 ? before.displaced : 0);
  overlaps_ = 0;
  Result result;
  result.status = state.Run(batch, request, created, [&] {
    const absl::Status verdict = CheckGrowth(state.world(), before, late);
    result.refused = !verdict.ok();
    return Within("commands", verdict);
  });
  if (!result.status.ok()) moved_since_forecast_ = moved;
  if (result.refused) result.wasted = kWorkOfACreation * creations + overlaps_;
  return result;
}

}  // namespace taut::simulation

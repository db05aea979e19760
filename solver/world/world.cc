// The world as a whole: settings, stepping, saving and undoing.
#include "taut/world.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "solver/state/object_hash.h"
#include "solver/world/fracture.h"
#include "solver/world/invariants.h"
#include "solver/world/saved_world.h"
#include "solver/world/tolerance_check.h"
#include "solver/world/world_impl.h"
#include "taut/embed/checks.h"
#include "taut/embed/float_environment.h"

namespace taut {

namespace {

constexpr float kMinJointDamping = 1e-6F;

absl::Status CheckSettings(const WorldSettings& s) {
  TAUT_RETURN_IF_ERROR(
      CheckRange("tick_rate", s.tick_rate, limits::kMinTickRate, limits::kMaxTickRate));
  TAUT_RETURN_IF_ERROR(CheckLength("gravity", s.gravity, limits::kMaxGravity));
  TAUT_RETURN_IF_ERROR(CheckRange("substeps", s.substeps, 1, limits::kMaxSubsteps));
  TAUT_RETURN_IF_ERROR(CheckRange("iterations", s.iterations, 1, limits::kMaxIterations));
  TAUT_RETURN_IF_ERROR(CheckRange("damping", s.damping, kMinJointDamping, 1));
  TAUT_RETURN_IF_ERROR(CheckRange("tau", s.tau, 0, s.damping));
  if (s.expected_tick_rate != 0) {
    TAUT_RETURN_IF_ERROR(CheckRange("expected_tick_rate", s.expected_tick_rate,
                                    limits::kMinTickRate, limits::kMaxTickRate));
  }
  TAUT_RETURN_IF_ERROR(CheckRange("max_substeps", s.max_substeps, 1, limits::kMaxSubsteps));
  TAUT_RETURN_IF_ERROR(CheckRange("min_substeps", s.min_substeps, 1, s.max_substeps));
  TAUT_RETURN_IF_ERROR(CheckRange("max_push_speed", s.max_push_speed, 0, kInfinity));
  if (s.restitution_threshold != kAutomaticThreshold) {
    TAUT_RETURN_IF_ERROR(
        CheckRange("restitution_threshold", s.restitution_threshold, 0, kInfinity));
  }
  TAUT_RETURN_IF_ERROR(CheckTolerance(s.tolerance));
  return CheckRange("max_distance", s.max_distance, 1, limits::kMaxDistance);
}

}  // namespace

absl::StatusOr<World> World::Create(const WorldSettings& settings, std::optional<SimdLevel> simd) {
  const std::vector<SimdLevel> levels = SupportedSimdLevels();
  const SimdLevel level = simd.value_or(levels.back());
  if (std::ranges::find(levels, level) == levels.end()) {
    return FieldError("simd", absl::StrCat("this CPU has no ", std::string(SimdLevelName(level))),
                      absl::StatusCode::kFailedPrecondition);
  }
  World world(std::make_unique<Impl>(level));
  State& state = world.impl_->state;
  state.bodies.Add({});  // kWorldSlot
  state.motions.Resize(1);
  state.proxies.Resize(1);
  state.details.Resize(1);
  state.body_groups.Resize(1);
  state.rig_levels.Resize(1);
  state.groups.Add({});
  state.group_work.Resize(1);
  TAUT_RETURN_IF_ERROR(world.SetSettings(settings));
  return world;
}

World::World(std::unique_ptr<Impl> parts) : impl_(std::move(parts)) {}
World::World(World&&) noexcept = default;
World& World::operator=(World&&) noexcept = default;
World::~World() = default;

void World::Step(Changes* changes) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  AssertInvariants(state);  // as the edits left it
  impl_->stepper.Step(
      state, [&] { return state.feature_counts.brittle > 0 && ShedStruckChildren(*this); });
  impl_->reporter.Report(state, /*after_tick=*/true, changes);
  impl_->stepper.EndStage(TickStage::kReport);
  AssertInvariants(state);
}

void World::Flush(Changes& changes) {
  const StandardFloatEnvironment environment;
  impl_->reporter.Report(impl_->state, /*after_tick=*/false, &changes);
}

void World::Ask(std::span<const Query> queries, Answers& answers) const {
  const StandardFloatEnvironment environment;
  impl_->query_executor.Ask(impl_->state, queries, answers);
}

// In this order, nothing is in use when it goes, so none of these can fail.
void World::Clear() {
  for (const ConstraintId id : ConstraintIds()) DeleteConstraint(id).IgnoreError();
  for (const BodyId id : BodyIds()) DeleteBody(id).IgnoreError();
  for (const GroupId id : GroupIds()) DeleteGroup(id).IgnoreError();
  for (const ShapeId id : ShapeIds()) DeleteShape(id).IgnoreError();
}

absl::Status World::Transact(absl::FunctionRef<absl::Status()> edits) {
  State& state = impl_->state;
  StateHeader before = state;
  state.Visit([](auto& array) { array.BeginTransaction(); });
  absl::Status status = edits();
  state.Visit([&](auto& array) { array.EndTransaction(status.ok()); });
  if (!status.ok()) static_cast<StateHeader&>(state) = std::move(before);
  return status;
}

std::shared_ptr<const SavedWorld> World::Save() {
  auto saved = std::make_shared<SavedWorld>();
  saved->header = impl_->state;
  impl_->state.Visit([&](auto& array) { saved->arrays.push_back(array.Save()); });
  return saved;
}

void World::Restore(const SavedWorld& saved) {
  static_cast<StateHeader&>(impl_->state) = saved.header;
  impl_->stepper.ForgetRaisedRigs();
  auto next = saved.arrays.begin();
  impl_->state.Visit([&](auto& array) { array.Restore(*next++); });
}

NextIds World::next_ids() const {
  const State& state = impl_->state;
  return {state.next_shape_id, state.next_body_id, state.next_constraint_id, state.next_group_id};
}

void World::SkipIds(const NextIds& next) {
  // 0 comes after the greatest.
  const auto skip = [](uint32_t& counter, uint32_t id) {
    counter = std::max(counter - 1, id - 1) + 1;
  };
  State& state = impl_->state;
  skip(state.next_shape_id, next.shape);
  skip(state.next_body_id, next.body);
  skip(state.next_constraint_id, next.constraint);
  skip(state.next_group_id, next.group);
}

uint64_t World::tick() const { return impl_->state.tick; }
uint64_t World::hash() const { return HashWorld(settings(), impl_->state.hash_sum); }
uint64_t World::RecomputeHash() const {
  return HashWorld(settings(), SumOfObjectHashes(impl_->state));
}
SimdLevel World::simd() const { return impl_->simd; }
const StepStats& World::stats() const { return impl_->stepper.stats(); }
const std::vector<RaisedRig>& World::raised_rigs() const { return impl_->stepper.raised_rigs(); }
void World::SetClock(Clock seconds_now) { impl_->stepper.SetStopwatch({seconds_now}); }
const WorldSettings& World::settings() const { return impl_->state.settings; }

WorldCounts World::counts() const {
  const State& state = impl_->state;
  return {state.shapes->size(), state.body_slots.size(), state.joint_slots.size(),
          state.group_slots.size()};
}

absl::Status World::SetSettings(const WorldSettings& settings) {
  const StandardFloatEnvironment environment;
  TAUT_RETURN_IF_ERROR(CheckSettings(settings));
  State& state = impl_->state;
  const WorldSettings old = std::exchange(state.settings, settings);
  state.substep_settings = SubstepSettingsOf(settings);
  if (old.tolerance > 0 && settings.tolerance == 0) {
    for (uint32_t slot = 0; slot < state.bodies.slots(); ++slot) SetRigLevel(state, slot, {});
  }
  const bool stricter =
      settings.tolerance > 0 && (old.tolerance == 0 || settings.tolerance < old.tolerance);
  if (stricter || settings.gravity != old.gravity || (old.allow_sleep && !settings.allow_sleep)) {
    for (uint32_t slot = 0; slot < state.bodies.slots(); ++slot) WakeBody(state, slot);
  }
  return absl::OkStatus();
}

}  // namespace taut

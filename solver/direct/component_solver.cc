#include "solver/direct/component_solver.h"

#include <Eigen/Geometry>
#include <algorithm>

#include "solver/direct/correction.h"
#include "solver/direct/targets.h"
#include "solver/state/object_hash.h"
#include "solver/state/tolerances.h"
#include "taut/embed/rotation.h"

namespace taut {
namespace {

// A solve that misses a rate by more has rows that contradict each other.
constexpr double kFailedRate = 0.02;    // m/s or rad/s
constexpr double kIrresistible = 1e20;  // N s or N m s
// Errors that are left alone.
constexpr double kJointSlop = 2e-5;    // m or rad
constexpr double kContactSlop = 2e-4;  // m
constexpr double kLoopSlop = 2e-6;     // rad; redundant axes that are out of line drag
constexpr int kMaxCorrections = 8;
// A correction that leaves this share of an error above this size is made more cautious.
constexpr double kStalled = 0.6, kNotableError = 5e-4;  // m or rad
constexpr double kMaxAddedInertia = 0.01;               // of the rig's
// A change of spin that turns a body farther in a sub-step is an impact.
constexpr double kMaxJolt = 0.005;    // rad
constexpr double kSmallChange = 0.2;  // of the spin
// A chord is shorter than its arc, so following one may gain this much for half a sub-step.
constexpr double kEnergySlack = 1.02;
constexpr int kMaxCurveRounds = 2;
// In a tick, of a large rig that only the world's tolerance has made direct.
constexpr uint64_t kMaxWorkPerBlock = 1024;

Vec6 TwistOf(const TwistRow& row) { return Vec6::Of(row.linear, row.angular); }

}  // namespace

Fallback ComponentSolver::Begin(const SolveContext& context, const AtomKernels& kernels,
                                const Schedule& schedule, const Components& components,
                                uint32_t component) {
  context_ = context;
  const State& state = *context.state;
  rig_.Begin(context, kernels, components.BodiesOf(component), components.places());
  joint_slots_.clear();
  for (const Link& link : components.LinksOf(component)) {
    if (link.link_kind == LinkKind::kJoint) joint_slots_.push_back(link.item);
  }
  rig_.AddJoints(joint_slots_);
  stiffness_.Begin(rig_);
  contacts_.Clear();
  logged_.Clear();
  for (const Link& link : components.LinksOf(component).subspan(joint_slots_.size())) {
    const uint32_t first_block = rig_.sources.size();
    contacts_.Add(rig_, link);
    if (context.log != nullptr) logged_.Add(rig_, *context.log, link.item, first_block);
  }
  if (!rig_.system.Plan()) return Fallback::kTooLarge;

  rows_.clear();
  for (const uint32_t slot : components.BodiesOf(component)) rows_.push_back(schedule.RowOf(slot));
  for (uint32_t node = rig_.mover_count(); node < rig_.slots.size(); ++node) {
    const BodyMotion& motion = state.motions[rig_.slots[node]];
    rig_.system.velocities[node] = Vec6::Of(motion.linear_velocity, motion.angular_velocity);
  }
  for (size_t i = 0; i < rig_.readings.size(); ++i) {
    const BlockSource& source = rig_.sources[i];
    if (source.role != Role::kDrive) continue;
    if (state.groups[state.joints[rig_.joints[source.joint].slot].group].direct_motors) continue;
    rig_.system.blocks[i].type = RowType::kGiven;
    rig_.system.blocks[i].active_state = ActiveState::kFree;
  }
  failed_rate_ = CanContradict() ? kFailedRate : kUnbounded;
  shared_ = components.IsShared(component) ||
            std::ranges::any_of(components.BodiesOf(component),
                                [&](uint32_t slot) { return state.bodies[slot].vehicle; });
  most_work_ =
      IsRequested(state, components.LinksOf(component))
          ? UINT64_MAX
          : std::max<uint64_t>(2 * limits::kRigWorkBudget, kMaxWorkPerBlock * rig_.sources.size());
  loads_.Begin(rig_);
  return Fallback::kNone;
}

// Otherwise standing still meets every row, and a solve that misses is merely slow. Its answer is
// then still far better than iterating.
bool ComponentSolver::CanContradict() const {
  const System& system = rig_.system;
  const auto moves = [](const Vec6& velocity) { return Dot(velocity, velocity) > 0; };
  const auto is_driven = [&](const RowBlock& block) {
    return block.type == RowType::kBounded && block.supports == 0 && block.bound > kIrresistible;
  };
  return std::ranges::any_of(std::span(system.velocities).subspan(rows_.size()), moves) ||
         std::ranges::any_of(system.blocks, is_driven);
}

Fallback ComponentSolver::Run(const Pass& pass) {
  bool solved = true;
  switch (pass.kind) {
    case PassKind::kPrepare:
      solved = Prepare();
      break;
    case PassKind::kBiased:
      rig_.system.max_work = std::min(rig_.system.work + limits::kMaxDirectWork, most_work_);
      solved = SolveBeforeMove();
      break;
    case PassKind::kRelaxed:
      solved = SolveAfterMove(pass.substep);
      break;
  }
  if (solved) return Fallback::kNone;
  return rig_.system.work > rig_.system.max_work ? Fallback::kTooLarge : Fallback::kNoSolution;
}

void ComponentSolver::GatherVelocities() {
  for (uint32_t node = 0; node < rows_.size(); ++node) {
    rig_.system.velocities[node] = TwistOf(context_.rows.velocity[rows_[node]]);
  }
  rig_.CopyToShadows(rig_.system.velocities);
}

void ComponentSolver::ScatterVelocities() {
  for (uint32_t node = 0; node < rows_.size(); ++node) {
    TwistRow& row = context_.rows.velocity[rows_[node]];
    const Vec6 before = TwistOf(row);
    row.linear = Storable(rig_.system.velocities[node].linear());
    row.angular = Storable(rig_.system.velocities[node].angular());
    given_[node] += rig_.system.movers[node].MomentumAt(TwistOf(row) - before);
  }
}

void ComponentSolver::GatherPoses(int substeps_done) {
  seconds_ = context_.h * static_cast<float>(substeps_done);
  travel_.resize(rig_.slots.size());
  for (uint32_t node = 0; node < rows_.size(); ++node) {
    rig_.poses[node] = context_.rows.pose[rows_[node]];
    rig_.masses[node] = context_.rows.mass[rows_[node]];
    rig_.turns[node] = context_.rows.travel[rows_[node]].angular;
    travel_[node] = TwistOf(context_.rows.travel[rows_[node]]);
  }
  for (uint32_t node = rows_.size(); node < rig_.slots.size(); ++node) {
    const SubstepPose pose = SteadyPose(context_.state->motions[rig_.slots[node]], seconds_);
    rig_.poses[node] = {pose.travel.linear, pose.rotation};
    rig_.turns[node] = pose.travel.angular;
    travel_[node] = TwistOf(pose.travel);
  }
  rig_.Reweigh();
  rig_.Linearize();
  contacts_.Follow(rig_, travel_, seconds_);
}

bool ComponentSolver::Prepare() {
  System& system = rig_.system;
  for (uint32_t node = 0; node < rows_.size(); ++node) {
    system.velocities[node] = TwistOf(context_.rows.start_velocity[rows_[node]]);
  }
  GatherPoses(0);
  rig_.Weigh(0);
  NoteSpins();
  logged_.BeginSubstep(system);
  system.MeasureRates();
  for (size_t i = 0; i < rig_.readings.size(); ++i) {
    if (rig_.sources[i].role == Role::kDrive) system.blocks[i].target = DriveTarget(rig_, i);
  }
  GuessActiveSet(rig_);
  contacts_.GuessActiveSet(rig_);
  stiffness_.NoteLoads(rig_);
  stiffness_.Apply(rig_);
  given_.assign(rows_.size(), {});
  // Iterated rows expect the others on their bodies to be pulling already. Last tick's impulses
  // will not do for that: on a light link they are large, and cancel only at the old poses.
  if (!shared_) return true;
  if (!SolveStraight()) return false;
  ScatterVelocities();
  return true;
}

void ComponentSolver::NoteSpins() {
  spins_.resize(rows_.size());
  for (size_t node = 0; node < rows_.size(); ++node) {
    spins_[node] = rig_.system.velocities[node].angular();
  }
}

void ComponentSolver::IterateMotors() {
  for (size_t i = 0; i < rig_.readings.size(); ++i) {
    RowBlock& block = rig_.system.blocks[i];
    if (block.type == RowType::kGiven && rig_.sources[i].role == Role::kDrive)
      rig_.system.Relax(block);
  }
}

bool ComponentSolver::SolveStraight() {
  System& system = rig_.system;
  GatherVelocities();
  for (uint32_t node = 0; node < rows_.size(); ++node) {
    Mover& mover = system.movers[node];
    mover.momentum = mover.MomentumAt(system.velocities[node]) - given_[node];
  }
  SetTargetsBeforeMove(rig_);
  contacts_.SetTargetsBeforeMove(rig_);
  IterateMotors();
  stiffness_.ForgetLoads();
  stiffness_.NoteLoads(rig_);
  stiffness_.ClearReference(rig_);
  double miss = stiffness_.Solve(rig_);
  while (loads_.BreakOverloaded(rig_)) miss = stiffness_.Solve(rig_);
  return miss < failed_rate_;
}

bool ComponentSolver::SolveBeforeMove() {
  if (!SolveStraight()) return false;
  FollowCurves();

  logged_.NoteApproach(rig_.system);
  moved_with_ = rig_.system.velocities;
  ScatterVelocities();
  return true;
}

// The largest turn that a change of spin since NoteSpins makes in a sub-step, but for what is small
// beside the spin itself.
double ComponentSolver::Jolt() const {
  double jolt = 0;
  for (uint32_t node = 0; node < rows_.size(); ++node) {
    const Triple change = rig_.system.velocities[node].angular() - spins_[node];
    if (change.squaredNorm() <= jolt * jolt) continue;
    jolt = std::max(jolt, change.norm() - kSmallChange * spins_[node].norm());
  }
  return rig_.h() * jolt;
}

// In an impact the spins foretell no curve. And where a chain snaps straight, following one takes
// more force than the stiffening allows for. The straight answer then stands, which loses energy.
void ComponentSolver::FollowCurves() {
  System& system = rig_.system;
  const double trust = std::clamp(2 - 2 * Jolt() / kMaxJolt, 0.0, 1.0);
  if (trust == 0) return;
  SaveTargets();
  moved_with_ = system.velocities;
  const double most_energy = kEnergySlack * std::max(system.FreeEnergy(), system.Energy());
  for (int round = 0; round < kMaxCurveRounds; ++round) {
    const double change = BendTargetsAlongCurves(rig_, trust);
    const bool refers = round == 0 && stiffness_.active();
    if (!refers && change * rig_.h() < kJointSlop / (round == 0 ? 100 : 4)) return;
    if (refers) stiffness_.ReferTo(rig_, system.velocities);
    NoteSpins();
    const bool solved = system.Solve() < kFailedRate;
    if (solved && Jolt() < kMaxJolt && system.Energy() <= most_energy) continue;
    RestoreTargets();
    system.velocities = moved_with_;
    return;
  }
}

bool ComponentSolver::SolveAfterMove(int substep) {
  System& system = rig_.system;
  GatherPoses(substep + 1);
  CloseGaps();
  stiffness_.Apply(rig_);
  GatherVelocities();
  // The impulses have acted along the old rows, and only their changes act along the new.
  const std::span<const Vec6> impulses = system.SumImpulses();
  for (uint32_t node = 0; node < rows_.size(); ++node) {
    Mover& mover = system.movers[node];
    mover.momentum = mover.MomentumAt(system.velocities[node]) - impulses[node];
  }
  stiffness_.ReferTo(rig_, moved_with_);
  SetTargetsAfterMove(rig_);
  contacts_.SetTargetsAfterMove(rig_);
  IterateMotors();
  const double most_energy = kEnergySlack * system.Energy();
  if (!(system.Solve() < failed_rate_)) return false;
  if (stiffness_.active() && system.Energy() > most_energy) {
    // It came out of the reference.
    stiffness_.ClearReference(rig_);
    if (!(system.Solve() < failed_rate_)) return false;
  }
  if (rig_.has_loop()) system.RelieveLocks();
  while (loads_.BreakOverloaded(rig_)) {
    if (!(system.Solve() < failed_rate_)) return false;
  }

  logged_.NoteImpulses(system);
  logged_.BeginSubstep(system);
  loads_.EndSubstep(rig_);
  NoteSpins();
  ScatterVelocities();
  return true;
}

void ComponentSolver::SaveTargets() {
  saved_targets_.assign(rig_.system.blocks.begin(), rig_.system.blocks.end());
}

void ComponentSolver::RestoreTargets() {
  for (size_t i = 0; i < saved_targets_.size(); ++i) {
    static_cast<BlockTarget&>(rig_.system.blocks[i]) = saved_targets_[i];
  }
  rig_.system.Invalidate();
}

void ComponentSolver::CloseGaps() {
  // Floats cannot place the anchors of a large rig any better.
  const double slop = kJointSlop + 2e-7 * rig_.extent();
  RigErrors errors = ErrorsOf(rig_);
  const bool aligned = !rig_.has_loop() || errors.aligned < kLoopSlop;
  if (aligned && errors.joints < slop && errors.contacts < kContactSlop) return;
  SaveTargets();
  CorrectionLimits limits = {.max_push = rig_.h() * context_.state->settings.max_push_speed};
  for (int round = 0; round < kMaxCorrections; ++round) {
    if (!SolveCorrection(rig_, stiffness_, limits)) break;
    for (uint32_t node = 0; node < rows_.size(); ++node) {
      const Vec6& step = rig_.system.velocities[node];
      rig_.Displace(node, Storable(step.linear()), Storable(step.angular()));
      travel_[node] += step;
      TwistRow& travel = context_.rows.travel[rows_[node]];
      PoseRow& pose = context_.rows.pose[rows_[node]];
      travel.linear = pose.shift = rig_.poses[node].shift;
      travel.angular = Storable(travel_[node].angular());
      pose.rotation = rig_.poses[node].rotation;
    }
    rig_.Linearize();
    contacts_.Follow(rig_, travel_, seconds_);
    const double before = std::exchange(errors, ErrorsOf(rig_)).joints;
    const bool stalled = errors.joints > kStalled * before && errors.joints > kNotableError &&
                         limits.added_inertia < kMaxAddedInertia * rig_.inertia();
    if (errors.joints < slop || (!stalled && std::fabs(errors.joints - before) < 0.05 * before))
      break;
    const double added =
        stalled ? std::max(10 * limits.added_inertia, kMaxAddedInertia / 100 * rig_.inertia())
                : limits.added_inertia;
    limits = {.max_push = 0, .added_inertia = added, .mends = false};
  }
  RestoreTargets();
  std::copy(moved_with_.begin(), moved_with_.end(), rig_.system.velocities.begin());
}

void ComponentSolver::FollowImpacts(const TwistRow* travel) {
  bends_.assign(rig_.slots.size(), {});
  for (uint32_t node = 0; node < rows_.size(); ++node) bends_[node] = TwistOf(travel[rows_[node]]);
  contacts_.ShiftSeparations(rig_, bends_);
}

void ComponentSolver::Inspect(std::vector<Suspect>& suspects) const {
  for (const RigJoint& joint : rig_.joints) {
    const Joint& record = context_.state->joints[joint.slot];
    const float tolerance = JointToleranceOf(*context_.state, context_.settings, record);
    if (tolerance == kInfinity) continue;
    double gap = 0, angle = 0;
    for (uint32_t block = joint.first_block; block < joint.end_block; ++block) {
      const BlockSource& source = rig_.sources[block];
      if (source.rigid()) (source.angular ? angle : gap) += source.Error().squaredNorm();
    }
    suspects.push_back({LinkKind::kJoint, joint.slot, record.a, record.b, tolerance,
                        Storable(std::sqrt(gap)), Storable(std::sqrt(angle))});
  }
}

uint64_t ComponentSolver::Store() {
  State& state = *context_.state;
  uint64_t hash_gain = contacts_.Store(rig_, state);
  for (size_t i = 0; i < rig_.joints.size(); ++i) {
    const RigJoint& joint = rig_.joints[i];
    uint32_t atom = state.joints[joint.slot].first_atom;
    for (uint32_t block = joint.first_block; block < joint.end_block; ++block) {
      state.atoms.Edit(atom).force = Storable(Triple(rig_.system.blocks[block].impulse / rig_.h()));
      atom = state.atoms[atom].next;
    }
    JointLoad& load = state.joint_loads.Edit(joint.slot);
    loads_.Store(i, state.settings.tick_rate, load);
    hash_gain += ReplaceHash(load.hash, HashJoint(state, joint.slot));
  }
  return hash_gain;
}

}  // namespace taut

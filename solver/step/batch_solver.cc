#include "solver/step/batch_solver.h"

#include <algorithm>
#include <utility>

#include "solver/contacts/special_contacts.h"
#include "solver/core/prefetch.h"
#include "solver/core/work_meter.h"
#include "solver/rows/softness.h"
#include "solver/state/tolerances.h"
#include "taut/assert.h"

namespace taut {
namespace {

// Asking for lanes a bundle ahead gains a batch this deep a fifth, where memory is slow. It would
// cost a small batch a tenth.
constexpr uint32_t kDepthPastCache = 3;

constexpr float kPrecessingTurn = 0.01F;  // rad, in a sub-step

void PrefetchBody(const State& state, uint32_t slot) {
  Prefetch(state.bodies[slot]);
  Prefetch(state.motions[slot]);
  Prefetch(state.proxies[slot]);
}

void PrefetchResults(const State& state, LinkKind link_kind, const Bundle& bundle) {
  for (const uint32_t item : std::span(bundle.items).first(bundle.count)) {
    if (link_kind == LinkKind::kJoint) {
      Prefetch(state.joints[item].first_atom);
      Prefetch(state.joint_loads[item]);
    } else {
      Prefetch(state.manifolds[item]);
    }
  }
}

}  // namespace

void BatchSolver::Solve(const SolverTick& tick, const Batch& batch) {
  tick_ = &tick;
  depth_ = batch.depth;
  nodes_ = tick.schedule.NodesOf(batch);
  AllocateRows(batch);

  // The state is untouched so far, so a tick in which a component falls back can start again.
  do {
    direct_.Begin(tick.direct, context_, tick.schedule, nodes_[Batch::kBoosted]);
  } while (!TryTick());

  Inspect();
  if (rejects_ && depth_ > 0) return;  // it is one island

  std::fill_n(strain_.begin(), batch.rows, 0);
  Store(Batch::kBoosted);
  for (uint32_t level = 0; level <= depth_; ++level) {
    ForLevel(level, [&](uint32_t node) {
      if (level == depth_ && unfinished_) Descend(node, *unfinished_);
      Store(node);
    });
  }
  const auto accepted = [&](uint32_t slot) { return Accepts(slot); };
  SolverWorker& worker = tick.workers.local();
  worker.hash_gain += direct_.Store(accepted, worker.manifolds);
  worker.hash_gain += scalar_.Store(scalar_job(), accepted);
  impacts_.AddJointLoads(tick.state, accepted);
}

uint32_t BatchSolver::CountLinks(LinkKind link_kind) const {
  uint32_t count = 0;
  for (const Node& node : nodes_) count += node.link_count[static_cast<size_t>(link_kind)];
  return count;
}

void BatchSolver::Inspect() {
  rejects_ = false;
  const bool may_have_stacks = depth_ == 0;
  if (!may_have_stacks && CountLinks(LinkKind::kJoint) == 0) return;
  const auto inspect = [&](uint32_t node) {
    NodeLanes& lanes = lanes_[node];
    lanes.suspects.clear();
    for (const Run& run : lanes.runs) {
      const ConstraintKernels& kernels = tick_->kernels[run.link_kind];
      if (kernels.inspect == nullptr || (run.link_kind != LinkKind::kJoint && !may_have_stacks))
        continue;
      kernels.inspect(context_, lanes.BundlesOf(run), lanes.suspects);
    }
  };
  ForBodyNodes(inspect);
  for (uint32_t node = 1; node < 1U << depth_; ++node) inspect(node);
  direct_.Inspect(lanes_[Batch::kBoosted].suspects);
  scalar_.Inspect(scalar_job(), lanes_[Batch::kBoosted].suspects);
  for (const NodeLanes& lanes : std::span(lanes_).first(nodes_.size())) {
    rejects_ |= tick_->verdicts.Judge(tick_->state, tick_->islands, lanes.suspects);
  }
}

bool BatchSolver::Accepts(uint32_t slot) const {
  return !rejects_ || !tick_->state.bodies[slot].dynamic() ||
         !tick_->verdicts.Rejects(tick_->islands.IslandOf(slot));
}

void BatchSolver::MarkRejectedLanes(NodeLanes& lanes) const {
  for (const Run& run : lanes.runs) {
    for (Bundle& bundle : std::span(lanes.bundles).subspan(run.first, run.count)) {
      for (uint32_t lane = 0; lane < bundle.count; ++lane) {
        const bool joint = run.link_kind == LinkKind::kJoint;
        if (Accepts(slots_[bundle.b[lane]]) && (!joint || Accepts(slots_[bundle.a[lane]])))
          continue;
        bundle.rejected |= 1 << lane;
        lanes.manifolds -= joint ? 0 : 1;
      }
    }
  }
}

bool BatchSolver::TryTick() {
  Prepare();
  if (!direct_.empty()) {
    // Components prepare last, so that they feel every other row's warm start.
    ForBodyNodes([](uint32_t /*node*/) {});
    if (!direct_.Run({PassKind::kPrepare})) return false;
  }
  const bool bounces =
      direct_.bounces() ||
      std::ranges::any_of(std::span(lanes_).first(nodes_.size()), &NodeLanes::bounces);
  keeps_settled_ = bounces || context_.log != nullptr;
  for (int substep = 0; substep < context_.settings.substeps; ++substep) {
    if (!SolveSubstep(substep, bounces)) return false;
  }
  return true;
}

void BatchSolver::Prepare() {
  context_.rows.impact_velocity = context_.rows.impact_travel = nullptr;
  impacts_.BeginTick();
  Load(Batch::kBoosted);
  for (uint32_t level = 0; level < depth_; ++level) {
    ForLevel(level, [&](uint32_t node) { Load(node); });
  }
  unfinished_.reset();
  Sweep({PassKind::kPrepare}, /*integrates=*/false);
}

bool BatchSolver::SolveSubstep(int substep, bool bounces) {
  // The first sub-step's acceleration came with the load.
  context_.rows.settled_velocity = substep == 0 ? start_velocity_.data() : settled_velocity_.data();
  if (bounces) Bounce(substep);
  for (const PassKind kind : {PassKind::kBiased, PassKind::kRelaxed}) {
    const bool integrates = kind == PassKind::kRelaxed || (substep > 0 && !bounces);
    for (int i = 0; i < context_.settings.iterations; ++i) {
      if (!Sweep({kind, substep, i > 0}, integrates && i == 0)) return false;
    }
  }
  context_.rows.impact_velocity = context_.rows.impact_travel = nullptr;
  return true;
}

// Accelerates the bodies, and resolves the sub-step's impacts before any row can soak them up.
void BatchSolver::Bounce(int substep) {
  ForBodyNodes([&](uint32_t node) {
    if (substep > 0) Integrate(node, {PassKind::kBiased, substep});
  });
  ForContactRuns(
      [&](uint32_t node, const ContactLaneKernels& kernels, std::span<const Bundle> bundles) {
        kernels.find_impacts(context_, bundles, lanes_[node].impacts);
      });
  sites_.clear();
  for (NodeLanes& lanes : std::span(lanes_).first(nodes_.size())) {
    sites_.insert(sites_.end(), lanes.impacts.begin(), lanes.impacts.end());
    lanes.impacts.clear();
  }
  direct_.ListBouncyContacts(sites_);
  if (sites_.empty()) return;

  const BodyKernels& kernels = tick_->kernels.bodies;
  ForBodyNodes([&](uint32_t node) {
    kernels.read_free_velocity(free_velocity_.data(), nodes_[node].first_row, nodes_[node].end_row,
                               lanes_[node].body_lanes());
  });
  const ImpactJob job = {context_,
                         tick_->islands,
                         tick_->blows,
                         tick_->schedule,
                         nodes_,
                         tick_->direct.kernels,
                         std::span(free_velocity_).first(nodes_.back().end_row),
                         substep};
  if (!impacts_.Resolve(job, sites_)) return;

  context_.rows.impact_velocity = impacts_.velocity_changes();
  context_.rows.impact_travel = impacts_.travel_changes();
  ForBodyNodes([&](uint32_t node) {
    kernels.add_impacts(context_, nodes_[node].first_row, nodes_[node].end_row,
                        lanes_[node].body_lanes());
  });
  ForContactRuns(
      [&](uint32_t /*node*/, const ContactLaneKernels& contacts, std::span<const Bundle> bundles) {
        contacts.follow_impacts(context_, bundles);
      });
  direct_.FollowImpacts(context_.rows.impact_travel);
}

// For work that writes no body.
void BatchSolver::ForContactRuns(
    absl::FunctionRef<void(uint32_t, const ContactLaneKernels&, std::span<const Bundle>)> work) {
  const auto visit = [&](uint32_t node) {
    for (const Run& run : lanes_[node].runs) {
      if (run.link_kind == LinkKind::kJoint) continue;
      work(node, tick_->kernels.ContactLanes(run.link_kind), lanes_[node].BundlesOf(run));
    }
  };
  ForLevel(depth_, visit);
  for (uint32_t node = 0; node < 1U << depth_; ++node) visit(node);
}

// For the nodes that have rows of bodies, once each has finished its pass.
void BatchSolver::ForBodyNodes(absl::FunctionRef<void(uint32_t)> work) {
  ForLevel(depth_, [&](uint32_t leaf) {
    if (unfinished_) Descend(leaf, *unfinished_);
    work(leaf);
  });
  unfinished_.reset();
  work(Batch::kBoosted);
}

void BatchSolver::AllocateRows(const Batch& batch) {
  const auto grow = [](auto& vector, size_t size) { vector.resize(std::max(vector.size(), size)); };
  grow(lanes_, nodes_.size());
  grow(slots_, batch.rows);
  grow(velocity_, batch.rows);
  grow(start_velocity_, batch.rows);
  grow(travel_, batch.rows);
  grow(pose_, batch.rows);
  grow(mass_, batch.rows);
  grow(strain_, batch.rows);
  grow(settled_velocity_, batch.rows);
  grow(free_velocity_, batch.rows);
  context_ = SubstepContext(tick_->state, batch.substep_factor);
  context_.rows = {slots_.data(),  velocity_.data(), start_velocity_.data(),
                   travel_.data(), pose_.data(),     mass_.data()};
  const float leeway = LeewayOf(
      batch.body_count, CountLinks(LinkKind::kJoint) + CountLinks(LinkKind::kDynamicContact));
  context_.settings = Eased(WithLeeway(context_.settings, leeway), batch.stiffness, context_.h);
  context_.poses_edited = batch.edits_poses;
  context_.past_cache = batch.depth >= kDepthPastCache;
  if (tick_->state.feature_counts.locked > 0) {
    grow(locks_, batch.rows);
    context_.rows.locks = locks_.data();
  }
  context_.rows.strain = strain_.data();
  context_.log = tick_->log;
  context_.crush_limits = tick_->crush_limits;
}

void BatchSolver::ForLevel(uint32_t level, absl::FunctionRef<void(uint32_t)> work) const {
  const uint32_t first = 1U << level;
  ParallelForEven(first, [&](uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; ++i) work(first + i);
  });
}

bool BatchSolver::LevelHas(uint32_t level, LinkKind link_kind) const {
  return std::ranges::any_of(nodes_.subspan(1U << level, 1U << level), [&](const Node& node) {
    return node.link_count[static_cast<size_t>(link_kind)] > 0;
  });
}

void BatchSolver::Load(uint32_t node) {
  TAUT_ASSERT(nodes_[node].first_row % kMaxLanes == 0 && nodes_[node].end_row <= slots_.size());
  NodeLanes& lanes = lanes_[node];
  tick_->workers.local().bundler.Build(tick_->state, tick_->kernels, tick_->schedule, nodes_[node],
                                       tick_->direct.components, slots_, lanes);
  tick_->kernels.bodies.load(context_, nodes_[node].first_row, nodes_[node].end_row,
                             lanes.body_lanes());
}

// False if a component has fallen back.
bool BatchSolver::Sweep(const Pass& pass, bool integrates) {
  ForLevel(depth_, [&](uint32_t leaf) {
    if (pass.kind == PassKind::kPrepare) Load(leaf);
    if (unfinished_) Descend(leaf, *unfinished_);
    if (integrates) Integrate(leaf, pass);
    Climb(leaf, pass);
  });
  for (uint32_t level = depth_; level-- > 0;) {
    if (LevelHas(level, LinkKind::kJoint))
      ForLevel(level, [&](uint32_t node) { Climb(node, pass); });
  }
  SolveBoosted(pass, integrates);
  scalar_.Run(scalar_job(), tick_->scalar, pass);
  if (pass.kind != PassKind::kPrepare && !pass.repeat && !direct_.Run(pass)) return false;
  for (uint32_t level = 0; level < depth_; ++level) {
    if (!LevelHas(level, LinkKind::kDynamicContact)) continue;
    ForLevel(level, [&](uint32_t node) { Descend(node, pass); });
  }
  unfinished_ = pass;
  return true;
}

void BatchSolver::Integrate(uint32_t node, const Pass& pass) {
  const BodyKernels& kernels = tick_->kernels.bodies;
  const Node& rows = nodes_[node];
  SpendWork(rows.body_count / 2);
  if (pass.kind == PassKind::kRelaxed) {
    kernels.move(context_, rows.first_row, rows.end_row, lanes_[node].body_lanes());
  } else {
    if (keeps_settled_) {
      std::copy(velocity_.begin() + rows.first_row, velocity_.begin() + rows.end_row,
                settled_velocity_.begin() + rows.first_row);
    }
    kernels.accelerate(context_, rows.first_row, rows.end_row, lanes_[node].body_lanes());
  }
}

void BatchSolver::Climb(uint32_t node, const Pass& pass) {
  for (const Run& run : lanes_[node].runs) {
    if (run.link_kind == LinkKind::kJoint) Execute(node, run, pass);
  }
}

void BatchSolver::Descend(uint32_t node, const Pass& pass) {
  for (const Run& run : lanes_[node].runs) {
    if (run.link_kind != LinkKind::kJoint) Execute(node, run, pass);
  }
}

// A run takes part in the last `multiplier` rounds, so that the final one has them all.
void BatchSolver::SolveBoosted(Pass pass, bool integrates) {
  const std::vector<Run>& runs = lanes_[Batch::kBoosted].runs;
  if (runs.empty()) return;
  if (integrates) Integrate(Batch::kBoosted, pass);
  const bool iterates = pass.kind != PassKind::kPrepare;
  int rounds = 1;
  for (const Run& run : runs) rounds = std::max<int>(rounds, iterates ? run.quality.multiplier : 1);
  const bool repeat = pass.repeat;
  for (int left = rounds; left > 0; --left) {
    for (const Run& run : runs) {
      pass.repeat = repeat || (iterates && left < run.quality.multiplier);
      if (left <= run.quality.multiplier) Execute(Batch::kBoosted, run, pass);
    }
  }
}

void BatchSolver::Execute(uint32_t node, const Run& run, const Pass& pass) {
  if (context_.poses_edited && run.link_kind == LinkKind::kJoint &&
      pass.kind == PassKind::kRelaxed && !pass.repeat) {
    tick_->kernels.stabilize(context_, pass.substep + 1 == context_.settings.substeps,
                             lanes_[node].BundlesOf(run));
  }
  Softness softness = SoftnessOf(context_, run.link_kind, run.quality.multiplier);
  // A row that gives way carries its load by its error, and projection takes that away.
  if (run.quality.projected) softness.damping = 1;
  softness.projected = run.quality.projected;
  const std::span<Bundle> bundles = std::span(lanes_[node].bundles).subspan(run.first, run.count);
  SpendWork(bundles.size() * bundles.front().count / 2);  // a pass has two sweeps
  if (run.link_kind != LinkKind::kJoint &&
      (context_.log != nullptr || context_.rows.locks != nullptr)) {
    return RunSpecialContacts(tick_->kernels[run.link_kind],
                              tick_->kernels.ContactLanes(run.link_kind), run.link_kind, context_,
                              pass, softness, bundles);
  }
  tick_->kernels[run.link_kind].run(context_, pass, softness, bundles);
}

// The precession of a body that spins fast needs to know what holds it; see Precessed.
void BatchSolver::AdvanceBodies(uint32_t node, SolverWorker& worker) {
  constexpr uint32_t kAhead = 3;
  const uint32_t first = nodes_[node].first_row, last = nodes_[node].end_row - 1;
  bool has_free_velocity = false;
  for (uint32_t row = first; row < first + nodes_[node].body_count; ++row) {
    if (context_.past_cache) PrefetchBody(tick_->state, slots_[std::min(row + kAhead, last)]);
    if (!Accepts(slots_[row])) continue;
    const Vec3& spin = velocity_[row].angular;
    Vec3 held;
    if (LengthSquared(context_.h * spin) > kPrecessingTurn * kPrecessingTurn) {
      if (!std::exchange(has_free_velocity, true)) {
        tick_->kernels.bodies.read_free_velocity(free_velocity_.data(), first, nodes_[node].end_row,
                                                 lanes_[node].body_lanes());
      }
      const Vec3 change = spin - free_velocity_[row].angular;
      const float size = LengthSquared(change);
      if (size > 1e-8F && size < LengthSquared(spin)) held = context_.inverse_h * change;
    }
    AdvanceDynamic(context_, tick_->query, row, held, worker);
  }
}

void BatchSolver::Store(uint32_t node) {
  SolverWorker& worker = tick_->workers.local();
  NodeLanes& lanes = lanes_[node];
  if (rejects_) MarkRejectedLanes(lanes);
  for (const Run& run : lanes.runs) {
    const std::span<const Bundle> bundles = lanes.BundlesOf(run);
    for (size_t i = 0; i < bundles.size(); ++i) {
      if (context_.past_cache && i + 1 < bundles.size()) {
        PrefetchResults(tick_->state, run.link_kind, bundles[i + 1]);
      }
      worker.hash_gain += tick_->kernels[run.link_kind].store(context_, bundles.subspan(i, 1));
    }
  }
  AdvanceBodies(node, worker);
  worker.manifolds += lanes.manifolds;
  worker.leaves += nodes_[node].body_count > 0 ? 1 : 0;
}

}  // namespace taut

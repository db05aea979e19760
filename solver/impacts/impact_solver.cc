#include "solver/impacts/impact_solver.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "solver/contacts/contact_log.h"
#include "solver/contacts/surfaces.h"
#include "solver/core/work_meter.h"
#include "solver/direct/rig.h"
#include "solver/joints/breaking.h"

namespace taut {
namespace {

// Of one contact in a tick, shared out among the sub-steps. After that the ordinary rows stop it,
// with no bounce.
constexpr float kMaxImpacts = 96;
// Bodies that overlap by this share of their thickness are wedged, and would rattle without end.
constexpr float kWedgedDepth = 0.25F;
constexpr size_t kMaxJoints = 16;

// What one hit may cost. A heap has many of them, and soaks them up whatever is done.
struct Effort {
  uint32_t points, row_updates;
  bool exact = false;
};
constexpr uint32_t kMaxSmallIsland = 6, kMaxWholeIsland = 8, kMaxMediumIsland = 192;
// A rebound of this speed rises 5 cm. In a medium island, a sub-step's first few such hits that
// need it are solved exactly.
constexpr float kVisibleRebound = 1;  // m/s
constexpr int kMaxExactHits = 2, kMaxExactBlows = 4;

Effort EffortFor(uint32_t island_bodies, float speed, bool visible, bool blow, bool heavy) {
  if (blow) return {heavy ? 64U : 12U, 256, /*exact=*/true};
  if (island_bodies > kMaxMediumIsland) return {6, 128};
  const bool small = island_bodies <= kMaxSmallIsland;
  // Among like masses, a few neighbours and the ground that PinSupported makes are enough.
  if (visible && !heavy && island_bodies > kMaxWholeIsland) return {12, 2048, /*exact=*/true};
  // Exact bounces at the speeds of jitter would keep an elastic stack from resting.
  if (visible || (small && speed > kLeastBlowSpeed)) return {128, 2048, /*exact=*/true};
  return {small ? 32U : 12U, 2048};
}

uint32_t MaxImpacts(const ImpactJob& job, const Manifold& manifold) {
  const float depth = -std::ranges::min(std::span(manifold.separation).first(manifold.count));
  if (depth > kWedgedDepth * manifold.thickness) return job.substep == 0 ? 1 : 0;
  return static_cast<uint32_t>(
      Clamp(kMaxImpacts * job.context.h / job.context.state->tick_seconds() + 0.5F, 2, 24));
}

// The weight that the contact takes off one of its bodies, times g.
float LiftOf(const SubstepPaths::Contact& contact, uint32_t body, const Vec3& gravity) {
  return (contact.site.a == body ? 1.0F : -1.0F) * Dot(contact.manifold.normal, gravity) *
         contact.manifold.load();
}

bool Has(const std::vector<uint32_t>& list, uint32_t item) {
  return std::ranges::find(list, item) != list.end();
}

}  // namespace

ImpactSolver::ImpactSolver() = default;
ImpactSolver::ImpactSolver(ImpactSolver&&) noexcept = default;
ImpactSolver::~ImpactSolver() = default;

bool ImpactSolver::Resolve(const ImpactJob& job, std::span<const ContactSite> sites) {
  job_ = &job;
  paths_.Begin(job);
  solved_exactly_.clear();
  node_of_.resize(std::max<size_t>(node_of_.size(), job.context.state->bodies.slots()));
  for (const ContactSite& site : sites) Forecast(paths_.Find(site), 0, 0);
  bool any = false;
  while (!hits_.empty()) {
    std::ranges::pop_heap(hits_, std::greater());
    const Hit hit = hits_.back();
    hits_.pop_back();
    if (hit.version == paths_[hit.contact].version) any |= Resolve(hit);
  }
  return any;
}

// Replaces the contact's hit, if it has one, with the next from `time` on.
void ImpactSolver::Forecast(uint32_t index, float time, uint32_t generation) {
  SubstepPaths::Contact& contact = paths_[index];
  ++contact.version;
  const SubstepPaths::Reading now = paths_.Read(index, time);
  if (now.fast == 0 || contact.impacts >= MaxImpacts(*job_, contact.manifold)) return;
  float when = kInfinity;
  for (unsigned bits = now.fast; bits != 0; bits &= bits - 1) {
    const int i = std::countr_zero(bits);
    when = Min(when, now.Closed(i) ? time : time - now.gaps[i] / (job_->context.h * now.rates[i]));
  }
  // A little past the end, so that rounding leaves none for the ordinary rows.
  if (!(when <= 1.001F)) return;
  hits_.push_back(
      {when, when == time ? generation : 0, contact.key, contact.place, index, contact.version});
  std::ranges::push_heap(hits_, std::greater());
}

bool ImpactSolver::Resolve(const Hit& hit) {
  ++paths_[hit.contact].impacts;
  const SubstepPaths::Contact& contact = paths_[hit.contact];
  const uint32_t island = job_->islands.IslandOf(contact.site.b);
  const SubstepPaths::Reading now = paths_.Read(hit.contact, hit.time);
  float speed = 0;
  for (uint32_t i = 0; i < contact.manifold.count; ++i) speed = Max(speed, -now.rates[i]);
  const bool blow = contact.manifold.restitution == 0;
  const bool affordable =
      std::ranges::count(solved_exactly_, island) < (blow ? kMaxExactBlows : kMaxExactHits);
  const bool visible = affordable && speed * contact.manifold.restitution > kVisibleRebound;
  if (blow && !affordable) return false;
  const auto& bodies = job_->context.state->bodies;
  const bool heavy = job_->blows.IsHeavy(bodies[contact.site.a], island) ||
                     job_->blows.IsHeavy(bodies[contact.site.b], island);
  const Effort effort = EffortFor(job_->islands.size(island), speed, visible, blow, heavy);
  // A contact that keeps being hit is jammed, and more work would not free it.
  const uint32_t budget = effort.row_updates >> (contact.impacts - 1) / 2;
  const bool exact = effort.exact && contact.impacts <= kMaxExactHits;
  GatherCluster(hit, effort.points, blow);
  if (exact && !job_->islands.has_joints(island)) PinSupported(hit);
  SpendWork(kWorkOfAConvexPair * points_.size());
  const bool solved = SolveCluster(hit.time, budget, exact);
  if ((visible || blow) && system_.solved_directly()) solved_exactly_.push_back(island);
  if (!solved) return false;
  LogPoints();
  for (uint32_t node = 0; node < bodies_.size(); ++node) {
    paths_.AddVelocity(bodies_[node], system_.VelocityChangeOf(node), hit.time);
  }
  for (const uint32_t body : bodies_) {
    for (const uint32_t contact : paths_.ContactsOf(body))
      Forecast(contact, hit.time, hit.generation + 1);
  }
  return true;
}

// Breadth first, so that what is left out of a large cluster is farthest from the hit.
void ImpactSolver::GatherCluster(const Hit& hit, uint32_t max_points, bool blow) {
  bodies_.clear();
  contacts_.clear();
  joints_.clear();
  points_.clear();
  AddContact(hit.contact, hit.time);
  const auto& bodies = job_->context.state->bodies;
  size_t next = 0;
  while (next < bodies_.size() && points_.size() < max_points) {
    const uint32_t body = bodies_[next++];
    AddJointsOf(body);
    for (const uint32_t contact : paths_.ContactsOf(body)) {
      if (points_.size() >= max_points || Has(contacts_, contact)) continue;
      const ContactSite& site = paths_[contact].site;
      const uint32_t other = site.a == body ? site.b : site.a;
      const bool aside = blow && !job_->blows.Reach(other) &&
                         bodies[other].inverse_mass > bodies[body].inverse_mass / 2;
      if (!aside) AddContact(contact, hit.time);
    }
  }
}

// A body below a steep hit is as good as the ground, if it rests on what the cluster has left out.
void ImpactSolver::PinSupported(const Hit& hit) {
  constexpr float kSteep = 0.7F;  // a cosine
  constexpr float kGroundMassRatio = 4;
  const State& state = *job_->context.state;
  const Vec3& gravity = state.settings.gravity;
  const ContactSite site = paths_[hit.contact].site;
  const Manifold struck = paths_[hit.contact].manifold;
  if (!(std::fabs(Dot(struck.normal, gravity)) > kSteep * Length(gravity))) return;
  const Position place = state.motions[site.b].center + struck.arm_b;
  float heaviest = kInfinity;  // its inverse mass
  for (const uint32_t body : bodies_) heaviest = Min(heaviest, state.bodies[body].inverse_mass);
  std::erase_if(bodies_, [&](uint32_t body) {
    if (body == site.a || body == site.b || Dot(state.motions[body].center - place, gravity) <= 0)
      return false;
    float borne = 0;  // times g
    for (const uint32_t index : paths_.ContactsOf(body)) {
      if (!Has(contacts_, index)) borne += Max(LiftOf(paths_[index], body, gravity), 0);
    }
    // A light ground that moves would drive the cluster with a force that it does not have.
    return 2 * borne * state.bodies[body].inverse_mass > LengthSquared(gravity) &&
           kGroundMassRatio * state.bodies[GroundBelow(body)].inverse_mass <= heaviest;
  });
  for (uint32_t node = 0; node < bodies_.size(); ++node) node_of_[bodies_[node]] = node;
}

void ImpactSolver::AddBody(uint32_t body) {
  if (!job_->context.state->bodies[body].dynamic() || Has(bodies_, body)) return;
  node_of_[body] = bodies_.size();
  bodies_.push_back(body);
}

void ImpactSolver::AddContact(uint32_t index, float time) {
  const SubstepPaths::Contact& contact = paths_[index];
  const SubstepPaths::Reading now = paths_.Read(index, time);
  const size_t before = points_.size();
  for (uint32_t i = 0; i < contact.manifold.count; ++i) {
    const bool hits = (now.fast >> i & 1) != 0;
    if (now.Closed(i) && (hits || contact.supports))
      points_.push_back({index, i, hits ? -now.rates[i] : 0});
  }
  if (points_.size() == before) return;
  contacts_.push_back(index);
  AddBody(contact.site.a);
  AddBody(contact.site.b);
}

void ImpactSolver::AddJointsOf(uint32_t body) {
  const State& state = *job_->context.state;
  const size_t first = joints_.size();
  state.joints.ForEach(body, [&](uint32_t joint, uint32_t /*other*/) {
    const Joint& record = state.joints[joint];
    if (record.listed && !record.flags.mending && !Has(joints_, joint)) joints_.push_back(joint);
  });
  std::ranges::sort(std::span(joints_).subspan(first), {},
                    [&](uint32_t joint) { return state.joints[joint].id; });
  joints_.resize(std::min(joints_.size(), kMaxJoints));
  for (const uint32_t joint : std::span(joints_).subspan(first)) {
    AddBody(state.joints[joint].a);
    AddBody(state.joints[joint].b);
  }
}

uint32_t ImpactSolver::NodeOf(uint32_t body, float time) {
  const uint32_t node = node_of_[body];
  if (node < bodies_.size() && bodies_[node] == body) return node;
  const State& state = *job_->context.state;
  if (!state.bodies[body].dynamic()) return system_.AddNode(paths_.VelocityAt(body, time));
  // It is pinned. With its own velocity it would lift the cluster as a kinematic body does.
  const uint32_t ground = GroundBelow(body);
  TwistRow velocity = paths_.VelocityAt(ground, time);
  velocity.linear +=
      Cross(velocity.angular, state.motions[body].center - state.motions[ground].center);
  return system_.AddNode(velocity);
}

// The heaviest body on the way down through the contacts that bear most.
uint32_t ImpactSolver::GroundBelow(uint32_t body) {
  constexpr int kMaxLayers = 32;
  const State& state = *job_->context.state;
  uint32_t ground = body;
  for (int layer = 0; layer < kMaxLayers && state.bodies[body].dynamic(); ++layer) {
    float most = 0;
    const uint32_t above = body;
    for (const uint32_t index : paths_.ContactsOf(above)) {
      const ContactSite& site = paths_[index].site;
      const float lift = LiftOf(paths_[index], above, state.settings.gravity);
      if (lift <= most) continue;
      most = lift;
      body = site.a == above ? site.b : site.a;
    }
    if (body == above) break;
    if (state.bodies[body].inverse_mass <= state.bodies[ground].inverse_mass) ground = body;
  }
  return ground;
}

// A joint that the impact would break is left out, and the ordinary rows then spend its budget.
bool ImpactSolver::SolveCluster(float time, uint32_t budget, bool exact) {
  const SolveContext& context = job_->context;
  const size_t first_impulse = joint_impulses_.size();
  do {
    system_.Clear();
    for (const uint32_t body : bodies_) {
      system_.AddNode(paths_.VelocityAt(body, time), context.rows.mass[job_->schedule.RowOf(body)],
                      context.state->bodies[body].locks);
    }
    for (Point& point : points_) {
      // NodeOf may read more contacts, which moves those that there are.
      const ContactSite site = paths_[point.contact].site;
      const uint32_t a = NodeOf(site.a, time);
      const uint32_t b = NodeOf(site.b, time);
      const Manifold& manifold = paths_[point.contact].manifold;
      point.row =
          system_.AddPoint(a, b, manifold, point.point,
                           BeltSlipOf(*context.state, site.a, site.b, manifold), point.speed > 0);
    }
    AddJointRows(time);
    if (!system_.Solve(budget, exact)) return false;
  } while (DropOverloadedJoints(first_impulse));
  return true;
}

// Only what is rigid has time to act.
void ImpactSolver::AddJointRows(float time) {
  joint_rows_.clear();
  if (joints_.empty()) return;
  const SolveContext& context = job_->context;
  if (rig_ == nullptr) rig_ = std::make_unique<Rig>();
  Rig& rig = *rig_;
  rig.Begin(context, job_->atom_kernels, bodies_, node_of_);
  rig.AddJoints(joints_);
  for (uint32_t node = 0; node < rig.slots.size(); ++node) {
    const SubstepPose pose = paths_.PoseOf(rig.slots[node]);
    rig.poses[node] = {pose.travel.linear, pose.rotation};
    if (node < bodies_.size())
      rig.masses[node] = context.rows.mass[job_->schedule.RowOf(bodies_[node])];
  }
  rig.Reweigh();
  rig.Linearize();

  const auto node_of = [&](uint32_t node) {
    return node < bodies_.size() ? node : system_.AddNode(paths_.VelocityAt(rig.slots[node], time));
  };
  for (size_t i = 0; i < rig.readings.size(); ++i) {
    const BlockSource& source = rig.sources[i];
    const RowBlock& block = rig.system.blocks[i];
    const bool limit = source.role == Role::kLimit;
    const bool at_high = limit && source.value[0] > source.high - kClosedGap;
    if (source.kind == AtomKind::kRope) continue;  // its two forces differ
    if (!source.rigid() || (limit && !at_high && source.value[0] > source.low + kClosedGap))
      continue;
    const uint32_t a = node_of(block.a);
    const uint32_t b = node_of(block.b);
    const float sign = at_high ? -1 : 1;
    for (int row = 0; row < block.size; ++row) {
      if ((source.dropped >> row & 1) != 0) continue;
      const auto& [force, torque_a, torque_b] = rig.readings[i].rows[row];
      joint_rows_.push_back(
          {system_.AddJointRow(a, b, {sign * force, sign * torque_a, sign * torque_b}, limit),
           source.joint, source.angular});
    }
  }
}

// Otherwise it books the joints' impulses, from `first` on.
bool ImpactSolver::DropOverloadedJoints(size_t first) {
  for (const uint32_t joint : joints_) joint_impulses_.push_back({joint});
  for (const auto [row, joint, angular] : joint_rows_) {
    JointImpulse& sum = joint_impulses_[first + joint];
    sum.force += system_.ImpulseOf(row) * system_.JacobianOf(row).force;
    if (angular) sum.torque += system_.ImpulseOf(row) * system_.JacobianOf(row).torque_b;
  }
  const size_t held = joints_.size();
  for (const auto& [joint, force, torque] : std::span(joint_impulses_).subspan(first)) {
    const BreakBudget budget = BreakBudgetOf(*job_->context.state, joint);
    if (Length(force) > budget.impulse || Length(torque) > budget.angular_impulse)
      std::erase(joints_, joint);
  }
  if (joints_.size() == held) return false;
  joint_impulses_.resize(first);
  return true;
}

void ImpactSolver::LogPoints() const {
  if (job_->context.log == nullptr) return;
  for (const Point& point : points_) {
    LoggedContact* logged = job_->context.log->Find(paths_[point.contact].site.manifold);
    const float impulse = system_.ImpulseOf(point.row);
    if (logged != nullptr && impulse > 0) logged->AddImpact(point.point, point.speed, impulse);
  }
}

void ImpactSolver::AddJointLoads(State& state, absl::FunctionRef<bool(uint32_t)> accepted) const {
  const auto rate = static_cast<float>(state.settings.tick_rate);
  for (const auto& [joint, force, torque] : joint_impulses_) {
    if (!accepted(state.joints[joint].a) || !accepted(state.joints[joint].b)) continue;
    JointLoad& load = state.joint_loads.Edit(joint);
    load.force += rate * force;
    load.torque += rate * torque;
  }
}

}  // namespace taut

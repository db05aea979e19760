#include "solver/projection/component_projector.h"

#include <algorithm>

#include "solver/direct/correction.h"

namespace taut {
namespace {

// Errors that are left alone, unless a tolerance asks for less.
constexpr float kSlop = 1e-4F;  // m or rad
// A lenient job starts only beyond these. Bodies that are nudged on every tick never come to rest.
constexpr double kNotableGap = 5e-4, kNotableAngle = 0.01;  // m, rad
// A step looks this far around each body for obstacles, and moves it no farther.
constexpr float kMinReach = 0.02F, kMaxReach = 0.5F;  // m
// Steps in a row that may fail to improve on the best.
constexpr int kMaxIdleSteps = 3;

Symmetric3 InverseInertiaOf(const Body& body, const Quat& rotation) {
  const Mat3 axes = ToMatrix(rotation * body.principal_axes);
  const auto column = [&](const Vec3& axis) {
    return Rotate(axes, Scale(body.inverse_moments, Unrotate(axes, axis)));
  };
  const Vec3 x = column({1, 0, 0});
  const Vec3 y = column({0, 1, 0});
  return {x.x, y.y, column({0, 0, 1}).z, x.y, x.z, y.z};
}

bool HasNotableError(const Rig& rig, double gap) {
  return std::ranges::any_of(rig.sources, [&](const BlockSource& source) {
    return source.rigid() && source.Error().norm() > (source.angular ? kNotableAngle : gap);
  });
}

}  // namespace

void ComponentProjector::TakeMasses() {
  for (uint32_t node = 0; node < rig_.mover_count(); ++node) {
    const Body& body = rig_.state().bodies[rig_.slots[node]];
    rig_.masses[node] = {InverseInertiaOf(body, rig_.poses[node].rotation), body.inverse_mass};
  }
  rig_.Reweigh();
}

void ComponentProjector::Begin(const ProjectionJob& job, uint32_t component) {
  rig_.Begin(SubstepContext(job.state, 1), job.kernels, job.components.BodiesOf(component),
             job.components.places());
  joint_slots_.clear();
  for (const Link& link : job.components.LinksOf(component)) joint_slots_.push_back(link.item);
  rig_.AddJoints(joint_slots_);
  stiffness_.Begin(rig_);
  ground_ = rig_.AddFixed(kWorldSlot);
  obstacles_.Begin(job.state, job.query, job.stale_proxies);
  TakeMasses();
  rig_.Linearize();
}

void ComponentProjector::AddBarriers(float margin) {
  for (uint32_t node = 0; node < rig_.mover_count(); ++node) {
    const PoseRow& pose = rig_.poses[node];
    for (const Barrier& barrier : obstacles_.Find(rig_.slots[node], pose, {}, margin)) {
      const Triple room = {Max(barrier.RoomAt(pose), 0), 0, 0};
      const Vec3 torque = Cross(Rotate(pose.rotation, barrier.point), barrier.normal);
      rig_.AddBlock(ground_, node, 1, {.role = Role::kNormal, .value = room}).rows[0] =
          RowBlock::RowOf(Widened(barrier.normal), Triple::Zero(), Widened(torque));
    }
  }
}

// Where the joints cannot close, the steps need not get anywhere, so the best poses are kept.
void ComponentProjector::CloseTogether(int max_steps, double slop) {
  RigErrors errors = ErrorsOf(rig_);
  if (errors.joints < slop) return;
  const bool factored = rig_.system.Plan();
  const uint32_t joint_blocks = rig_.sources.size();
  double least = errors.squares;
  best_ = rig_.poses;
  for (int step = 0, idle = 0; step < max_steps && errors.joints >= slop && idle < kMaxIdleSteps;
       ++step) {
    const float reach = Clamp(static_cast<float>(8 * errors.joints), kMinReach, kMaxReach);
    TakeMasses();
    AddBarriers(reach);
    rig_.Weigh(0);
    stiffness_.ForgetLoads();
    if (!SolveCorrection(rig_, stiffness_, {.max_shift = reach, .factored = factored})) break;
    rig_.DropBlocksFrom(joint_blocks);
    for (uint32_t node = 0; node < rig_.mover_count(); ++node) {
      const PoseRow before = rig_.poses[node];
      const Vec6& displacement = rig_.system.velocities[node];
      rig_.Displace(node, Storable(displacement.linear()), Storable(displacement.angular()));
      rig_.poses[node] = obstacles_.Slide(rig_.slots[node], before, rig_.poses[node]);
    }
    rig_.Linearize();
    errors = ErrorsOf(rig_);
    idle = errors.squares < 0.9999 * least ? 0 : idle + 1;
    if (errors.squares < least) {
      least = errors.squares;
      best_ = rig_.poses;
    }
  }
  rig_.poses = best_;
}

uint64_t ComponentProjector::Project(const ProjectionJob& job, uint32_t component,
                                     std::vector<ProjectedBody>& moved) {
  Begin(job, component);
  double notable_gap = kNotableGap;
  for (const Link& link : job.components.LinksOf(component)) {
    const float tolerance = job.state.groups[link.group].tolerance;
    if (tolerance > 0) notable_gap = std::min<double>(notable_gap, tolerance / 2);
  }
  if (job.lenient && !HasNotableError(rig_, notable_gap)) return 0;
  const double slop = std::min<double>(kSlop, notable_gap);
  if (job.projection == Projection::kShock && ErrorsOf(rig_).joints >= slop) {
    shock_.Propagate(rig_, obstacles_, slop / 2);
    rig_.Linearize();
  }
  // After a shock, this closes loops, and the joints of bodies that something held back.
  CloseTogether(job.max_steps, slop);

  for (uint32_t node = 0; node < rig_.mover_count(); ++node) {
    const auto& [shift, rotation] = rig_.poses[node];
    const uint32_t slot = rig_.slots[node];
    if (shift != Vec3{} || rotation != job.state.motions[slot].rotation) {
      moved.push_back({slot, shift, rotation});
    }
  }
  return rig_.system.work + obstacles_.work;
}

}  // namespace taut

#include "solver/quality/dead_load.h"

#include "solver/state/atom_kinds.h"

namespace taut {
namespace {

// A linkage or a taut span pulls harder than its load weighs.
constexpr float kLoopLeverage = 4;

constexpr Signature kLinearHolds = SignatureWhere(
    [](const AtomTraits& atom) { return IsLinear(atom.kind) && !IsDrive(atom.kind); });

// The part of a torque that the joint does not let turn it.
Vec3 ResistedPart(const State& state, const Joint& joint, const Vec3& torque) {
  const auto has = [&](AtomKind kind) { return (joint.signature & SignatureOf(kind)) != 0; };
  const auto is_rigid = [&](AtomKind kind) { return (joint.rigid_atoms & SignatureOf(kind)) != 0; };
  if (is_rigid(AtomKind::kAngleLock)) return torque;
  if (!is_rigid(AtomKind::kAxisLock)) return {};
  if (has(AtomKind::kTwistDrive)) return torque;
  const Vec3 axis = Rotate(state.motions[joint.a].rotation * joint.frame_a, {1, 0, 0});
  return torque - Dot(torque, axis) * axis;
}

}  // namespace

// Leaves are taken off one by one, each adding its weight to the body that it hangs from.
void DeadLoads::Find(const State& state, const RigFinder& finder) {
  const std::span<const Link* const> links = finder.links();
  branches_.resize(state.bodies.slots());
  hung_.assign(links.size(), kNone);
  for (const uint32_t slot : finder.bodies())
    branches_[slot] = {1 / state.bodies[slot].inverse_mass};
  for (uint32_t place = 0; place < links.size(); ++place) {
    const Link& link = *links[place];
    if (!IsRigLink(state, link)) continue;
    for (const auto& [slot, is_dynamic] :
         {std::pair(link.a, link.a_is_dynamic), std::pair(link.b, link.b_is_dynamic)}) {
      if (!is_dynamic) continue;
      ++branches_[slot].degree;
      branches_[slot].places ^= place;
    }
  }
  for (uint32_t slot : finder.bodies()) {
    while (branches_[slot].degree == 1) {
      Branch& leaf = branches_[slot];
      const Link& link = *links[leaf.places];
      hung_[leaf.places] = slot;
      leaf.degree = 0;
      if (!link.a_is_dynamic || !link.b_is_dynamic) break;
      const uint32_t parent = link.a ^ link.b ^ slot;
      Branch& stem = branches_[parent];
      stem.mass += leaf.mass;
      stem.moment +=
          leaf.moment + leaf.mass * (state.motions[slot].center - state.motions[parent].center);
      --stem.degree;
      stem.places ^= leaf.places;
      slot = parent;
    }
  }
}

CarriedLoad DeadLoads::OnJoint(const State& state, const RigFinder& finder, uint32_t place) const {
  const Link& link = *finder.links()[place];
  const Joint& joint = state.joints[link.item];
  // A spring or a drive carries its load at any level.
  if ((joint.rigid_atoms & kLinearHolds) == 0) return {};
  const Vec3& gravity = state.settings.gravity;
  const uint32_t hung = hung_[place];
  if (hung == kNone) {
    const RigSurvey& rig = finder.rigs()[finder.RigOf(link.dynamic_body())];
    return {(kLoopLeverage * rig.mass / static_cast<float>(rig.anchors)) * gravity};
  }
  const Branch& branch = branches_[hung];
  const Vec3 arm =
      Rotate(state.motions[hung].rotation, hung == joint.a ? joint.anchor_a : joint.anchor_b);
  const Vec3 moment = branch.moment - branch.mass * arm;
  const Vec3 torque = Cross(moment, gravity);
  const Vec3 resisted = ResistedPart(state, joint, torque);
  if (2 * LengthSquared(resisted) >= LengthSquared(torque))
    return {branch.mass * gravity, resisted};
  // It swings down, and then pulls along its own length.
  return {(branch.mass * Length(gravity)) * Normalized(moment), resisted};
}

float DeadLoads::LighterSideOf(const RigFinder& finder, uint32_t place) const {
  if (hung_[place] == kNone) return 0;
  const float side = branches_[hung_[place]].mass;
  return Min(side, finder.rigs()[finder.RigOf(hung_[place])].mass - side);
}

float DeadLoads::OnContact(const State& state, const Link& link) {
  const float a = state.bodies[link.a].inverse_mass, b = state.bodies[link.b].inverse_mass;
  const float towards_b = Dot(state.manifolds[link.item].normal, state.settings.gravity);
  return Max(a < b ? towards_b / a : -towards_b / b, 0);
}

}  // namespace taut

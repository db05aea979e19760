#include "solver/direct/contacts.h"

#include <Eigen/Geometry>
#include <algorithm>

#include "solver/contacts/surfaces.h"
#include "solver/state/object_hash.h"

namespace taut {
namespace {

// The mean distance of the points from their middle, by the loads that they last had.
float FrictionRadiusOf(const Manifold& manifold) {
  if (manifold.count == 1) return 0;
  const bool loaded = manifold.normal_force != Manifold::PerPoint{};
  float sum = 0, total = 0;
  for (uint32_t i = 0; i < manifold.count; ++i) {
    const float weight = loaded ? manifold.normal_force[i] : 1;
    sum += weight * Length({manifold.lever1[i], manifold.lever2[i], 0});
    total += weight;
  }
  return sum > limits::kMinLength * total ? sum / total : 0;
}

}  // namespace

// In doubles, so that the four points of a face are redundant to the last digit. Friction is as in
// contact-inl.h: its third row is the twist, times the radius.
void RigContacts::SetRows(Rig& rig, const Contact& contact) {
  const Manifold& manifold = contact.now;
  const Triple normal = Widened(manifold.normal);
  const Triple tangent1 = Widened(manifold.tangent);
  const Triple tangent2 = normal.cross(tangent1);
  const auto row = [&](const Triple& force, const Triple& torque) {
    return RowBlock::RowOf(force, Widened(manifold.arm_a).cross(force) + torque,
                           Widened(manifold.arm_b).cross(force) + torque);
  };
  for (uint32_t i = 0; i < manifold.count; ++i) {
    rig.system.blocks[contact.first_block + i].rows[0] =
        row(normal, double{manifold.lever1[i]} * tangent1 + double{manifold.lever2[i]} * tangent2);
  }
  rig.system.blocks[contact.friction_block()].rows = {
      row(tangent1, Triple::Zero()), row(tangent2, Triple::Zero()),
      row(Triple::Zero(), double{contact.radius} * normal)};
}

void RigContacts::Add(Rig& rig, const Link& link) {
  const uint32_t a = rig.NodeOf(link.a, link.a_is_dynamic);
  const uint32_t b = rig.NodeOf(link.b, true);
  for (uint32_t slot = link.item; slot != kNone; slot = rig.state().manifolds[slot].next) {
    const Manifold& manifold = rig.state().manifolds[slot];
    const auto first = static_cast<uint32_t>(rig.sources.size());
    const Contact& contact =
        contacts_.emplace_back(Contact{manifold,
                                       {slot, link.a, link.b},
                                       first,
                                       FrictionRadiusOf(manifold),
                                       Widened(BeltSlipOf(rig.state(), link.a, link.b, manifold))});
    for (uint32_t i = 0; i < manifold.count; ++i) {
      RowBlock& point = rig.AddBlock(a, b, 1, {.role = Role::kNormal});
      point.type = RowType::kRange;
      point.impulse[0] = rig.h() * manifold.normal_force[i];
    }
    RowBlock& friction = rig.AddBlock(a, b, contact.radius > 0 ? 3 : 2, {.role = Role::kFriction});
    friction.type = RowType::kBounded;
    friction.target = contact.belt;
    friction.first_support = first;
    friction.supports = manifold.count;
    friction.friction = manifold.friction;
    friction.impulse = rig.h() * Widened(manifold.friction_force);
    friction.impulse[2] = contact.radius > 0 ? friction.impulse[2] / contact.radius : 0;
    SetRows(rig, contact);
    if (manifold.restitution > 0) bouncy_.push_back(contact.site);
  }
}

void RigContacts::GuessActiveSet(Rig& rig) const {
  constexpr double kResting = 1e-3;  // m/s
  for (const Contact& contact : contacts_) {
    const Manifold& manifold = contact.now;
    if (manifold.normal_force != Manifold::PerPoint{}) continue;
    for (uint32_t i = 0; i < manifold.count; ++i) {
      RowBlock& point = rig.system.blocks[contact.first_block + i];
      if (manifold.separation[i] < kClosedGap && point.rate[0] < kResting)
        point.active_state = ActiveState::kHeld;
    }
  }
}

void RigContacts::Follow(Rig& rig, std::span<const Vec6> travel, float seconds) {
  const auto pose_of = [&](uint32_t node) {
    return SubstepPose{{rig.poses[node].shift},
                       rig.poses[node].rotation,
                       Storable(Triple(rig.h() * rig.system.velocities[node].angular()))};
  };
  for (Contact& contact : contacts_) {
    const bool turns = contact.now.turns();
    if (turns) {
      const RowBlock& first = rig.system.blocks[contact.first_block];
      contact.now =
          ManifoldAt(rig.context(), contact.site, pose_of(first.a), pose_of(first.b), seconds);
      SetRows(rig, contact);
    }
    for (uint32_t i = 0; i < contact.now.count; ++i) {
      const RowBlock& point = rig.system.blocks[contact.first_block + i];
      const double moved = turns ? 0 : System::Along(point, travel[point.a], travel[point.b])[0];
      rig.sources[contact.first_block + i].value[0] = contact.now.separation[i] + moved;
    }
  }
}

void RigContacts::ShiftSeparations(Rig& rig, std::span<const Vec6> travel) const {
  for (const Contact& contact : contacts_) {
    for (uint32_t i = contact.first_block; i < contact.friction_block(); ++i) {
      const RowBlock& point = rig.system.blocks[i];
      rig.sources[i].value[0] += System::Along(point, travel[point.a], travel[point.b])[0];
    }
  }
}

void RigContacts::SetTargetsBeforeMove(Rig& rig) const {
  for (const Contact& contact : contacts_) {
    if (!contact.now.turns()) continue;
    RowBlock& friction = rig.system.blocks[contact.friction_block()];
    const auto spin = [&](uint32_t node) {
      return Storable(rig.system.velocities[node].angular());
    };
    const Manifold& now = contact.now;
    const Vec3 drift = static_cast<float>(-rig.h() / 2) *
                       RiderAccelerationOf(now, spin(friction.a), spin(friction.b));
    friction.target = contact.belt + Triple{Dot(drift, now.tangent),
                                            Dot(drift, Cross(now.normal, now.tangent)), 0};
  }
}

// A point that is about to bounce keeps its speed for that.
void RigContacts::SetTargetsAfterMove(Rig& rig) const {
  System& system = rig.system;
  const double least = LeastBounceSpeed(rig.state().settings);
  for (const Contact& contact : contacts_) {
    system.blocks[contact.friction_block()].target = contact.belt;
    if (contact.now.restitution == 0) continue;
    for (RowBlock& point :
         std::span(system.blocks).subspan(contact.first_block, contact.now.count)) {
      const double rate =
          System::Along(point, system.velocities[point.a], system.velocities[point.b])[0];
      if (!point.held() && rate < -least) point.target[0] = -kUnbounded;
    }
  }
}

uint64_t RigContacts::Store(const Rig& rig, State& state) const {
  uint64_t hash_gain = 0;
  for (const Contact& contact : contacts_) {
    Manifold& manifold = state.manifolds.Edit(contact.site.manifold);
    const std::span<const RowBlock> points =
        std::span(rig.system.blocks).subspan(contact.first_block, manifold.count);
    if (std::ranges::any_of(points, &RowBlock::held)) manifold = contact.now;
    manifold.edges = {};
    for (uint32_t i = 0; i < manifold.count; ++i) {
      manifold.separation[i] = Storable(rig.sources[contact.first_block + i].value[0]);
      manifold.normal_force[i] = Storable(std::max(points[i].impulse[0], 0.0) / rig.h());
    }
    Triple friction = rig.system.blocks[contact.friction_block()].impulse;
    friction[2] *= contact.radius;
    manifold.friction_force = Storable(Triple(friction / rig.h()));
    hash_gain += ReplaceHash(manifold.hash, HashManifold(manifold));
  }
  return hash_gain;
}

}  // namespace taut

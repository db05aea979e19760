#include "solver/direct/contacts.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "solver/state/object_hash.h"

namespace taut {

// In doubles, so that the four points of a face are redundant to the last digit.
void RigContacts::AddManifold(Rig& rig, const Manifold& manifold, uint32_t a, uint32_t b) {
  const Triple normal = Widened(manifold.normal);
  const Triple tangent1 = Widened(manifold.tangent);
  const Triple tangent2 = normal.cross(tangent1);
  const auto row = [&](const Triple& force, const Triple& torque) {
    return RowBlock::RowOf(force, Widened(manifold.arm_a).cross(force) + torque,
                           Widened(manifold.arm_b).cross(force) + torque);
  };
  const auto first = static_cast<uint32_t>(rig.sources.size());
  for (uint32_t i = 0; i < manifold.count; ++i) {
    RowBlock& point = rig.AddBlock(
        a, b, 1, {.role = Role::kNormal, .value = Triple(manifold.separation[i], 0, 0)});
    point.type = RowType::kRange;
    point.rows[0] =
        row(normal, double{manifold.lever1[i]} * tangent1 + double{manifold.lever2[i]} * tangent2);
    point.impulse[0] = rig.h() * manifold.normal_force[i];
  }
  const auto add_friction = [&](int size) -> RowBlock& {
    RowBlock& block = rig.AddBlock(a, b, size, {.role = Role::kFriction, .angular = size == 1});
    block.type = RowType::kBounded;
    block.first_support = first;
    block.supports = manifold.count;
    return block;
  };
  const Triple impulse = rig.h() * Widened(manifold.friction_force);
  RowBlock& slide = add_friction(2);
  slide.rows[0] = row(tangent1, Triple::Zero());
  slide.rows[1] = row(tangent2, Triple::Zero());
  slide.impulse = {impulse[0], impulse[1], 0};
  slide.shares.fill(manifold.friction);
  if (manifold.count == 1) return;
  RowBlock& twist = add_friction(1);
  twist.rows[0] = row(Triple::Zero(), normal);
  twist.impulse[0] = impulse[2];
  for (uint32_t i = 0; i < manifold.count; ++i) {
    const float distance = Length({manifold.lever1[i], manifold.lever2[i], 0});
    twist.shares[i] = manifold.friction * distance;
    rig.sources.back().radius = Max(rig.sources.back().radius, distance);
  }
}

void RigContacts::Add(Rig& rig, const Link& link) {
  const uint32_t a = rig.NodeOf(link.a, link.a_is_dynamic);
  const uint32_t b = rig.NodeOf(link.b, true);
  for (uint32_t slot = link.item; slot != kNone; slot = rig.state().manifolds[slot].next) {
    contacts_.push_back({slot, static_cast<uint32_t>(rig.sources.size())});
    AddManifold(rig, rig.state().manifolds[slot], a, b);
    bounces_ |= rig.state().manifolds[slot].restitution > 0;
  }
}

void RigContacts::GuessActiveSet(Rig& rig) const {
  constexpr double kResting = 1e-3;  // m/s
  for (const Contact& contact : contacts_) {
    const Manifold& manifold = rig.state().manifolds[contact.manifold];
    if (manifold.normal_force != Manifold::PerPoint{}) continue;
    for (uint32_t i = 0; i < manifold.count; ++i) {
      RowBlock& point = rig.system.blocks[contact.first_block + i];
      if (manifold.separation[i] < kClosedGap && point.rate[0] < kResting)
        point.active_state = ActiveState::kHeld;
    }
  }
}

void RigContacts::UpdateSeparations(Rig& rig, std::span<const Vec6> travel) const {
  for (const Contact& contact : contacts_) {
    const Manifold& manifold = rig.state().manifolds[contact.manifold];
    for (uint32_t i = 0; i < manifold.count; ++i) {
      const RowBlock& point = rig.system.blocks[contact.first_block + i];
      rig.sources[contact.first_block + i].value[0] =
          manifold.separation[i] + System::Along(point, travel[point.a], travel[point.b])[0];
    }
  }
}

void RigContacts::NoteLoads(const Rig& rig) {
  for (Contact& contact : contacts_) {
    for (uint32_t i = contact.first_block; rig.sources[i].role == Role::kNormal; ++i) {
      contact.loaded |= rig.system.blocks[i].impulse[0] > 0;
    }
  }
}

void RigContacts::AddUpImpulses(const Rig& rig) {
  if (!bounces_) return;
  for (Contact& contact : contacts_) {
    for (uint32_t i = 0; i < rig.state().manifolds[contact.manifold].count; ++i) {
      contact.impulses[i] += rig.system.blocks[contact.first_block + i].impulse[0];
    }
  }
}

// The rule is the iterative solver's; contact_kernels.cc derives it.
bool RigContacts::FindBounces(const Rig& rig, std::span<const Vec6> start_velocities) {
  const State& state = rig.state();
  found_.clear();
  for (const Contact& contact : contacts_) {
    const Manifold& manifold = state.manifolds[contact.manifold];
    if (manifold.restitution == 0 || !contact.loaded) continue;
    for (uint32_t i = 0; i < manifold.count; ++i) {
      const RowBlock& point = rig.system.blocks[contact.first_block + i];
      const double separation = rig.sources[contact.first_block + i].value[0];
      const double approach =
          System::Along(point, start_velocities[point.a], start_velocities[point.b])[0];
      if (!(approach < -state.settings.restitution_threshold &&
            separation < -1.5 * rig.h() * approach)) {
        continue;
      }
      const double gravity =
          (rig.masses[point.b].gravity_scale - rig.masses[point.a].gravity_scale) *
          Dot(state.settings.gravity, manifold.normal);
      const double lag = gravity * rig.h() / 2;
      const double at_impact =
          (approach + lag) * (approach + lag) - 2 * gravity * manifold.separation[i];
      const double now =
          manifold.restitution * manifold.restitution * at_impact + 2 * gravity * separation;
      const double speed = std::sqrt(std::max(now, 0.0)) - lag;
      const double by_gravity = std::max(speed + manifold.restitution * approach, 0.0);
      found_.push_back({contact.first_block + i, speed, manifold.restitution,
                        by_gravity / point.inverse_effective_mass, contact.impulses[i]});
    }
  }
  return !found_.empty();
}

// Through levers and joints, the points' speeds can add up to more energy than came in. Poisson's
// rule, that a bounce's impulse is at most e times the one that stopped it, cannot: so the speeds
// are lowered together until it holds on average.
bool RigContacts::SolveBounces(System& system, double failed_rate) {
  const auto solve = [&](double share) {
    for (const Bounce& bounce : found_)
      system.blocks[bounce.block].target[0] = share * bounce.speed;
    system.Invalidate();
    return system.Solve() < failed_rate;
  };
  if (!solve(0)) return false;
  double allowed = 0;
  double spent = 0;
  for (const Bounce& bounce : found_) {
    const double rest = system.blocks[bounce.block].impulse[0];
    allowed += (bounce.restitution * (bounce.compression + rest) + bounce.allowance) * bounce.speed;
    spent -= rest * bounce.speed;
  }
  if (!solve(1)) return false;
  for (const Bounce& bounce : found_)
    spent += system.blocks[bounce.block].impulse[0] * bounce.speed;
  return spent <= allowed || solve(allowed / spent);
}

uint64_t RigContacts::Store(const Rig& rig, State& state) const {
  uint64_t hash_gain = 0;
  for (const Contact& contact : contacts_) {
    Manifold& manifold = state.manifolds.Edit(contact.manifold);
    const RowBlock* blocks = &rig.system.blocks[contact.first_block];
    for (uint32_t i = 0; i < manifold.count; ++i) {
      manifold.separation[i] = Storable(rig.sources[contact.first_block + i].value[0]);
      manifold.normal_force[i] = Storable(std::max(blocks[i].impulse[0], 0.0) / rig.h());
    }
    Triple friction = blocks[manifold.count].impulse;
    if (manifold.count > 1) friction[2] = blocks[manifold.count + 1].impulse[0];
    manifold.friction_force = Storable(Triple(friction / rig.h()));
    hash_gain += ReplaceHash(manifold.hash, HashManifold(manifold));
  }
  return hash_gain;
}

}  // namespace taut

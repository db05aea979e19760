// The layout of the cache records that a field list cannot describe: those that are stored only in
// part, or whose layout depends on a value. One function serves writing, reading and comparing.
#ifndef TAUT_SOLVER_SAVE_CACHE_FIELDS_H_
#define TAUT_SOLVER_SAVE_CACHE_FIELDS_H_

#include <algorithm>
#include <span>

#include "solver/save/caches.h"

namespace taut {

// Every other number must be finite.
struct MayBeInfinite {
  float& value;
};

template <typename Vector>
requires std::is_same_v<Vector, Vec3> || std::is_same_v<Vector, Position>
void ListCached(Vector& v, auto& field) {
  field("x", v.x);
  field("y", v.y);
  field("z", v.z);
}

void ListCached(Aabb& box, auto& field) {
  field("min", box.min);
  field("max", box.max);
}

void ListCached(Travel& travel, auto& field) {
  field("shift", travel.shift);
  field("turn", MayBeInfinite{travel.turn});
}

// The id and the errors are found when it is read, and the seconds come from the machine.
void ListCached(GroupState& figures, auto& field) {
  field("solver", figures.solver);
  field("fallback", figures.fallback);
  field("multiplier", figures.multiplier);
  field("projected", figures.projected);
  field("rows", figures.rows);
  field("iterations", figures.iterations);
  field("work", figures.work);
  field("substeps", figures.substeps);
}

void ListCached(BodyCache& body, auto& field) {
  field("id", body.id);
  field("center", body.center);
  field("still_seconds", body.still_seconds);
  field("steady_acceleration", body.steady_acceleration);
  field("held_spin", body.held_spin);
  field("substep_factor", body.substep_factor);
  field("substep_hold", body.substep_hold);
  field("rig_level", body.rig_level);
  field("shelf", body.broad_phase_layer);
  if (body.broad_phase_layer != BroadPhaseLayer::kNowhere) field("bounds", body.proxy.bounds);
  field("last_travel", body.proxy.last);
  field("next_travel", body.proxy.next);
  field("crowded", body.proxy.crowded);
  field("probe", body.proxy.probe);
  field("displaced", body.displaced);
  field("events_due", body.events_due);
  field("earlier_sleepers", body.earlier_sleepers);
}

void ListCached(Manifold& manifold, auto& field) {
  field("normal", manifold.normal);
  field("tangent", manifold.tangent);
  field("friction", manifold.friction);
  field("restitution", manifold.restitution);
  field("thickness", manifold.thickness);
  field("arm_a", manifold.arm_a);
  field("arm_b", manifold.arm_b);
  field("part_a", manifold.part_a);
  field("part_b", manifold.part_b);
  field("points", manifold.count);
  const size_t used = std::min<size_t>(manifold.count, kMaxManifoldPoints);
  field("lever1", std::span(manifold.lever1.data(), used));
  field("lever2", std::span(manifold.lever2.data(), used));
  field("separation", std::span(manifold.separation.data(), used));
  field("normal_force", std::span(manifold.normal_force.data(), used));
  field("friction_force", manifold.friction_force);
  field("rolling_torque", manifold.rolling_torque);
}

void ListCached(PairCache& pair, auto& field) {
  field("a", pair.a);
  field("b", pair.b);
  bool listed = pair.slack.has_value();
  field("listed", listed);
  if (listed) field("slack", MayBeInfinite{pair.slack ? *pair.slack : pair.slack.emplace()});
  field("hints", std::span<uint32_t>(pair.hints.words));
  field("manifolds", pair.manifolds);
}

void ListCached(ArrivalCache& arrival, auto& field) {
  field("a", arrival.a);
  field("b", arrival.b);
  field("point", arrival.contact.point);
  field("normal", arrival.contact.normal);
  field("speed", MayBeInfinite{arrival.contact.speed});
  field("impulse", MayBeInfinite{arrival.contact.impulse});
  field("part", arrival.contact.part);
  field("other_part", arrival.contact.other_part);
  field("material", arrival.contact.material);
  field("other_material", arrival.contact.other_material);
}

void ListCached(VacatedBox& vacated, auto& field) {
  field("box", vacated.box);
  field("sleepers", vacated.sleepers);
}

}  // namespace taut

#endif  // TAUT_SOLVER_SAVE_CACHE_FIELDS_H_

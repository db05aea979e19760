// The members of each cache record, named and in order. One list serves writing, reading and
// comparing.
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

void ListCached(ToleranceControl& control, auto& field) {
  field("wanted", control.wanted);
  field("rung", control.level);
  field("calm_seconds", control.calm_seconds);
  field("patience", control.patience);
  field("seconds_since_descent", control.seconds_since_descent);
  field("direct_cost", control.direct_cost);
  field("barred_seconds", control.barred_seconds);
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
}

void ListCached(GroupCache& group, auto& field) {
  field("id", group.id);
  field("ladder", group.control);
  field("figures", group.figures);
}

void ListCached(BodyCache& body, auto& field) {
  field("id", body.id);
  field("center", body.center);
  field("still_seconds", body.still_seconds);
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

void ListCached(CharacterCache& character, auto& field) {
  field("id", character.id);
  field("support", character.support);
  field("carried", character.carried);
  field("last_velocity", character.last_velocity);
  field("stagger", character.stagger);
}

void ListCached(JointCache& joint, auto& field) {
  field("id", joint.id);
  field("anchor_a", joint.anchor_a);
  field("anchor_b", joint.anchor_b);
  field("mending_rate", joint.mending_rate);
  field("listed", joint.listed);
  field("force", joint.force);
  field("torque", joint.torque);
  field("atom_forces", joint.atom_forces);
}

void ListCached(Manifold& manifold, auto& field) {
  field("normal", manifold.normal);
  field("tangent", manifold.tangent);
  field("friction", manifold.friction);
  field("restitution", manifold.restitution);
  field("arm_a", manifold.arm_a);
  field("arm_b", manifold.arm_b);
  field("part_a", manifold.part_a);
  field("part_b", manifold.part_b);
  field("on_edge", manifold.on_edge);
  field("points", manifold.count);
  const size_t used = std::min<size_t>(manifold.count, kMaxManifoldPoints);
  field("lever1", std::span(manifold.lever1.data(), used));
  field("lever2", std::span(manifold.lever2.data(), used));
  field("separation", std::span(manifold.separation.data(), used));
  field("normal_force", std::span(manifold.normal_force.data(), used));
  field("friction_force", manifold.friction_force);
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

void ListCached(EditCache& edits, auto& field) {
  field("fresh_sleepers", edits.fresh_sleepers);
  field("vacated", edits.vacated);
}

void ListCached(Caches& caches, auto& field) {
  field("groups", caches.groups);
  field("bodies", caches.bodies);
  field("characters", caches.characters);
  field("joints", caches.joints);
  field("pairs", caches.pairs);
  field("arrivals", caches.arrivals);
  field("edits", caches.edits);
}

}  // namespace taut

#endif  // TAUT_SOLVER_SAVE_CACHE_FIELDS_H_

#include "solver/characters/surroundings.h"

#include <algorithm>

#include "solver/broad_phase/bounds.h"
#include "solver/broad_phase/filter.h"
#include "solver/characters/stance.h"
#include "solver/core/tree_query.h"

namespace taut {
namespace {

// More than the solver lets a contact sink in.
constexpr float kSkin = 0.004F;  // m
constexpr float kMaxSkinPerRadius = 0.05F;
constexpr float kSturdyShareOfMass = 0.25F;
constexpr float kShortestCast = 1e-6F;  // m

Obstacle ObstacleOf(const State& state, const Character& character, uint32_t slot) {
  const Body& body = state.bodies[slot];
  if (!body.dynamic() || state.character_slots.Find(body.id) != kNone) return Obstacle::kWall;
  const bool heavy =
      kSturdyShareOfMass * body.inverse_mass <= state.bodies[character.body].inverse_mass;
  const bool sturdy = heavy || state.joints.Degree(slot) > 0 || body.id == character.state.ground;
  return sturdy ? Obstacle::kSturdy : Obstacle::kLoose;
}

Placement PlaceFrom(const Position& center, const State& state, uint32_t slot) {
  const Position origin = Origin(state.bodies[slot], state.motions[slot]);
  return {state.bodies[slot].geometry,
          {origin.x - center.x, origin.y - center.y, origin.z - center.z},
          state.motions[slot].rotation};
}

}  // namespace

Geometry Surroundings::Slimmed(const Geometry& capsule) const {
  // It does not outlast the capsule, so it need not count as an owner of the core.
  return {.kind = capsule.kind,
          .inner_radius = capsule.inner_radius - skin_,
          .outer_radius = capsule.outer_radius,
          .rounding = capsule.rounding - skin_,
          .half_extents = capsule.half_extents,
          .core = capsule.core,
          .bounds = capsule.bounds};
}

void Surroundings::Gather(const State& state, const Character& character) {
  const BodyMotion& own = state.motions[character.body];
  state_ = &state;
  body_ = character.body;
  rotation_ = own.rotation;
  overrun_ = 1 + 1 / static_cast<float>(state.substep_settings.substeps);
  capsule_ = &character.capsule();
  skin_ = Min(kSkin, kMaxSkinPerRadius * capsule_->rounding);
  slim_ = Slimmed(*capsule_);
  neighbors_.clear();
  state.pairs.ForEach(character.body, [&](uint32_t pair, uint32_t slot) {
    // It is on its way through a one-way body that it is in, but has no contact with.
    if (state.bodies[slot].one_way && state.pairs[pair].manifold == kNone &&
        DeepestOverlap({&slim_, {}, rotation_}, PlaceFrom(own.center, state, slot)))
      return;
    neighbors_.push_back({state.bodies[slot].id, slot, ObstacleOf(state, character, slot),
                          PlaceFrom(own.center, state, slot)});
  });
  std::ranges::sort(neighbors_, {}, &Neighbor::id);
}

// Another character may stop at any time, so it counts as standing still. It may also come this
// way, so each takes only half of the room between them.
void Surroundings::ForecastDrifts(const State& state, const Character& character) {
  const Position& center = state.motions[character.body].center;
  for (Neighbor& neighbor : neighbors_) {
    if (neighbor.id == character.state.ground) continue;
    if (state.character_slots.Find(neighbor.id) != kNone) {
      neighbor.caution = 2;
      continue;
    }
    neighbor.drift =
        state.tick_seconds() * (VelocityAt(state, neighbor.slot, center) - character.carried);
  }
}

std::optional<Encounter> Surroundings::Cast(const Geometry& shape, const Vec3& from,
                                            const Vec3& way, Neighbor& neighbor,
                                            float share_of_tick) const {
  const float length = Length(way);
  if (length < kShortestCast) return std::nullopt;
  const std::optional<ShapeHit> hit =
      CastShape({&shape, Widen(from), rotation_}, Widen((1 / length) * way), length,
                neighbor.Place(share_of_tick), {.sliding = true});
  if (!hit || !IsSolidAlong(*state_, neighbor.slot, hit->normal)) return std::nullopt;
  return Encounter{.neighbor = &neighbor, .share = hit->distance / length, .hit = *hit};
}

std::optional<Encounter> Surroundings::Advance(const Vec3& from, const Vec3& way) {
  // A move that was cut short at a wall ends on it, give or take rounding.
  constexpr float kArrived = 1e-5F;  // m
  std::optional<Encounter> first;
  for (Neighbor& neighbor : neighbors_) {
    if (neighbor.obstacle == Obstacle::kLoose) continue;
    const Vec3 relative = way - neighbor.drift;
    std::optional<Encounter> met =
        Cast(*capsule_, from, (neighbor.caution * overrun_) * relative, neighbor, 0);
    if (!met) continue;
    met->overshoot = (1 - met->share) * -Dot(relative, met->hit.normal);
    if (met->overshoot < kArrived) continue;
    if (!first || met->share < first->share) first = met;
  }
  return first;
}

std::optional<ShapeHit> Surroundings::CastRayAtFixed(const Vec3& from, const Vec3& direction,
                                                     float distance, float share_of_tick) {
  const State& state = *state_;
  const Position& center = state.motions[body_].center;
  std::optional<ShapeHit> first;
  const auto cast_at = [&](const Placement& place) {
    const std::optional<ShapeHit> hit = CastRay(from, direction, distance, place);
    if (hit && (!first || hit->distance < first->distance)) first = hit;
  };
  hits_.clear();
  GetTreeQuery(SimdLevel::kScalar)(state.tree(BroadPhaseLayer::kFixed),
                                   ToWorld(Swept({from, from}, distance * direction), center),
                                   hits_);
  std::ranges::sort(hits_, {}, [&](uint32_t slot) { return state.bodies[slot].id; });
  for (const uint32_t slot : hits_) {
    if (MayBlock(state, slot, body_)) cast_at(PlaceFrom(center, state, slot));
  }
  for (const Neighbor& neighbor : neighbors_) {
    const Body& body = state.bodies[neighbor.slot];
    if (!body.dynamic() && !body.one_way && body.broad_phase_layer != BroadPhaseLayer::kFixed)
      cast_at(neighbor.Place(share_of_tick));
  }
  return first;
}

bool Surroundings::HasRoomFor(const Geometry& capsule, const Vec3& center) const {
  const Geometry slim = Slimmed(capsule);
  return std::ranges::none_of(neighbors_, [&](const Neighbor& neighbor) {
    return !state_->bodies[neighbor.slot].one_way &&
           DeepestOverlap({&slim, Widen(center), rotation_}, neighbor.place).has_value();
  });
}

std::optional<ShapeHit> CastRay(const Vec3& from, const Vec3& direction, float distance,
                                Placement target) {
  target.position = target.position - Widen(from);
  return CastRay(Widen(direction), distance, target);
}

}  // namespace taut

#include "solver/characters/landing.h"

#include <algorithm>

namespace taut {
namespace {

// Cosines of a contact's angle from up. The first is a wall's. Past the second, a character holds
// on to an edge only if there is something beneath it, so it does not hang from a cliff by its
// side.
constexpr float kLeastLean = 0.05F;
constexpr float kLeastLeanOverDrop = 0.5F;

bool HasGroundBeneath(Surroundings& around, const Character& character, const Stance& stance,
                      const Vec3& center) {
  const CharacterProperties& p = character.properties;
  const float depth = HalfLength(around.capsule()) + Max(p.step_height, p.snap_distance);
  return std::ranges::any_of(around.neighbors(), [&](const Neighbor& neighbor) {
    return CastRay(center, -stance.up, depth, neighbor.place).has_value();
  });
}

}  // namespace

std::optional<Landing> Drop(Surroundings& around, const Stance& stance, const Vec3& from,
                            float depth, float share_of_tick, Obstacle flimsiest) {
  // The slim capsule sinks past the whole one by at most this much.
  const float whole = around.capsule().rounding;
  const float slim = around.slim().rounding;
  const float most_squared = around.skin() * (whole + slim);
  const Vec3 way = -(depth + std::sqrt(most_squared)) * stance.up;
  std::optional<Encounter> first;
  for (Neighbor& neighbor : around.neighbors()) {
    if (neighbor.obstacle > flimsiest) continue;
    const std::optional<Encounter> met =
        around.Cast(around.slim(), from, way, neighbor, share_of_tick);
    if (!met || stance.Height(met->hit.normal) < kLeastLean) continue;
    if (!first || met->share < first->share) first = met;
  }
  if (!first) return std::nullopt;

  // The whole capsule touches the same point from higher up.
  const float above = slim * stance.Height(first->hit.normal);
  const float drop = first->hit.distance - (std::sqrt(most_squared + above * above) - above);
  if (drop > depth) return std::nullopt;
  return Landing{first->neighbor, first->neighbor->Place(share_of_tick), first->hit, drop,
                 from - drop * stance.up};
}

std::optional<Vec3> TreadOf(Surroundings& around, const Character& character, const Stance& stance,
                            const Landing& landing, float highest) {
  const Vec3& normal = landing.hit.normal;
  if (stance.Walkable(normal)) {
    const Vec3 face = FaceNormal(landing.place, landing.hit, -stance.up);
    return stance.Walkable(face) ? face : normal;
  }
  if (stance.Height(normal) < kLeastLeanOverDrop &&
      !HasGroundBeneath(around, character, stance, landing.center)) {
    return std::nullopt;
  }
  const Vec3 point = Narrow(landing.hit.point);
  const float room = highest + around.skin() - stance.Height(point);
  if (room <= 0) return std::nullopt;
  // The farther probes find the top of a kerb that is rounded or bevelled.
  const Vec3 inward = -around.capsule().rounding * Normalized(stance.Level(normal));
  for (const float share : {0.01F, 0.25F, 0.5F, 1.0F}) {
    const std::optional<ShapeHit> tread = CastRay(point + share * inward + room * stance.up,
                                                  -stance.up, room + around.skin(), landing.place);
    if (tread && tread->distance > 0 && stance.Walkable(tread->normal)) return tread->normal;
  }
  return std::nullopt;
}

}  // namespace taut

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

// Of a ray at the ground and at all that is fixed around it.
std::optional<ShapeHit> FirstHit(Surroundings& around, const Landing& landing, const Vec3& from,
                                 const Vec3& direction, float distance) {
  const std::optional<ShapeHit> own = CastRay(from, direction, distance, landing.place);
  const std::optional<ShapeHit> other =
      around.CastRayAtFixed(from, direction, distance, landing.share_of_tick);
  return other && (!own || other->distance < own->distance) ? other : own;
}

// Of a face within a skin of the capsule that stops it from moving along a unit vector.
std::optional<Vec3> BlockingNormal(Surroundings& around, const Vec3& direction) {
  constexpr float kLeastApproach = 0.05F;  // the sine of the angle at which it meets the face
  const float gap = 2 * around.skin();     // from the slim capsule
  for (Neighbor& neighbor : around.neighbors()) {
    const std::optional<Encounter> met =
        around.Cast(around.slim(), {}, (gap / kLeastApproach) * direction, neighbor, 0);
    if (!met) continue;
    const float approach = -Dot(met->hit.normal, direction);
    if (approach >= kLeastApproach && approach * met->hit.distance <= gap) return met->hit.normal;
  }
  return std::nullopt;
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
  return Landing{first->neighbor,
                 first->neighbor->Place(share_of_tick),
                 first->hit,
                 drop,
                 from - drop * stance.up,
                 share_of_tick};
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
  const float radius = around.capsule().rounding;
  const Vec3 inward = -Normalized(stance.Level(normal));
  const Vec3 above = point + room * stance.up;
  // Rays go in twos, since one may slip into a crack.
  const float spacing = around.skin() / 2;

  // What lies behind the slope or the wall above the edge is no tread, whichever body has it.
  float clear = kInfinity;
  for (const float rise : {0.0F, spacing}) {
    const Vec3 from = above + rise * stance.up - around.skin() * inward;
    if (const auto riser = FirstHit(around, landing, from, inward, around.skin() + radius)) {
      clear = Min(riser->distance - around.skin(), clear);
    }
  }
  const auto tread_at = [&](float depth) -> std::optional<Vec3> {
    const auto hit =
        FirstHit(around, landing, above + depth * inward, -stance.up, room + around.skin());
    if (hit && hit->distance > 0 && stance.Walkable(hit->normal)) return hit->normal;
    return std::nullopt;
  };
  // The farther probes find the top of a kerb that is rounded or bevelled.
  for (const float share : {0.01F, 0.25F, 0.5F, 1.0F}) {
    if (share * radius > clear) break;
    const std::optional<Vec3> tread = tread_at(share * radius);
    if (tread && tread_at(share * radius - Min(spacing, share * radius / 2))) return tread;
  }
  return std::nullopt;
}

bool IsWedged(Surroundings& around, const Stance& stance, const Vec3& normal) {
  const Vec3 downhill = Normalized(stance.Height(normal) * normal - stance.up);
  const std::optional<Vec3> second = BlockingNormal(around, downhill);
  if (!second) return false;
  const Vec3 crease = Normalized(Cross(normal, *second));
  const float fall = stance.Height(crease);
  if (stance.Walkable(Normalized(stance.up - fall * crease))) return true;
  return BlockingNormal(around, fall > 0 ? -crease : crease).has_value();
}

}  // namespace taut

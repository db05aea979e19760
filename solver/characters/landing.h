// Where a character comes down, and whether it can stand there.
#ifndef TAUT_SOLVER_CHARACTERS_LANDING_H_
#define TAUT_SOLVER_CHARACTERS_LANDING_H_

#include <optional>

#include "solver/characters/stance.h"
#include "solver/characters/surroundings.h"

namespace taut {

struct Landing {
  const Neighbor* ground = nullptr;
  Placement place;  // of the ground
  ShapeHit hit;
  float drop = 0;
  Vec3 center;  // of the capsule, once it is down
  float share_of_tick = 0;
};

// `share_of_tick` says how far the neighbours have drifted.
std::optional<Landing> Drop(Surroundings& around, const Stance& stance, const Vec3& from,
                            float depth, float share_of_tick, Obstacle flimsiest);

// The normal of the surface that it stands on there; none if it would slide off. A capsule meets
// the edge of a step at a steep angle, which counts if there is a tread behind the edge, no higher
// than `highest`.
std::optional<Vec3> TreadOf(Surroundings& around, const Character& character, const Stance& stance,
                            const Landing& landing, float highest);

// Whether other faces keep it from sliding down the steep one that it touches, as in a gully. It
// then stands, so that it can jump out.
bool IsWedged(Surroundings& around, const Stance& stance, const Vec3& normal);

}  // namespace taut

#endif  // TAUT_SOLVER_CHARACTERS_LANDING_H_

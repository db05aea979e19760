#ifndef TAUT_SOLVER_STATE_CHARACTER_RECORDS_H_
#define TAUT_SOLVER_STATE_CHARACTER_RECORDS_H_

#include <cstdint>

#include "solver/core/tracked_array.h"
#include "solver/geometry/geometry.h"
#include "taut/character.h"

namespace taut {

// The state that a character carries from tick to tick, and that users do not see.
struct CharacterDynamics {
  Vec3 support;        // the normal of its contact with the ground, which leans on an edge
  Vec3 carried;        // the part of its velocity that it has from the ground, or last had
  Vec3 last_velocity;  // as the latest tick left it, so that any difference is a knock
  float stagger = 0;   // m/s of knockback that is still to wear off

  static constexpr void ListFields(auto& field) {
    using T = CharacterDynamics;
    field("support", &T::support);
    field("carried", &T::carried);
    field("last_velocity", &T::last_velocity);
    field("stagger", &T::stagger);
  }
};

// What a body has besides, if it is a character.
struct Character : CharacterDynamics {
  bool grounded() const { return state.footing == Footing::kGrounded; }
  const Geometry& capsule() const { return state.crouched ? *crouching : *standing; }

  uint32_t body = kNone;  // slot
  // These four follow from its definition.
  CharacterProperties properties;
  const Geometry* standing = nullptr;
  const Geometry* crouching = nullptr;  // may be null
  float least_rise = 1;                 // of a walkable normal: the cosine of `max_slope`

  CharacterInput input;
  CharacterState state;
  uint64_t hash = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_CHARACTER_RECORDS_H_

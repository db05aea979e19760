// From a character's input to its velocity and the forces on it, before anything is in the way.
#ifndef TAUT_SOLVER_CHARACTERS_STEERING_H_
#define TAUT_SOLVER_CHARACTERS_STEERING_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "solver/characters/stance.h"

namespace taut {

// A character over one tick.
struct Walker {
  BodyId id = 0;
  uint32_t character = 0;  // slot
  Vec3 velocity, force;
  Vec3 pressing;            // the part of its weight that the ground is to bear
  Vec3 walk;                // the level part of its velocity over the ground
  uint32_t ground = kNone;  // the slot of a body that it is to push with `ground_force`
  Vec3 ground_force;
  Vec3 earlier_walk;
  float lift = 0;
  bool borne_up = false;  // by a force, so that it cannot land
  bool placed = false;    // new or teleported, so that its footing is not known until it has pairs
};

class Steering {
 public:
  // Changes nothing but `character`, so that no character sees what another has decided.
  void Steer(const State& state, Character& character, Walker& walker);

 private:
  void LimitPushes(const State& state, const Character& character, const Stance& stance,
                   Vec3& change, Vec3& force);

  std::vector<std::pair<BodyId, Vec3>> pushed_;
};

// After the solve. What a rope gives it becomes momentum that its input does not brake, and what a
// wall takes is gone.
void KeepMomentumInAir(const State& state, const Walker& walker, const Vec3& velocity,
                       Character& character);

// It keeps the velocity that the ground gave it.
void LeaveGround(Character& character);

}  // namespace taut

#endif  // TAUT_SOLVER_CHARACTERS_STEERING_H_

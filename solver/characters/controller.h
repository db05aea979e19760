// A character is a dynamic capsule that cannot turn and has no friction, so the solver gives it its
// weight, its pushes and its collisions. These stages, around the solve, make it walk.
#ifndef TAUT_SOLVER_CHARACTERS_CONTROLLER_H_
#define TAUT_SOLVER_CHARACTERS_CONTROLLER_H_

#include <vector>

#include "solver/characters/ground_snap.h"
#include "solver/characters/steering.h"
#include "solver/characters/surroundings.h"
#include "solver/core/parallel.h"

namespace taut {

class CharacterController {
 public:
  // Before the bounds are updated: gives each awake character the velocity that it wants.
  void Steer(State& state);
  // Once it has its pairs: crouches or stands, and finds a way past what is ahead.
  void Plan(State& state);
  // Lifts off those for which `force_on(slot)` is more than their weight.
  void FeelForces(State& state, absl::FunctionRef<Vec3(uint32_t)> force_on);
  // After the solve: finds its ground, and sets it down there.
  void Land(State& state);

 private:
  struct Worker {
    Steering steering;
    Surroundings around;
  };

  void ListAwake(State& state);
  // Finds the footing of those that are new or teleported, and then steers them.
  void SteerPlaced(State& state);
  void ForEachWalker(State& state, absl::FunctionRef<void(uint32_t, Character&, Worker&)> work);

  std::vector<Walker> walkers_;  // by id
  std::vector<Snap> snaps_;
  PerWorker<Worker> workers_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_CHARACTERS_CONTROLLER_H_

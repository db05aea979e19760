// What fluids, fields of gravity, winds and constant forces do to the awake bodies in a tick.
#ifndef TAUT_SOLVER_VOLUMES_VOLUMES_H_
#define TAUT_SOLVER_VOLUMES_VOLUMES_H_

#include <cstdint>
#include <vector>

#include "solver/core/parallel.h"
#include "solver/core/tree_query.h"
#include "solver/state/state.h"

namespace taut {

// How a body's force changes within the tick, as it moves through a fluid or a wind. Arms run from
// its centre of mass.
struct Immersion {
  Vec3 force;  // all that it was given as the tick began
  bool drags = false;
  Vec3 drag_arm, flow;
  Vec3 linear_drag, angular_drag;  // N s/m and N m s, along its own axes
  // Buoyancy is a spring along the Z of `axes` at `waterline`, and about their X and Y.
  Mat3 axes;
  Vec3 waterline;
  Vec3 stiffness;
  float wave_damping = 0;
};

class Volumes {
 public:
  explicit Volumes(TreeQuery query) : query_(query) {}

  // Once the tick's bodies are awake: adds to their forces. False if the world has nothing to add.
  bool Apply(State& state);
  // Of an awake dynamic body, in a tick in which Apply was true.
  const Immersion& ImmersionOf(uint32_t slot) const { return immersions_[slot]; }

 private:
  // A fluid, between two heights above the body's centre.
  struct Layer {
    float bottom, top;
    uint32_t slot;
  };
  struct Worker {
    std::vector<uint32_t> volumes;  // by id
    std::vector<Layer> layers;
    std::vector<float> levels;
  };
  class BodyInVolumes;

  TreeQuery query_;
  std::vector<Immersion> immersions_;  // by slot
  PerWorker<Worker> workers_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_VOLUMES_VOLUMES_H_

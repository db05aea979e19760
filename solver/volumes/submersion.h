// How much of a shape lies below a level.
#ifndef TAUT_SOLVER_VOLUMES_SUBMERSION_H_
#define TAUT_SOLVER_VOLUMES_SUBMERSION_H_

#include "solver/narrow_phase/collide.h"

namespace taut {

// Along axes whose Z is up, about their origin.
struct Submersion {
  void Add(float weight, const Submersion& other) {
    volume += weight * other.volume;
    moment += weight * other.moment;
    area += weight * other.area;
    area_moment += weight * other.area_moment;
    area_inertia += weight * other.area_inertia;
  }

  float volume = 0;
  Vec3 moment;  // the volume times its centroid
  // Of the section at the level: the integrals of 1, of x and y, and of x^2 and y^2.
  float area = 0;
  Vec3 area_moment, area_inertia;
};

// The shape is convex or a compound, and is placed along those axes. A capsule or a cylinder that
// crosses the level counts as a lathed polyhedron of the same volume.
Submersion SubmersionOf(const PlacedShape& shape, float level);

}  // namespace taut

#endif  // TAUT_SOLVER_VOLUMES_SUBMERSION_H_

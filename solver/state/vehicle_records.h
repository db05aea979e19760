#ifndef TAUT_SOLVER_STATE_VEHICLE_RECORDS_H_
#define TAUT_SOLVER_STATE_VEHICLE_RECORDS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "solver/core/tracked_array.h"
#include "taut/embed/aabb.h"
#include "taut/shape.h"
#include "taut/vehicle.h"

namespace taut {

// A vehicle's properties with every default filled in. Vectors are in the body's frame.
struct VehicleModel {
  struct Wheel {
    Vec3 position;
    float radius = 0;
    float along = 0, across = 0;  // forwards and to the right of the centre of mass
    float steering = 0;
    float mass = 0;                         // the part of the vehicle's that it bears at rest
    float handbrake = 0;                    // its share
    uint32_t shaft = 0;                     // an index into `shafts`
    uint32_t partner = kNone;               // at the other end of its anti-roll bar
    std::shared_ptr<const Shape> cylinder;  // if that is cast
  };
  // What spins as one: a wheel, or a track. Its speeds, masses and forces are those of its rim.
  struct Shaft {
    float mass = 0;
    float drive = 0, brake = 0, handbrake = 0;  // its shares
  };

  int top_gear() const { return static_cast<int>(given.gearbox.ratios.size()); }

  VehicleProperties given;  // its `wheels` are not used
  Vec3 forward, right;
  std::vector<Wheel> wheels;
  std::vector<Shaft> shafts;  // for tracks, the left one and the right one
  float mass = 0;
  float radius = 0;  // the mean of the wheels'
  float wheelbase = 0, track_width = 0;
  Aabb reach;  // of its casts, about the centre of mass
};

// What a body has besides, if it is a vehicle.
struct Vehicle {
  uint32_t body = kNone;  // slot
  std::shared_ptr<const VehicleModel> model;
  VehicleInput input;
  VehicleState state;  // its wheels' forces are also the warm start
  uint64_t hash = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_VEHICLE_RECORDS_H_

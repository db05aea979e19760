#ifndef TAUT_BODY_H_
#define TAUT_BODY_H_

#include <cstdint>
#include <optional>

#include "taut/types.h"

namespace taut {

enum class Motion : uint8_t {
  kDynamic,    // moved by forces, contacts and joints
  kKinematic,  // moved only by its velocity or its target
  kStatic,     // moved only by a teleport
};

enum class Activity : uint8_t {
  kAwake,
  kAsleep,    // also every static body, and a kinematic body at rest
  kSetAside,  // left the world's bounds or went non-finite; a teleport brings it back
};

// What a body is. All of it can change on a live body.
struct BodyProperties {
  ShapeId shape = 0;  // 0 for none: the body collides with nothing
  Motion motion = Motion::kDynamic;

  // What is left out follows from the shape, filled evenly. A dynamic body with no shape needs
  // `mass` and `inertia`.
  std::optional<float> mass;           // kg; overrides `density`
  float density = 1000;                // kg/m^3
  std::optional<Vec3> center_of_mass;  // m, in the body's frame
  std::optional<Symmetric3> inertia;   // kg m^2, about the centre of mass, in the body's frame

  float friction = 0.6F;      // a contact uses the geometric mean of its bodies' values
  float restitution = 0;      // 0 to 1; a contact uses the larger value
  float linear_damping = 0;   // 1/s
  float angular_damping = 0;  // 1/s
  float gravity_scale = 1;

  // Two bodies collide if each one's `mask` shares a bit with the other's `layers`, unless they
  // have the same non-zero `no_collide_group`.
  uint64_t layers = 1;
  uint64_t mask = ~uint64_t{0};
  uint32_t no_collide_group = 0;

  GroupId group = 0;  // the quality group of its contacts; 0 for none
  bool allow_sleep = true;
  uint64_t tag = 0;  // the user's own
};

struct BodyDef {
  BodyId id = 0;
  BodyProperties properties;  // errors name its members without this prefix
  Position position;          // of the body's origin
  Quat rotation;
  Vec3 linear_velocity;  // of the centre of mass
  Vec3 angular_velocity;
  bool asleep = false;  // needs zero velocities
};

struct BodyState {
  BodyId id = 0;
  Activity activity = Activity::kAwake;
  Position position;  // of the body's origin
  Quat rotation;
  Vec3 linear_velocity;  // of the centre of mass
  Vec3 angular_velocity;
  bool operator==(const BodyState&) const = default;
};

// The values in use, whether given or derived. Mass and inertia are zero unless the body is
// dynamic.
struct MassProperties {
  float mass = 0;
  Vec3 center_of_mass;
  Symmetric3 inertia;
};

struct BodyInfo {
  BodyProperties properties;
  BodyState state;
  MassProperties mass;
};

// A force and a torque, or an impulse and an angular impulse, along world axes.
struct Load {
  Vec3 linear;
  Vec3 angular;
  std::optional<Position> point;  // where `linear` acts; the centre of mass if left out
};

}  // namespace taut

#endif  // TAUT_BODY_H_

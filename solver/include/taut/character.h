// A dynamic capsule that walks. Its up is its own Y axis, and only a teleport turns it.
#ifndef TAUT_CHARACTER_H_
#define TAUT_CHARACTER_H_

#include <cstdint>

#include "taut/fields.h"
#include "taut/types.h"

namespace taut {

struct CharacterProperties {
  ShapeId crouch_shape = 0;    // a capsule that is no taller or wider; 0 if it cannot crouch
  float max_slope = 0.8F;      // rad, up to 1.5; it slides down what is steeper
  float step_height = 0.35F;   // m, up to 100, that it climbs without jumping
  float snap_distance = 0.4F;  // m, up to 100, that it follows the ground down in a tick
  // m/s^2 at which it takes on the wanted velocity. Either may be infinite.
  float acceleration = 60, air_acceleration = 10;
  float knockback_drag = 10;   // m/s^2 at which the ground takes away what an impulse gave it
  float max_push_force = 400;  // N with which it walks against dynamic bodies
  bool operator==(const CharacterProperties&) const = default;

  static constexpr void ListFields(auto& field) {
    using T = CharacterProperties;
    field("crouch_shape", &T::crouch_shape, {.id = IdSpace::kShape});
    field("max_slope", &T::max_slope);
    field("step_height", &T::step_height);
    field("snap_distance", &T::snap_distance);
    field("acceleration", &T::acceleration);
    field("air_acceleration", &T::air_acceleration);
    field("knockback_drag", &T::knockback_drag);
    field("max_push_force", &T::max_push_force);
  }
};

// It holds until the next input, except for the jump.
struct CharacterInput {
  Vec3 velocity;  // wanted, along world axes, relative to the ground; its upward part is ignored
  float jump_speed = 0;  // m/s upwards, in the next tick, if it is grounded then
  bool crouch = false;   // once this is false, it stands up as soon as there is room
  bool operator==(const CharacterInput&) const = default;

  static constexpr void ListFields(auto& field) {
    using T = CharacterInput;
    field("velocity", &T::velocity);
    field("jump_speed", &T::jump_speed);
    field("crouch", &T::crouch);
  }
};

enum class Footing : uint8_t {
  kAirborne,
  kGrounded,
  kSliding,  // on ground that is steeper than `max_slope`
};

struct CharacterState {
  BodyId id = 0;
  Footing footing = Footing::kAirborne;
  bool crouched = false;
  // The rest has its default while it is airborne.
  BodyId ground = 0;
  uint32_t ground_material = 0;
  Vec3 ground_normal;
  Vec3 ground_velocity;  // of the point that it stands on
  bool operator==(const CharacterState&) const = default;

  static constexpr void ListFields(auto& field) {
    using T = CharacterState;
    field("id", &T::id, {.id = IdSpace::kBody});
    field("footing", &T::footing);
    field("crouched", &T::crouched);
    field("ground", &T::ground, {.id = IdSpace::kBody});
    field("ground_material", &T::ground_material);
    field("ground_normal", &T::ground_normal);
    field("ground_velocity", &T::ground_velocity);
  }
};

}  // namespace taut

#endif  // TAUT_CHARACTER_H_

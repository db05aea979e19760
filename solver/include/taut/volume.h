// What a sensor can do to the dynamic bodies in it.
#ifndef TAUT_VOLUME_H_
#define TAUT_VOLUME_H_

#include <variant>

#include "taut/fields.h"
#include "taut/types.h"

namespace taut {

// Bears up the bodies in it, and drags them. Its surface is level, at the top of the sensor.
struct Fluid {
  float density = 1000;       // kg/m^3
  float drag = 1;             // the coefficient of the drag that grows with the square of the speed
  float viscous_drag = 0.3F;  // 1/s, on the mass that a body displaces
  float wave_damping = 0.3F;  // the damping ratio of bobbing and rocking
  Vec3 current;               // m/s, in the sensor's frame

  static constexpr const char* kName = "fluid";
  static constexpr void ListFields(auto& field) {
    using T = Fluid;
    field("density", &T::density);
    field("drag", &T::drag);
    field("viscous_drag", &T::viscous_drag);
    field("wave_damping", &T::wave_damping);
    field("current", &T::current);
  }
};

// Gravity for the bodies whose centres of mass are in it.
struct GravityField {
  Vec3 acceleration;      // m/s^2, in the sensor's frame
  float attraction = 0;   // m/s^2 towards the sensor's origin
  bool additive = false;  // otherwise it replaces the world's gravity

  static constexpr const char* kName = "gravity_field";
  static constexpr void ListFields(auto& field) {
    using T = GravityField;
    field("acceleration", &T::acceleration);
    field("attraction", &T::attraction);
    field("additive", &T::additive);
  }
};

// Drags the bodies whose centres of mass are in it.
struct Wind {
  Vec3 velocity;         // m/s, in the sensor's frame
  float density = 1.2F;  // kg/m^3
  float drag = 1;        // the coefficient

  static constexpr const char* kName = "wind";
  static constexpr void ListFields(auto& field) {
    using T = Wind;
    field("velocity", &T::velocity);
    field("density", &T::density);
    field("drag", &T::drag);
  }
};

// Gives a velocity to each dynamic body that enters it.
struct LaunchPad {
  Vec3 velocity;               // m/s, in the sensor's frame, and relative to it
  bool keep_sideways = false;  // the body keeps its velocity across that

  static constexpr const char* kName = "launch_pad";
  static constexpr void ListFields(auto& field) {
    using T = LaunchPad;
    field("velocity", &T::velocity);
    field("keep_sideways", &T::keep_sideways);
  }
};

using Volume = std::variant<std::monostate, Fluid, GravityField, Wind, LaunchPad>;

}  // namespace taut

#endif  // TAUT_VOLUME_H_

#ifndef TAUT_BODY_H_
#define TAUT_BODY_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "taut/character.h"
#include "taut/fields.h"
#include "taut/shape.h"
#include "taut/types.h"
#include "taut/vehicle.h"
#include "taut/volume.h"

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

enum class Presence : uint8_t {
  kSolid,
  // It pushes nothing, and reports the solid bodies, other than static ones, that enter and leave
  // it. Its shape must not be a mesh or a height field.
  kSensor,
  kQueryOnly,  // only queries find it, as for a hitbox; it cannot be dynamic
};

// The world axes along and about which a dynamic body cannot move.
struct AxisLocks {
  bool linear_x = false, linear_y = false, linear_z = false;
  bool angular_x = false, angular_y = false, angular_z = false;
  bool operator==(const AxisLocks&) const = default;

  static constexpr void ListFields(auto& field) {
    using T = AxisLocks;
    field("linear_x", &T::linear_x);
    field("linear_y", &T::linear_y);
    field("linear_z", &T::linear_z);
    field("angular_x", &T::angular_x);
    field("angular_y", &T::angular_y);
    field("angular_z", &T::angular_z);
  }
};

// How two bodies' values make their contact's. Of two rules, the later one here is used.
enum class CombineRule : uint8_t {
  kDefault,  // the geometric mean of frictions, and the larger restitution
  kAverage,
  kMinimum,
  kMultiply,
  kMaximum,
};

// Lets a compound shed its children, each as a new dynamic body.
struct Fracture {
  BodyId first_piece_id = 0;  // child i becomes the body with this id plus i
  float impulse = std::numeric_limits<float>::infinity();  // N s of a hit that sheds the child
  float radius = 0;  // m; a hit also sheds the children that come this near

  static constexpr void ListFields(auto& field) {
    using T = Fracture;
    field("first_piece_id", &T::first_piece_id, {.id = IdSpace::kBody});
    field("impulse", &T::impulse);
    field("radius", &T::radius);
  }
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
  uint32_t material = 0;      // the user's own, which hits and contacts carry
  float linear_damping = 0;   // 1/s
  float angular_damping = 0;  // 1/s
  float gravity_scale = 1;

  // Two bodies collide if each one's `mask` shares a bit with the other's `layers`, unless they
  // have the same non-zero `no_collide_group`.
  uint64_t layers = 1;
  uint64_t mask = ~uint64_t{0};
  uint32_t no_collide_group = 0;

  Presence presence = Presence::kSolid;
  bool continuous = false;  // it is also swept against moving bodies, not only static ones
  AxisLocks locks;
  std::optional<CharacterProperties> character;

  // The events that it asks for. A contact's are raised once if either body asks.
  bool report_contacts = false;
  std::optional<float> report_hit_speed;  // m/s; hits that approach at least this fast
  bool report_sleep = false;

  GroupId group = 0;  // the quality group of its contacts; 0 for none
  bool allow_sleep = true;
  uint64_t tag = 0;  // the user's own

  Vec3 surface_velocity;         // m/s, in its own frame, as of a belt
  float rolling_resistance = 0;  // a share of the normal force; a contact uses the larger value
  CombineRule friction_combine = CombineRule::kDefault;
  CombineRule restitution_combine = CombineRule::kDefault;
  Vec3 one_way;  // in its own frame; unless this is zero, it is solid from that side alone

  Vec3 constant_force, constant_torque;  // N and N m, in its own frame, at the centre of mass
  Volume volume;                         // for a sensor
  std::shared_ptr<const VehicleProperties> vehicle;

  Vec3 scale = {1, 1, 1};          // of its shape, along its own axes
  std::vector<uint32_t> children;  // those of a compound that it has, ascending; empty for all
  std::optional<Fracture> fracture;
  std::shared_ptr<const HeightPatches> patched_heights;  // over those of its height field

  std::string name;  // the user's own; it need not be unique

  static constexpr void ListFields(auto& field) {
    using T = BodyProperties;
    field("shape", &T::shape, {.id = IdSpace::kShape});
    field("motion", &T::motion);
    field("mass", &T::mass);
    field("density", &T::density);
    field("center_of_mass", &T::center_of_mass);
    field("inertia", &T::inertia);
    field("friction", &T::friction);
    field("restitution", &T::restitution);
    field("linear_damping", &T::linear_damping);
    field("angular_damping", &T::angular_damping);
    field("gravity_scale", &T::gravity_scale);
    field("layers", &T::layers);
    field("mask", &T::mask);
    field("no_collide_group", &T::no_collide_group);
    field("group", &T::group, {.id = IdSpace::kGroup, .passive = true});
    field("allow_sleep", &T::allow_sleep);
    field("tag", &T::tag, {.passive = true});
    field("material", &T::material, {.passive = true});
    field("presence", &T::presence);
    field("continuous", &T::continuous);
    field("locks", &T::locks, {.omit_if_empty = true});
    field("report_contacts", &T::report_contacts, {.passive = true});
    field("report_hit_speed", &T::report_hit_speed, {.passive = true});
    field("report_sleep", &T::report_sleep, {.passive = true});
    field("character", &T::character);
    field("surface_velocity", &T::surface_velocity,
          {.hashed_if_set = true, .omit_if_default = true});
    field("rolling_resistance", &T::rolling_resistance, {.hashed_if_set = true});
    field("friction_combine", &T::friction_combine,
          {.hashed_if_set = true, .omit_if_default = true});
    field("restitution_combine", &T::restitution_combine,
          {.hashed_if_set = true, .omit_if_default = true});
    field("one_way", &T::one_way, {.hashed_if_set = true, .omit_if_default = true});
    field("constant_force", &T::constant_force, {.hashed_if_set = true, .omit_if_default = true});
    field("constant_torque", &T::constant_torque, {.hashed_if_set = true, .omit_if_default = true});
    field("volume", &T::volume, {.hashed_if_set = true, .flattened = true});
    field("vehicle", &T::vehicle, {.hashed_if_set = true});
    field("scale", &T::scale, {.hashed_if_set = true, .omit_if_default = true});
    field("children", &T::children,
          {.hashed_if_set = true, .max_items = limits::kMaxCompoundChildren});
    field("fracture", &T::fracture, {.hashed_if_set = true});
    field("patched_heights", &T::patched_heights, {.hashed_if_set = true});
    field("name", &T::name, {.passive = true, .hashed_if_set = true});
  }
};

// Whether the body's shape differs from the one that it names.
inline bool IsDerived(const BodyProperties& properties) {
  return properties.scale != Vec3{1, 1, 1} || !properties.children.empty() ||
         properties.patched_heights != nullptr;
}

struct BodyDef {
  BodyId id = 0;
  BodyProperties properties;  // errors name its members without this prefix
  Position position;          // of the body's origin
  Quat rotation;
  Vec3 linear_velocity;  // of the centre of mass
  Vec3 angular_velocity;
  bool asleep = false;  // needs zero velocities

  static constexpr void ListFields(auto& field) {
    using T = BodyDef;
    field("id", &T::id, {.id = IdSpace::kBody});
    field("properties", &T::properties, {.flattened = true});
    field("position", &T::position);
    field("rotation", &T::rotation);
    field("linear_velocity", &T::linear_velocity);
    field("angular_velocity", &T::angular_velocity);
    field("asleep", &T::asleep);
  }
};

struct BodyState {
  BodyId id = 0;
  Activity activity = Activity::kAwake;
  Position position;  // of the body's origin
  Quat rotation;
  Vec3 linear_velocity;  // of the centre of mass
  Vec3 angular_velocity;
  bool operator==(const BodyState&) const = default;

  static constexpr void ListFields(auto& field) {
    using T = BodyState;
    field("id", &T::id, {.id = IdSpace::kBody});
    field("position", &T::position);
    field("rotation", &T::rotation);
    field("linear_velocity", &T::linear_velocity);
    field("angular_velocity", &T::angular_velocity);
    field("activity", &T::activity);
  }
};

// The values in use, whether given or derived. Mass and inertia are zero unless the body is
// dynamic.
struct MassProperties {
  float mass = 0;
  Vec3 center_of_mass;
  Symmetric3 inertia;

  static constexpr void ListFields(auto& field) {
    using T = MassProperties;
    field("mass", &T::mass);
    field("center_of_mass", &T::center_of_mass);
    field("inertia", &T::inertia);
  }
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

// An explosion. Each dynamic body whose surface is within `radius` is pushed away from `center`, at
// its nearest point, by `impulse` and by its mass times `speed`. Nothing shields a body.
struct RadialImpulse {
  Position center;
  float radius = 0;
  float impulse = 0;  // N s; negative pulls
  float speed = 0;    // m/s; likewise
  float falloff = 1;  // the share of both that is lost, evenly, from the centre to `radius`
  uint64_t mask = ~uint64_t{0};  // the layers that it acts on

  static constexpr void ListFields(auto& field) {
    using T = RadialImpulse;
    field("center", &T::center);
    field("radius", &T::radius);
    field("impulse", &T::impulse);
    field("speed", &T::speed);
    field("falloff", &T::falloff);
    field("mask", &T::mask);
  }
};

// Where a body touches another, as the latest tick that solved them left it.
struct Contact {
  BodyId other = 0;
  uint64_t other_tag = 0;
  uint32_t part = 0, other_part = 0;  // the child or the triangle, if the shape has any
  uint32_t material = 0, other_material = 0;
  Position point;
  Vec3 normal;  // from the other body to this one
  Vec3 force;   // N on this body, friction included
  bool operator==(const Contact&) const = default;
};

}  // namespace taut

#endif  // TAUT_BODY_H_

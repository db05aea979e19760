// Plain values shared by the whole API. SI units, radians, right-handed axes.
//
// A refused call returns a status whose message reads "<field>: <reason>", where <field> is the
// path of the offending member within the argument, such as "hinge.limit.min". See
// taut/errors.h.
#ifndef TAUT_TYPES_H_
#define TAUT_TYPES_H_

#include <cstdint>

namespace taut {

// Results are the same on every machine within one simulation version.
inline constexpr uint32_t kSimulationVersion = 2;

// Each kind of object has its own space of ids. A caller chooses an id below kFirstAssignedId, or
// passes 0 to have one assigned from there up.
using ShapeId = uint32_t;
using BodyId = uint32_t;
using ConstraintId = uint32_t;
using GroupId = uint32_t;
inline constexpr uint32_t kFirstAssignedId = 1U << 31;

// As one end of a constraint: the fixed world.
inline constexpr BodyId kWorldBody = 0;

struct Vec3 {
  float x = 0, y = 0, z = 0;
  bool operator==(const Vec3&) const = default;
};

// A point in world space.
struct Position {
  double x = 0, y = 0, z = 0;
  bool operator==(const Position&) const = default;
};

// A rotation. The API accepts any length but zero, and normalises it.
struct Quat {
  float x = 0, y = 0, z = 0, w = 1;
  bool operator==(const Quat&) const = default;
};

// A symmetric 3 x 3 matrix, such as an inertia tensor.
struct Symmetric3 {
  float xx = 0, yy = 0, zz = 0, xy = 0, xz = 0, yz = 0;
  bool operator==(const Symmetric3&) const = default;
};

}  // namespace taut

#endif  // TAUT_TYPES_H_

// Joints. Anchors and axes are given in world space, at the poses that the two bodies have when the
// joint is created. That pose is angle zero; an angle is body B relative to body A, right-handed.
#ifndef TAUT_CONSTRAINT_H_
#define TAUT_CONSTRAINT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "taut/types.h"

namespace taut {

// Radians, each within [-2 pi, 2 pi], with min <= max <= min + 2 pi.
struct AngleRange {
  float min = 0;
  float max = 0;
};

struct BallSocketDef {
  Position anchor;
};

struct HingeDef {
  Position anchor;
  Vec3 axis;
  std::optional<AngleRange> limit;
};

struct WeldDef {
  Position anchor;
};

// A ball socket that keeps B's axis within a cone around A's, and limits the twist about it.
struct RagdollDef {
  Position anchor;
  Vec3 axis;
  float cone_angle = 0;  // from the axis to the cone's side, 0 to pi
  std::optional<AngleRange> twist;
};

using JointDef = std::variant<BallSocketDef, HingeDef, WeldDef, RagdollDef>;

// At least one of the bodies must be dynamic.
struct ConstraintDef {
  ConstraintId id = 0;
  BodyId body_a = kWorldBody;  // the parent
  BodyId body_b = kWorldBody;  // the child
  JointDef joint;     // errors name its members by kind: "ball_socket.anchor.x", "hinge.axis"
  GroupId group = 0;  // 0 for none
  bool collide_connected = false;
  uint64_t tag = 0;  // the user's own
};

// A set of joints, and of bodies' contacts, that is solved at a quality of its own.
struct GroupDef {
  GroupId id = 0;
  std::string name;
  int multiplier = 1;  // iterations for each one that the rest of the world gets
};

}  // namespace taut

#endif  // TAUT_CONSTRAINT_H_

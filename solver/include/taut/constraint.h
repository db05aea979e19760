#ifndef TAUT_CONSTRAINT_H_
#define TAUT_CONSTRAINT_H_

#include <cstdint>
#include <limits>
#include <optional>

#include "taut/joints.h"
#include "taut/types.h"

namespace taut {

// In a body's own coordinates; for the world body, in the world's.
struct Frame {
  Position position;
  Quat rotation;
};

struct LocalFrames {
  Frame a, b;
};

// At least one of the bodies must be dynamic.
//
// Errors name the members of `joint` by kind, and those of a variant by their type's name in its
// place: "hinge.axis", "hinge.servo.feel.oscillator.frequency", "universal.motor.velocity.x".
struct ConstraintDef {
  ConstraintId id = 0;
  BodyId body_a = kWorldBody;  // the parent
  BodyId body_b = kWorldBody;  // the child
  JointDef joint;
  GroupId group = 0;  // 0 for none
  bool collide_connected = false;
  uint64_t tag = 0;  // the user's own

  std::optional<LocalFrames> local_frames;
  // Of the rows that the kind always locks. Limits and drives have their own.
  Feel linear_feel, angular_feel;
  // A constraint that passes either, as a mean over a tick, is disabled at the end of that tick.
  float break_force = std::numeric_limits<float>::infinity();   // N
  float break_torque = std::numeric_limits<float>::infinity();  // N m
  // A disabled constraint holds nothing and lets its bodies collide. Enabling it mends a broken
  // one.
  bool enabled = true;
  bool parent_dominates = false;  // it moves B alone
  bool report = false;            // its state is in Changes whenever it was solved or edited

  bool stabilized = false;  // its anchors are drawn together again after every sub-step
  bool accurate = false;    // the direct solver takes it, whatever its group
  int priority = 0;         // among iterated joints a higher one is solved later, and so wins
};

// Of B's frame in A's.
struct ConstraintState {
  ConstraintId id = 0;
  bool enabled = true;
  bool broken = false;  // disabled by its load, not by request
  float angle = 0;      // the twist about X, within half a turn of the middle of its limit
  float swing = 0;      // between the X axes
  float swing_y = 0, swing_z = 0;  // the swing as a rotation vector
  Vec3 offset;                     // from A's anchor to B's
  float distance = 0;
  float linear_error = 0;   // m by which its locks and limits are missed
  float angular_error = 0;  // rad
  // On B, along world axes, as a mean over the last tick that solved it. The torque is about B's
  // anchor.
  Vec3 force, torque;
  bool operator==(const ConstraintState&) const = default;
};

}  // namespace taut

#endif  // TAUT_CONSTRAINT_H_

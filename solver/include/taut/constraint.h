#ifndef TAUT_CONSTRAINT_H_
#define TAUT_CONSTRAINT_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "taut/fields.h"
#include "taut/joints.h"
#include "taut/types.h"

namespace taut {

// In a body's own coordinates; for the world body, in the world's.
struct Frame {
  Position position;
  Quat rotation;

  static constexpr void ListFields(auto& field) {
    field("position", &Frame::position);
    field("rotation", &Frame::rotation);
  }
};

struct LocalFrames {
  Frame a, b;

  static constexpr void ListFields(auto& field) {
    field("a", &LocalFrames::a);
    field("b", &LocalFrames::b);
  }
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

  std::string name;  // the user's own; it need not be unique

  static constexpr void ListFields(auto& field) {
    using T = ConstraintDef;
    field("id", &T::id, {.id = IdSpace::kConstraint});
    field("body_a", &T::body_a, {.id = IdSpace::kBody});
    field("body_b", &T::body_b, {.id = IdSpace::kBody});
    field("joint", &T::joint, {.flattened = true});
    field("group", &T::group, {.id = IdSpace::kGroup});
    field("collide_connected", &T::collide_connected);
    field("tag", &T::tag);
    field("local_frames", &T::local_frames);
    field("linear_feel", &T::linear_feel);
    field("angular_feel", &T::angular_feel);
    field("break_force", &T::break_force);
    field("break_torque", &T::break_torque);
    field("enabled", &T::enabled);
    field("parent_dominates", &T::parent_dominates);
    field("report", &T::report);
    field("stabilized", &T::stabilized);
    field("accurate", &T::accurate);
    field("priority", &T::priority);
    field("name", &T::name, {.hashed_if_set = true});
  }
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

  static constexpr void ListFields(auto& field) {
    using T = ConstraintState;
    field("id", &T::id, {.id = IdSpace::kConstraint});
    field("enabled", &T::enabled);
    field("broken", &T::broken);
    field("angle", &T::angle);
    field("swing", &T::swing);
    field("swing_y", &T::swing_y);
    field("swing_z", &T::swing_z);
    field("offset", &T::offset);
    field("distance", &T::distance);
    field("linear_error", &T::linear_error);
    field("angular_error", &T::angular_error);
    field("force", &T::force);
    field("torque", &T::torque);
  }
};

}  // namespace taut

#endif  // TAUT_CONSTRAINT_H_

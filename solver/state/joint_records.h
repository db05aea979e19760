#ifndef TAUT_SOLVER_STATE_JOINT_RECORDS_H_
#define TAUT_SOLVER_STATE_JOINT_RECORDS_H_

#include <array>
#include <cstdint>

#include "solver/core/tracked_array.h"
#include "solver/state/atom_kinds.h"
#include "taut/constraint.h"

namespace taut {

// A Feel as two numbers, and what they mean.
struct AtomFeel {
  enum class Kind : uint8_t {
    kWorld,
    kFactors,
    kCompliance,
    kOscillator,
    kElasticity,
    kServo,
    kMotor
  };
  float first = 0, second = 0;
  Kind kind = Kind::kWorld;
};

// Stand in for infinity, which would make NaNs of zeros.
inline constexpr float kNoBound = 1e9F;
inline constexpr float kNoForceLimit = 1e30F;

// Kernels load the first three groups of four floats.
struct alignas(64) Atom {
  Vec3 force;  // or torque, by row
  uint32_t next = kNone;
  // One-row limit: low, high. One-row drive: target, velocity, force limit, and 1 if it only
  // pulls. Three-row drive: target.
  std::array<float, 4> parameters = {};
  // Twist: sine and cosine of half the angle that it is measured from, and that angle. Ellipse: the
  // inverse squares of its half axes. Three-row drive: velocity, force limit. Paired swing servo:
  // the target for B's X axis, and 1.
  std::array<float, 4> shape = {};
  AtomFeel feel;
  AtomKind kind = AtomKind::kPoint;
};

// What the passes over all joints need to know of each.
struct JointFlags {
  bool breakable : 1 = false;
  bool powered : 1 = false;  // a motor is running, however slowly, so its bodies stay awake
  bool report : 1 = false;
  bool mending : 1 = false;  // enabled again, and still drawing its bodies together; cannot break
  bool stabilized : 1 = false;  // and it has a rigid point atom
  bool accurate : 1 = false;
  bool grouped : 1 = false;
  bool coupling : 1 = false;  // see joints/coupling.h
  uint8_t rank = 0;           // its priority
  bool has_quality() const { return stabilized || accurate || rank > 0 || grouped; }
  bool operator==(const JointFlags&) const = default;
};

// Anchors run from each centre of mass. Anchors and frames are in their bodies' own axes, and
// kernels load each as four floats. A tick reads only the first cache line of a ball socket.
struct alignas(64) Joint {
  Vec3 anchor_a;
  uint32_t a = kNone;
  Vec3 anchor_b;
  uint32_t b = kNone;
  uint64_t definition_hash = 0;
  uint32_t first_atom = kNone;
  Signature signature = 0;
  Signature rigid_atoms = 0;  // those that follow the world's settings
  uint32_t group = 0;         // slot
  JointFlags flags;
  bool collide_connected = false;
  bool parent_dominates = false;
  bool enabled = true;
  bool broken = false;
  bool listed = false;  // in State::awake_joints

  alignas(64) Quat frame_a;
  Quat frame_b;
  Position world_anchor;  // stands in for the centre of the world body, whose anchor is then zero
  ConstraintId id = 0;
  float mending_rate = 0;  // 1/s, in place of tau / h
};
static_assert(sizeof(Joint) == 128);

// What every tick changes.
struct alignas(32) JointLoad {
  Vec3 force, torque;  // as in ConstraintState
  uint64_t hash = 0;   // the joint's part of the world's
};

// A joint with an awake body.
struct AwakeJoint {
  ConstraintId id = 0;
  uint32_t slot = 0;
  uint32_t a = 0, b = 0;
  bool a_is_dynamic = false, b_is_dynamic = false;
  JointFlags flags;
  bool operator<(const AwakeJoint& other) const { return id < other.id; }
};

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_JOINT_RECORDS_H_

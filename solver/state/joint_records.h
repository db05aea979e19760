#ifndef TAUT_SOLVER_STATE_JOINT_RECORDS_H_
#define TAUT_SOLVER_STATE_JOINT_RECORDS_H_

#include <cstdint>

#include "solver/store/tracked_array.h"
#include "taut/constraint.h"

namespace taut {

// In the order of solving, where the last wins. The joint's axis is X in its frames.
enum class AtomKind : uint8_t {
  kTwistLimit,  // 2 one-sided rows; parameters: sine and cosine of half the middle angle, reach
  kConeLimit,   // 1 one-sided row; parameter: the angle
  kAxisLock,    // 2 rows
  kAngleLock,   // 3 rows
  kPoint,       // 3 rows
};

// The kinds of a joint's atoms, one bit each. Joints that share it share SIMD bundles.
using Signature = uint32_t;
constexpr Signature SignatureOf(AtomKind kind) { return 1U << static_cast<int>(kind); }

// Kernels load it as two groups of four floats.
struct alignas(32) Atom {
  Vec3 force;  // or torque, by row
  uint32_t next = kNone;
  Vec3 parameters;
  AtomKind kind = AtomKind::kPoint;
};

// Anchors run from each centre of mass. Anchors and frames are in their bodies' own axes, and
// kernels load each as four floats.
struct alignas(16) Joint {
  Vec3 anchor_a;
  uint32_t a = kNone;
  Vec3 anchor_b;
  uint32_t b = kNone;
  Quat frame_a, frame_b;
  Position world_anchor;  // stands in for the centre of the world body, whose anchor is then zero
  uint64_t definition_hash = 0;
  ConstraintId id = 0;
  uint32_t first_atom = kNone;
  Signature signature = 0;
  uint32_t group = 0;  // slot
  bool collide_connected = false;
  bool listed = false;  // in State::awake_joints
};

// A joint with an awake body. It repeats what the passes over all joints need.
struct AwakeJoint {
  ConstraintId id = 0;
  uint32_t slot = 0;
  uint32_t a = 0, b = 0;
  bool a_is_dynamic = false, b_is_dynamic = false;
  bool operator<(const AwakeJoint& other) const { return id < other.id; }
};

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_JOINT_RECORDS_H_

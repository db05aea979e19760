// Each kind of constraint as a list of atoms.
#ifndef TAUT_SOLVER_JOINTS_JOINT_PLAN_H_
#define TAUT_SOLVER_JOINTS_JOINT_PLAN_H_

#include <optional>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "solver/state/joint_records.h"

namespace taut {

// What a kind says of its frames, in world space.
struct JointPlacement {
  std::optional<Position> anchor, anchor_b;
  std::optional<Vec3> axis, axis_b, reference;
};

struct JointPlan {
  absl::string_view kind;  // as errors name it
  JointPlacement placement;
  absl::InlinedVector<Atom, 4> atoms;  // in the order of AtomKind
  bool powered = false;
};

// Checks all but the bodies and the group. A length that is left to the present distance counts as
// 0.
absl::StatusOr<JointPlan> PlanJoint(const ConstraintDef& def);

// Sets such a length.
void FillInDistance(JointDef& def, float distance);

// A's and B's frames, in world space. A kind with no anchor has it at `child_center`, which only
// its read-back shows.
LocalFrames FramesAt(const JointPlacement& placement, const Position& child_center);

}  // namespace taut

#endif  // TAUT_SOLVER_JOINTS_JOINT_PLAN_H_

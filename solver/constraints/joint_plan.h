// Each kind of joint as a list of atoms.
#ifndef TAUT_SOLVER_CONSTRAINTS_JOINT_PLAN_H_
#define TAUT_SOLVER_CONSTRAINTS_JOINT_PLAN_H_

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "solver/state/joint_records.h"

namespace taut {

struct JointPlan {
  absl::string_view kind;  // as errors name it
  Position anchor;
  Quat frame;                          // in world space, with X along the joint's axis
  absl::InlinedVector<Atom, 3> atoms;  // in the order of AtomKind
};

absl::StatusOr<JointPlan> PlanJoint(const JointDef& def);

}  // namespace taut

#endif  // TAUT_SOLVER_CONSTRAINTS_JOINT_PLAN_H_

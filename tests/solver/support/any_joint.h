#ifndef TAUT_TESTS_SOLVER_SUPPORT_ANY_JOINT_H_
#define TAUT_TESTS_SOLVER_SUPPORT_ANY_JOINT_H_

#include <cstddef>

#include "tests/solver/support/builder.h"

namespace taut::testing {

// The alternative of JointDef with that index, with random limits, drives and feel.
JointDef AnyJoint(size_t kind, Random& random, const Position& anchor);

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_SUPPORT_ANY_JOINT_H_

#ifndef TAUT_TESTS_SOLVER_SUPPORT_RANDOM_EDITS_H_
#define TAUT_TESTS_SOLVER_SUPPORT_RANDOM_EDITS_H_

#include "tests/solver/support/builder.h"

namespace taut::testing {

// A dish in a small world, with the shapes and groups that RandomEdit names.
Builder Arena(SimdLevel simd);
// Of any kind. Many are refused, which is part of the test.
absl::Status RandomEdit(World& world, Random& random);

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_SUPPORT_RANDOM_EDITS_H_

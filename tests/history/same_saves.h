#ifndef TAUT_TESTS_HISTORY_SAME_SAVES_H_
#define TAUT_TESTS_HISTORY_SAME_SAVES_H_

#include <string>

#include "server/simulation/save/diff.h"
#include "tests/support/messages.h"

namespace taut::test {

inline testing::AssertionResult AreSameSaves(const std::string& a, const std::string& b) {
  if (a == b) return testing::AssertionSuccess();
  testing::AssertionResult failure = testing::AssertionFailure() << "the saves differ";
  for (const save::Difference& found : Must(save::Compare(a, b, 8)).first)
    failure << "\n" << found.object << " " << found.field << ": " << found.a << ", " << found.b;
  return failure;
}

}  // namespace taut::test

#endif  // TAUT_TESTS_HISTORY_SAME_SAVES_H_

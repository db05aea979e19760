#ifndef TAUT_TESTS_SOLVER_SUPPORT_SEEDS_H_
#define TAUT_TESTS_SOLVER_SUPPORT_SEEDS_H_

#include <cstdlib>
#include <string>

namespace taut {

// How many seeds a property test tries. TAUT_SEEDS asks for a longer run.
inline int SeedCount() {
  const char* count = std::getenv("TAUT_SEEDS");
  return count == nullptr ? 8 : std::stoi(count);
}

}  // namespace taut

#endif  // TAUT_TESTS_SOLVER_SUPPORT_SEEDS_H_

// Between them these use every feature of the solver. They are small, since qemu runs them too.
//
// Their own arithmetic must be portable as well: no libm, and no two random numbers in the
// arguments of one call or operator, whose order is the compiler's choice.
#ifndef TAUT_TESTS_PORTABILITY_SCENES_H_
#define TAUT_TESTS_PORTABILITY_SCENES_H_

#include <span>

#include "tests/portability/stage.h"

namespace taut::testing {

struct Scene {
  const char* name;
  void (*play)(Transcript&);
};

std::span<const Scene> BodyScenes();
std::span<const Scene> JointScenes();
std::span<const Scene> FeatureScenes();

}  // namespace taut::testing

#endif  // TAUT_TESTS_PORTABILITY_SCENES_H_

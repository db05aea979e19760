#ifndef TAUT_TESTS_FUZZ_SMALL_SCENES_H_
#define TAUT_TESTS_FUZZ_SMALL_SCENES_H_

#include <vector>

#include "taut/v1/scene.pb.h"

namespace taut::fuzz {

// Between them they have every kind of shape, joint and body. A fuzzer's speed follows the size of
// its seeds, so each has only a few objects. Body 2 is dynamic in all.
std::vector<v1::Scene> SmallScenes();

}  // namespace taut::fuzz

#endif  // TAUT_TESTS_FUZZ_SMALL_SCENES_H_

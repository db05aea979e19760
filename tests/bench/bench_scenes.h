#ifndef TAUT_TESTS_BENCH_BENCH_SCENES_H_
#define TAUT_TESTS_BENCH_BENCH_SCENES_H_

#include <span>
#include <string_view>
#include <vector>

#include "tests/solver/support/builder.h"

namespace taut::testing {

using States = std::vector<BodyState>;

// A large scene, and how to judge a run of it.
struct BenchScene {
  std::string_view name;
  void (*build)(Builder&);
  const char* figure;
  float (*measure)(const Builder&, const States& start);
};

inline constexpr const char* kSceneNames = "[walls|pyramid|puppets|sheet|rubble|drum]...";

// All if there are no names, and none if one is unknown.
std::vector<BenchScene> ChooseScenes(std::span<char* const> names);

}  // namespace taut::testing

#endif  // TAUT_TESTS_BENCH_BENCH_SCENES_H_

// Keeps the fuzz targets in working order between runs of scripts/fuzz.
#include "tests/fuzz/targets.h"

#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace taut::fuzz {
namespace {

class FuzzTarget : public ::testing::TestWithParam<const Target*> {};

TEST_P(FuzzTarget, AcceptsItsSeedsAndSurvivesMutantsOfWhichSomeAreRefused) {
  const Target& target = *GetParam();
  const std::vector<std::string> seeds = target.seeds();
  for (size_t i = 0; i < seeds.size(); ++i) EXPECT_TRUE(target.run(seeds[i], true)) << "seed " << i;

  constexpr int kMutants = 200;
  Mutator mutator(1);
  int changed = 0, accepted = 0;
  for (int i = 0; i < kMutants; ++i) {
    SCOPED_TRACE(i);
    const std::string& seed = seeds[i % seeds.size()];
    std::string mutant = seed;
    target.mutate(mutant, seeds[mutator.Below(seeds.size())], mutator);
    changed += mutant != seed;
    accepted += target.run(mutant, true);
  }
  EXPECT_GT(changed, kMutants / 2);
  EXPECT_GT(accepted, kMutants / 10);
  EXPECT_LT(accepted, kMutants);
}

INSTANTIATE_TEST_SUITE_P(All, FuzzTarget, ::testing::ValuesIn(kTargets),
                         [](const auto& info) { return info.param->name; });

// Games write FLT_MAX for "no limit", and a world reads it back with fewer digits.
TEST(FuzzFinding, AWorldWithTheLargestFloatLoadsFromItsSaveAndItsExport) {
  const auto scene_with = [](const std::string& force) {
    return R"({"shapes": [{"id": 1, "capsule": {"radius": 0.3, "half_height": 0.5}}],
               "bodies": [{"id": 1, "shape": 1, "character": {"max_push_force": )" +
           force + "}}]}";
  };
  EXPECT_TRUE(kScenes.run(scene_with("3.4028234663852886e38"), true));
  EXPECT_TRUE(kScenes.run(scene_with("3.4028235e38"), true));
  EXPECT_FALSE(kScenes.run(scene_with("3.4028236e38"), true));
}

}  // namespace
}  // namespace taut::fuzz

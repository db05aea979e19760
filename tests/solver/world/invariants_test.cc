#include "solver/world/invariants.h"

#include <functional>
#include <string>

#include "gmock/gmock.h"
#include "solver/world/world_impl.h"
#include "taut/assert.h"
#include "tests/solver/support/builder.h"

namespace taut::testing {
namespace {

using ::testing::HasSubstr;

// Of a small, busy world after `damage`. Its bodies have the slots 1 (the floor) to 4.
std::string VerdictAfter(const std::function<void(State&)>& damage) {
  Builder scene;
  scene.Floor();
  scene.Dynamic(scene.Cube(), {0, 0.5, 0});
  const BodyId upper = scene.Dynamic(scene.Cube(), {0, 1.5, 0});
  scene.Join(upper, scene.Dynamic(scene.Sphere(0.2F), {0, 2.5, 0}), WeldDef{{0, 2.2, 0}});
  scene.Step(3);
  State& state = WorldAccess::ImplOf(scene.world).state;
  damage(state);
  return std::string(CheckInvariants(state).message());
}

TEST(Invariants, HoldInAnUndamagedWorld) {
  EXPECT_EQ(VerdictAfter([](State&) {}), "");
}

TEST(Invariants, FindEachKindOfDamage) {
  EXPECT_THAT(VerdictAfter([](State& s) { s.motions.Edit(2).center.x += 1; }),
              HasSubstr("running hash"));
  EXPECT_THAT(VerdictAfter([](State& s) { s.proxies.Edit(2).bounds.max.x += 1; }),
              HasSubstr("tree has its bounds"));
  EXPECT_THAT(VerdictAfter([](State& s) { s.pairs.Add({.a = 1, .b = 2}); }), HasSubstr("one pair"));
  EXPECT_THAT(VerdictAfter([](State& s) { s.manifolds.Add({}); }),
              HasSubstr("manifold has a pair"));
  EXPECT_THAT(VerdictAfter([](State& s) { s.atoms.Add({}); }), HasSubstr("atom has a joint"));
  EXPECT_THAT(VerdictAfter([](State& s) { ++s.feature_counts.sensors; }), HasSubstr("features"));
  EXPECT_THAT(VerdictAfter([](State& s) { s.awake_pairs.PopBack(); }), HasSubstr("awake list"));
  const auto put_one_to_sleep = [](State& s) {
    s.bodies.Edit(2).activity = Activity::kAsleep;
    s.bodies.Edit(2).listed = false;
  };
  EXPECT_THAT(VerdictAfter(put_one_to_sleep), HasSubstr("sleep together"));
}

TEST(Invariants, AreAssertedInTheLibraryThatTestsLink) {
  static_assert(kAssertions);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  Builder scene;
  ++WorldAccess::ImplOf(scene.world).state.hash_sum;
  EXPECT_DEATH(scene.Step(), "running hash");
  EXPECT_DEATH(TrackedArray<int>().Edit(0), "index < items_.size");
}

}  // namespace
}  // namespace taut::testing

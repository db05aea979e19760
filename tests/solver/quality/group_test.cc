// Feedback, and changes of quality on a running world.
#include "tests/solver/joints/rig.h"
#include "tests/solver/support/rigs.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

constexpr WorldSettings kAwake = {.allow_sleep = false};

GroupState StateOf(const Builder& b, GroupId group) { return Must(b.world.GetGroupState(group)); }

TEST(Feedback, CountsRowsIterationsAndWorkAndFindsTheWorstJoint) {
  Builder b(kAwake);
  AddBoom(b);
  b.Static(b.Cube(), {0, 0, 9});
  b.Dynamic(b.Cube(0.2F), {0, 0.7, 9});
  const GroupId group = Regroup(b, {.multiplier = 3, .solver = GroupSolver::kIterative});
  AddChain(b, 3, {0, 0, -9});
  EXPECT_EQ(StateOf(b, group).rows, 0);
  b.Step(5);
  GroupState expected = {
      .id = group, .multiplier = 3, .rows = 9 * 6 + 4 + 3, .iterations = 2 * 4 * 3, .substeps = 4};
  expected.work = uint64_t{expected.rows} * expected.iterations;
  for (const ConstraintId id : b.world.ConstraintIds()) {
    if (Must(b.world.GetConstraint(id)).group != group) continue;
    expected.linear_error = Max(expected.linear_error, b.Read(id).linear_error);
    expected.angular_error = Max(expected.angular_error, b.Read(id).angular_error);
  }
  EXPECT_GT(expected.angular_error, 0);
  EXPECT_EQ(StateOf(b, group), expected);
}

TEST(Feedback, TimeComesFromTheLentClockAndChangesNothingElse) {
  const auto run = [](World::Clock clock) {
    Builder b;
    b.world.SetClock(clock);
    AddBoom(b);
    const GroupId group = Regroup(b, {.solver = GroupSolver::kDirect});
    b.Step(3);
    return std::pair(StateOf(b, group).seconds, b.world.hash());
  };
  const auto [seconds, hash] = run([] {
    static double now = 0;
    return ++now;
  });
  EXPECT_GT(seconds, 0);
  EXPECT_EQ(run(nullptr), std::pair(0.0, hash));
}

TEST(Feedback, IsInTheChangesWhileAGroupThatAsksIsAwake) {
  Builder b;
  AddLoadedChain(b, 2, 1, 1, -kY);
  const GroupId group = Regroup(b, {.report = true});
  AddChain(b, 2, {0, 0, 9}, Must(b.world.CreateGroup({})));
  Changes changes;
  b.world.Step(&changes);
  EXPECT_THAT(changes.groups, ::testing::ElementsAre(StateOf(b, group)));
  b.Step(60);
  b.world.Step(&changes);
  EXPECT_THAT(changes.groups, ::testing::IsEmpty());
  EXPECT_THAT(b.world.ReportedGroupStates(), ::testing::ElementsAre(StateOf(b, group)));
}

TEST(Group, RefusesAToleranceOutOfRange) {
  Builder b;
  for (const float tolerance : {-1.0F, 1e-6F, 2.0F, std::nanf("")}) {
    EXPECT_THAT(b.world.CreateGroup({.tolerance = tolerance}),
                Refuses(absl::StatusCode::kInvalidArgument, "tolerance"));
  }
}

TEST(Group, ChangingQualityOnARunningWorldCausesNoJolt) {
  Builder b(kAwake);
  const BodyId load = AddLoadedChain(b, 6, 2, 10, -kY);
  const GroupId group = Regroup(b, {});
  const ConstraintId top = b.world.ConstraintIds()[0];
  const double start = b[load].position.y;
  b.Step(120);
  // What an undamped spring reaches as it takes up that sag from rest.
  const double fastest = std::sqrt(kGravity * (start - b[load].position.y));
  for (GroupDef def :
       {GroupDef{.multiplier = 16}, GroupDef{}, GroupDef{.solver = GroupSolver::kDirect},
        GroupDef{}, GroupDef{.projection = Projection::kShock}, GroupDef{}}) {
    def.id = group;
    Must(b.world.UpdateGroup(def));
    for (int tick = 0; tick < 60; ++tick) {
      b.Step();
      ASSERT_LT(Length(b[load].linear_velocity), fastest);
      ASSERT_NEAR(b.Read(top).force.y, 22 * kGravity, 0.6 * 22 * kGravity);
    }
  }
}

TEST(Group, BetterQualityWakesAChainThatSleepsStretched) {
  Builder b({.tolerance = 0});
  AddLoadedChain(b, 4, 2, 40, -kY);
  const GroupId group = Regroup(b, {});
  b.Step(300);
  ASSERT_EQ(b.world.stats().awake_bodies, 0);
  ASSERT_GT(StateOf(b, group).linear_error, 1e-3);
  Must(b.world.UpdateGroup({.id = group, .solver = GroupSolver::kDirect}));
  b.Step();
  EXPECT_LT(StateOf(b, group).linear_error, 1e-4);
}

}  // namespace
}  // namespace taut::testing

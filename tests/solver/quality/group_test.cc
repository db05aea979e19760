// Feedback, tolerances, and changes of quality on a running world.
#include "tests/solver/joints/rig.h"
#include "tests/solver/support/rigs.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

constexpr WorldSettings kAwake = {.allow_sleep = false};

GroupState StateOf(const Builder& b, GroupId group) { return Must(b.world.GetGroupState(group)); }

// The multipliers that a group runs at, with 0 for the direct solver, each time that it changes.
std::vector<int> Levels(Builder& b, GroupId group, int ticks, float* worst_gap = nullptr) {
  std::vector<int> levels;
  for (int tick = 0; tick < ticks; ++tick) {
    b.Step();
    const GroupState state = StateOf(b, group);
    if (levels.empty() || levels.back() != state.multiplier) levels.push_back(state.multiplier);
    if (worst_gap != nullptr) *worst_gap = Max(*worst_gap, state.linear_error);
  }
  return levels;
}

TEST(Feedback, CountsRowsIterationsAndWorkAndFindsTheWorstJoint) {
  Builder b(kAwake);
  AddBoom(b);
  b.Static(b.Cube(), {0, 0, 9});
  b.Dynamic(b.Cube(0.2F), {0, 0.7, 9});
  const GroupId group = Regroup(b, {.multiplier = 3});
  AddChain(b, 3, {0, 0, -9});
  EXPECT_EQ(StateOf(b, group).rows, 0);
  b.Step(5);
  GroupState expected = {
      .id = group, .multiplier = 3, .rows = 9 * 6 + 4 + 3, .iterations = 2 * 4 * 3};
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
  Builder b;
  AddLoadedChain(b, 4, 2, 40, -kY);
  const GroupId group = Regroup(b, {});
  b.Step(300);
  ASSERT_EQ(b.world.stats().awake_bodies, 0);
  ASSERT_GT(StateOf(b, group).linear_error, 1e-3);
  Must(b.world.UpdateGroup({.id = group, .solver = GroupSolver::kDirect}));
  b.Step();
  EXPECT_LT(StateOf(b, group).linear_error, 1e-4);
}

TEST(Tolerance, AloneHoldsAHeavyChainAndKeepsItsEnergy) {
  Builder b(kAwake);
  AddLoadedChain(b, 40, 1, 5000, kX);
  Regroup(b, {.tolerance = 1e-3F});
  const Worst worst = Endure(b, 600);
  EXPECT_LT(worst.gap, 1e-3);
  EXPECT_LT(worst.gained + worst.lost, 0.03 * 5000 * kGravity * 16.4);
}

TEST(Tolerance, DescendsWithoutALoadClimbsUnderOneAndDescendsAgain) {
  Builder b(kAwake);
  const BodyId load = AddLoadedChain(b, 3, 5, 5, -kY);
  const GroupId group = Regroup(b, {.tolerance = 5e-3F});
  float gap = 0;
  EXPECT_EQ(Levels(b, group, 900, &gap).back(), 1);
  b.Update(load, [](BodyProperties& p) { p.mass = 5000; });
  EXPECT_EQ(Levels(b, group, 120, &gap).back(), 0);
  b.Update(load, [](BodyProperties& p) { p.mass = 5; });
  EXPECT_EQ(Levels(b, group, 900, &gap).back(), 1);
  EXPECT_LT(gap, 5e-3);
}

TEST(Tolerance, DoesNotFlickerAtAnyLoad) {
  for (const float load : {1.0F, 3.0F, 10.0F, 30.0F, 100.0F, 300.0F}) {
    Builder b(kAwake);
    AddLoadedChain(b, 5, 2, load, Normalized(Vec3{1, -0.3F, 0}));
    const GroupId group = Regroup(b, {.tolerance = 1e-2F});
    float gap = 0;
    EXPECT_LE(Levels(b, group, 3600, &gap).size(), 8) << load;
    EXPECT_LT(gap, 1e-2) << load;
  }
}

TEST(Tolerance, StaysWithinItsBudget) {
  constexpr uint32_t kPlainWork = 9 * 6 * 8;
  for (const auto& [budget, multiplier] :
       {std::pair{kPlainWork, 1}, {5 * kPlainWork, 4}, {30 * kPlainWork, 0}}) {
    Builder b(kAwake);
    AddBoom(b);
    const GroupId group = Regroup(b, {.tolerance = 1e-3F, .work_budget = budget});
    for (int tick = 0; tick < 120; ++tick) {
      b.Step();
      ASSERT_LE(StateOf(b, group).work, budget);
      ASSERT_EQ(StateOf(b, group).multiplier, multiplier);
    }
  }
}

TEST(Tolerance, IgnoresTheSagOfASpring) {
  Rig rig(BallSocketDef{}, kAwake);
  rig.Change(rig.joint, [](ConstraintDef& def) { def.linear_feel = Elasticity{600, 100}; });
  const GroupId group = Regroup(rig, {.tolerance = 1e-4F});
  EXPECT_EQ(Levels(rig, group, 600).back(), 1);
  EXPECT_NEAR(rig.state().distance, 6 * kGravity / 600, 1e-3);
}

}  // namespace
}  // namespace taut::testing

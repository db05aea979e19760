// The levels that a single constraint can ask for.
#include "tests/solver/joints/rig.h"
#include "tests/solver/support/rigs.h"

namespace taut::testing {
namespace {

Builder Blast(bool stabilized) {
  Builder b({.allow_sleep = false, .tolerance = 0});
  AddBlast(b);
  ChangeEveryJoint(b, [&](ConstraintDef& def) { def.stabilized = stabilized; });
  return b;
}

TEST(Stabilized, ShrinksTheErrorsOfABlast) {
  Builder plain = Blast(false);
  Builder stabilized = Blast(true);
  const Worst before = Endure(plain, 300);
  const Worst after = Endure(stabilized, 300);
  EXPECT_LT(after.gap, before.gap / 4);

  EXPECT_LE(after.gained, 0);
}

TEST(Stabilized, RecoversWithinTwoTicksOfAHit) {
  for (const bool stabilized : {false, true}) {
    Builder b = Blast(stabilized);
    b.Step();
    const float gap = Endure(b, 10).gap;
    EXPECT_EQ(gap < 2e-3, stabilized) << gap;
  }
}

TEST(Stabilized, WorksOnEveryKindWithABallSocketAndAddsNoVelocity) {
  for (const JointDef& joint : std::vector<JointDef>{BallSocketDef{}, HingeDef{{}, kZ}, WeldDef{},
                                                     RagdollDef{{}, kX, 1}, UniversalDef{{}, kX}}) {
    Rig rig(joint);
    rig.Change(rig.joint, [](ConstraintDef& def) { def.stabilized = true; });
    Must(rig.world.Teleport(rig.cube, {0.3, 0, 0}, {}));
    rig.Step();
    EXPECT_LT(rig.state().linear_error, 1e-3) << joint.index();
    EXPECT_LT(Length(rig.body().linear_velocity), 1e-3) << joint.index();
  }
}

TEST(Stabilized, LeavesASoftJointSoft) {
  Rig rig(BallSocketDef{}, {.allow_sleep = false});
  rig.Change(rig.joint, [](ConstraintDef& def) {
    def.stabilized = true;
    def.linear_feel = Elasticity{600, 100};
  });
  rig.Run(4);
  EXPECT_NEAR(rig.state().distance, 6 * kGravity / 600, 1e-3);
}

// A small body far from its hinge couples the angular rows to the linear ones.
TEST(Accurate, SolvesAllOfAJointsRowsAtOnce) {
  const auto worst = [](bool accurate) {
    Builder b({.tolerance = 0});
    const BodyId bob =
        b.Add({.properties = {.shape = b.Sphere(0.05F), .mass = 50}, .position = {2, 0, 0}});
    b.Add({.body_b = bob, .joint = HingeDef{{}, kY}, .accurate = accurate});
    return Endure(b, 120).angle;
  };
  EXPECT_LT(worst(true), 1e-4);
  EXPECT_GT(worst(false), 1e-2);
}

TEST(Priority, HigherOfTwoJointsThatDisagreeWins) {
  for (const int winner : {0, 1}) {
    Builder b(kNoGravity);
    const BodyId cube = b.Dynamic(b.Cube(), {});
    for (const int side : {0, 1}) {
      b.Add({.body_b = cube,
             .joint = LinearMotorDef{{}, kX, {}, {side == 0 ? -1.0F : 1.0F, kInfinity}},
             .priority = side == winner ? 3 : 1});
    }
    b.Step(10);
    EXPECT_NEAR(b[cube].linear_velocity.x, winner == 0 ? -1 : 1, 1e-3);
  }
}

TEST(Priority, IsCheckedAndHashed) {
  Rig rig(BallSocketDef{});
  ConstraintDef def = Must(rig.world.GetConstraint(rig.joint));
  for (const int priority : {-1, 16}) {
    def.priority = priority;
    EXPECT_THAT(rig.world.UpdateConstraint(def),
                Refuses(absl::StatusCode::kInvalidArgument, "priority"));
  }
  const uint64_t hash = rig.world.hash();
  rig.Change(rig.joint, [](ConstraintDef& joint) { joint.priority = 15; });
  EXPECT_NE(rig.world.hash(), hash);
}

}  // namespace
}  // namespace taut::testing

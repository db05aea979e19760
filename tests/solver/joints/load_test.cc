// Reported forces, breaking, disabling, and who can move whom.
#include <cmath>

#include "tests/solver/joints/rig.h"

namespace taut::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;

TEST(Load, WeightIsReportedAndBreaksAtItsThresholdAtAnyRate) {
  AtAnyRate({}, [](const WorldSettings& settings, int multiplier) {
    Rig rig(BallSocketDef{{0, 1, 0}}, settings, multiplier);
    rig.Update(rig.cube, [](BodyProperties& p) { p.mass = 10; });
    rig.Run(2);
    EXPECT_THAT(rig.state().force, Near(98.1F * kY, 0.5));

    rig.Change(rig.joint, [](ConstraintDef& def) { def.break_force = 103; });
    rig.Run(1);
    EXPECT_THAT(rig.events, IsEmpty());
    rig.Change(rig.joint, [](ConstraintDef& def) { def.break_force = 93; });
    rig.Step();
    ASSERT_THAT(rig.events, ElementsAre(Field(&Event::kind, EventKind::kConstraintBroken)));
    EXPECT_THAT(rig.events[0].force, Near(93 * kY, 0.1));  // all that it passed on
    rig.Run(1);
    EXPECT_EQ(rig.events.size(), 1);
    EXPECT_NEAR(rig.body().linear_velocity.y, -kGravity, 0.05);
  });
}

TEST(Load, TorqueIsAboutTheAnchorAndBreaksToo) {
  Rig rig(WeldDef{{-0.5, 0, 0}}, {});
  rig.Run(2);
  EXPECT_THAT(rig.state().force, Near(6 * kGravity * kY, 0.1));
  EXPECT_THAT(rig.state().torque, Near(3 * kGravity * kZ, 0.1));
  rig.Change(rig.joint, [](ConstraintDef& def) { def.break_torque = 25; });
  rig.Step();
  ASSERT_EQ(rig.events.size(), 1);
  EXPECT_THAT(rig.events[0].torque, Near(25 * kZ, 0.1));
}

TEST(Load, ForceOfAnImpactIsItsMomentumOverTheTick) {
  Rig rig(WeldDef{});
  rig.Throw(5 * kX, {});
  rig.Step();
  EXPECT_THAT(rig.state().force, Near(-6 * 5 * 60 * kX, 0.01));
}

TEST(Load, BrokenJointCanBeMended) {
  Rig rig(BallSocketDef{}, {});
  rig.Change(rig.joint, [](ConstraintDef& def) { def.break_force = 1; });
  rig.Step(10);
  EXPECT_TRUE(rig.state().broken);
  EXPECT_EQ(rig.state().force, Vec3{});
  rig.Change(rig.joint, [](ConstraintDef& def) { def.break_force = kInfinity; });
  EXPECT_FALSE(rig.state().enabled);
  rig.Change(rig.joint, [](ConstraintDef& def) { def.enabled = true; });
  rig.Run(1);
  EXPECT_FALSE(rig.state().broken);
  EXPECT_LT(rig.state().linear_error, 1e-3);
}

TEST(Load, MendingDrawsTheBodyBackWithoutFlingingOrBreaking) {
  for (const JointDef& def :
       {JointDef(WeldDef{{0.5, 0, 0}}), JointDef(HingeDef{{0.5, 0, 0}, kZ})}) {
    Rig rig(def);
    rig.Change(rig.joint, [](ConstraintDef& joint) { joint.enabled = false; });
    Must(rig.world.Teleport(rig.cube, {0, -2, 0}, {}));
    rig.Change(rig.joint, [](ConstraintDef& joint) {
      joint.enabled = true;
      joint.break_force = 1000;
    });
    rig.Run(4);
    EXPECT_THAT(rig.events, IsEmpty());
    EXPECT_LT(rig.state().linear_error, 1e-3);
    // A hinge may be left swinging, at about the 1 m/s at which it was drawn in.
    EXPECT_LT(Length(rig.body().linear_velocity), 1.2);
    rig.Throw(10 * kX, {});
    rig.Step();
    EXPECT_TRUE(rig.state().broken);
  }
}

TEST(Load, MendedSoftJointCanBreakAgainThoughItSags) {
  Rig rig(BallSocketDef{}, {});
  rig.Change(rig.joint, [](ConstraintDef& def) {
    def.linear_feel = Oscillator{2, 1};
    def.enabled = false;
  });
  rig.Step(5);
  rig.Change(rig.joint, [](ConstraintDef& def) { def.enabled = true; });
  rig.Run(2);
  ASSERT_GT(rig.state().linear_error, 0.05);
  rig.Change(rig.joint, [](ConstraintDef& def) { def.break_force = 30; });
  rig.Step();
  EXPECT_TRUE(rig.state().broken);
}

TEST(Load, DisablingStopsTheWholeJointWakesItsBodyAndRaisesNoEvent) {
  Rig rig(HingeDef{{}, kZ, Limit{-1, 1}, Servo{0.5F, 100}, 1}, {});
  rig.Run(2);
  ASSERT_EQ(rig.body().activity, Activity::kAsleep);
  rig.Change(rig.joint, [](ConstraintDef& def) { def.enabled = false; });
  rig.Throw({}, {1, 2, 3});
  rig.Run(1);
  EXPECT_THAT(rig.body().angular_velocity, Near(Vec3{1, 2, 3}, 1e-4));
  EXPECT_NEAR(rig.body().linear_velocity.y, -kGravity, 1e-3);
  EXPECT_FALSE(rig.state().broken);
  EXPECT_THAT(rig.events, IsEmpty());
}

TEST(Load, PiecesCollideOnceTheirJointHasBroken) {
  Builder b;
  const BodyId floor = b.Floor();
  const BodyId box = b.Dynamic(b.Cube(), {0, 0.5, 0});
  b.Add({.body_a = floor, .body_b = box, .joint = WeldDef{}, .break_force = 1});
  b.Step(60);
  EXPECT_EQ(b.events.size(), 1);
  EXPECT_NEAR(b[box].position.y, 0.5, 1e-3);
}

TEST(Load, DominantParentIsNotMovedByItsChild) {
  Builder b;
  const ShapeId ball = b.Sphere(0.2F);
  const BodyId parent =
      b.Add({.properties = {.shape = ball, .mass = 1, .gravity_scale = 0}, .linear_velocity = kX});
  const BodyId child = b.Add({.properties = {.shape = ball, .mass = 1000}, .position = {0, -1, 0}});
  b.Add({.body_a = parent,
         .body_b = child,
         .joint = WeldDef{{0, -0.9, 0}},
         .parent_dominates = true});
  b.Step(120);
  EXPECT_THAT(b.world.CreateConstraint({.body_a = parent, .parent_dominates = true}),
              Refuses(absl::StatusCode::kFailedPrecondition, "parent_dominates"));
  EXPECT_EQ(b[parent].linear_velocity, kX);
  EXPECT_EQ(b[parent].angular_velocity, Vec3{});
  EXPECT_THAT(b[child].position, Near(Position{2, -1, 0}, 1e-3));
}

TEST(Load, ReportsFollowOnlyTheJointsThatAskWhileTheyAreAwake) {
  Rig rig(BallSocketDef{}, {});
  rig.Join(kWorldBody, rig.cube, FixedAngleDef{});
  rig.Change(rig.joint, [](ConstraintDef& def) { def.report = true; });
  Changes changes;
  rig.world.Flush(changes);
  EXPECT_THAT(changes.constraints, ElementsAre(rig.state()));
  rig.world.Step(&changes);
  EXPECT_THAT(changes.constraints, ElementsAre(rig.state()));
  rig.Run(1);
  rig.world.Step(&changes);
  EXPECT_THAT(changes.constraints, IsEmpty());
  EXPECT_THAT(rig.world.ReportedConstraintStates(), ElementsAre(rig.state()));
}

}  // namespace
}  // namespace taut::testing

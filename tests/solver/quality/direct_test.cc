// What only the direct solver can do. The closed forms of the other suites are run on it as well.
#include "tests/solver/joints/rig.h"
#include "tests/solver/support/rigs.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

const GroupDef kDirect = {.solver = GroupSolver::kDirect};
constexpr WorldSettings kAwake = {.allow_sleep = false};

TEST(Direct, HeavyHangReportsTheWeightBelowEachJoint) {
  Builder b(kAwake);
  const BodyId load = AddLoadedChain(b, 20, 0.5F, 500, -kY);
  Regroup(b, kDirect);
  EXPECT_LT(Endure(b, 120).gap, 1e-4);
  float below = 510;
  for (const ConstraintId id : b.world.ConstraintIds()) {
    EXPECT_THAT(b.Read(id).force, Near(below * kGravity * kY, 1));
    below -= 0.5F;
  }
  EXPECT_THAT(b[load].position, Near(Position{0, -8.4, 0}, 1e-4));
}

TEST(Direct, HeavyBallSwingsWithThePeriodOfAPendulum) {
  Builder b(kAwake);
  const BodyId ball = AddLoadedChain(b, 10, 0.01F, 2000, Normalized(Vec3{0.05F, -1, 0}));
  Regroup(b, kDirect);
  int ticks = 0;
  for (int crossings = 0; crossings < 5; ++ticks) {
    const double before = b[ball].position.x;
    b.Step();
    crossings += before * b[ball].position.x < 0 ? 1 : 0;
  }
  EXPECT_NEAR(ticks / 60.0 / 2.25, 2 * kPi * std::sqrt(4.4 / kGravity), 0.02);
}

TEST(Direct, ChainKeepsItsLengthAndEnergyAtAnyLoadAndRate) {
  for (const float load : {10.0F, 1e3F, 1e5F}) {
    for (const double rate : {30, 60, 120}) {
      SCOPED_TRACE(::testing::Message() << load << " kg at " << rate << " Hz");
      Builder b({.tick_rate = rate, .allow_sleep = false});
      const BodyId ball = AddLoadedChain(b, 15, 0.5F, load, kX);
      Must(b.world.SetVelocity(ball, 3 * kZ, {}));
      Regroup(b, kDirect);
      const Worst worst = Endure(b, static_cast<int>(6 * rate));
      const float drop = (load + 3.75F) * kGravity * 6.4F;
      EXPECT_LT(worst.gap, 1e-4);
      EXPECT_LT(worst.gained, 0.01 * drop);
      EXPECT_LT(worst.lost, 0.08 * drop);
      EXPECT_EQ(worst.fallbacks, 0);
    }
  }
}

TEST(Direct, SlackChainSnapsTautWithoutGainingEnergy) {
  Builder b(kAwake);
  const BodyId ball = AddLoadedChain(b, 12, 0.3F, 3000, kX);
  Must(b.world.SetVelocity(ball, {-9, 4, 2}, {}));
  Regroup(b, kDirect);
  const Worst worst = Endure(b, 400);
  EXPECT_LT(worst.gap, 1e-3);
  EXPECT_LT(worst.gained, 100);
}

TEST(Direct, RopesBetweenLightKnotsHoldAHeavyLoad) {
  Builder b(kAwake);
  BodyId last = kWorldBody;
  for (int i = 1; i <= 12; ++i) {
    const Position at = {0.5 * i, 0, 0};
    const BodyId knot = b.Add(
        {.properties = {.shape = b.Sphere(0.05F), .mass = i < 12 ? 0.2F : 800}, .position = at});
    b.Join(last, knot, DistanceLimitDef{at - 0.5F * kX, at, Limit{0, 0.5F}});
    last = knot;
  }
  Regroup(b, kDirect);
  const Worst worst = Endure(b, 400);
  EXPECT_LT(worst.gap, 1e-4);
  EXPECT_LT(worst.gained + worst.lost, 0.03 * 800 * kGravity * 6);
}

TEST(Direct, BoomCarriesItsMomentWithoutBending) {
  Builder b(kAwake);
  const BodyId load = AddBoom(b);
  Regroup(b, kDirect);
  b.Step(120);
  EXPECT_THAT(b[load].position, Near(Position{5.1, 0, 0}, 1e-4));
  const float moment = kGravity * (400 * 5.1F + 24 * 2.4F);
  EXPECT_THAT(b.Read(b.world.ConstraintIds()[0]).torque, Near(moment * kZ, 1e-3 * moment));
}

TEST(Direct, RedundantHingesShareADoorAndLetItTurn) {
  Builder b(kAwake);
  const Quat tilt = FromRotationVector({0.3F, 0.2F, 0.1F});
  Must(b.world.SetSettings({.gravity = Rotate(tilt, -10 * kY), .allow_sleep = false}));
  const BodyId door = b.Add({.properties = {.shape = b.Box(0.5F, 1, 0.03F), .mass = 40},
                             .rotation = tilt,
                             .linear_velocity = Rotate(tilt, -0.5F * kZ),
                             .angular_velocity = Rotate(tilt, kY)});
  for (const float y : {-0.8F, 0.0F, 0.8F}) {
    b.Join(kWorldBody, door, HingeDef{Position{} + Rotate(tilt, {-0.5F, y, 0}), Rotate(tilt, kY)});
  }
  Regroup(b, kDirect);
  EXPECT_LT(Endure(b, 600).gap, 1e-4);
  EXPECT_NEAR(Length(b[door].angular_velocity), 1, 0.01);
  for (const ConstraintId id : b.world.ConstraintIds()) {
    EXPECT_NEAR(Unrotate(tilt, b.Read(id).force).y, 400.0 / 3, 2);
    EXPECT_LT(Length(b.Read(id).force), 200);
  }
}

// Four hinges in a plane have three rows too many.
TEST(Direct, ParallelogramInAnyPlaneKeepsItsBarLevel) {
  const Quat yaw = FromRotationVector(0.7F * kY);
  const auto at = [&](float x, float y) { return Position{} + Rotate(yaw, {x, y, 0}); };
  Builder b(kAwake);
  const auto add = [&](float kg, const Position& center) {
    return b.Add({.properties = {.shape = b.Box(0.3F, 0.05F, 0.05F), .mass = kg, .mask = 0},
                  .position = center,
                  .rotation = yaw});
  };
  const BodyId bar = add(900, at(1.8F, -0.6F));
  for (const float x : {0.0F, 2.0F}) {
    const BodyId crank = add(0.5F, at(x + 0.4F, -0.3F));
    b.Join(kWorldBody, crank, HingeDef{at(x, 0), Rotate(yaw, kZ)});
    b.Join(crank, bar, HingeDef{at(x + 0.8F, -0.6F), Rotate(yaw, kZ)});
  }
  Regroup(b, kDirect);
  const Worst worst = Endure(b, 600);
  EXPECT_LT(worst.gap + worst.angle, 1e-4);
  EXPECT_LT(worst.gained + worst.lost, 0.05 * 900 * kGravity * 0.4);
  EXPECT_THAT(Rotate(b[bar].rotation, kY), Near(kY, 1e-3));
}

TEST(Direct, BanksOfABridgeCarryItsWeight) {
  Builder b(kAwake);
  const BodyId crate = AddBridge(b);
  Regroup(b, kDirect);
  for (const BodyId id : b.world.BodyIds()) b.Update(id, [](auto& p) { p.linear_damping = 2; });
  const Worst worst = Endure(b, 500);
  EXPECT_LT(worst.gap, 1e-4);
  EXPECT_EQ(worst.fallbacks, 0);
  EXPECT_GT(b[crate].position.y, -1);
  const std::vector<ConstraintId> hinges = b.world.ConstraintIds();
  const float weight = (1500 + 24 * 6) * kGravity;
  EXPECT_THAT(b.Read(hinges.front()).force + b.Read(hinges.back()).force,
              Near(weight * kY, 0.01 * weight));
}

TEST(Direct, FrictionHoldsAHeavyCrateOnLightOnesUpToItsAngle) {
  for (const float slope : {0.15F, 0.25F}) {
    Builder b({.gravity = 10 * Vec3{slope, -1, 0}, .allow_sleep = false});
    b.Floor();
    BodyId top = 0;
    for (int level = 0; level < 4; ++level) {
      top = b.Add({.properties = {.shape = b.Box(4, 0.2F, 1),
                                  .mass = level < 3 ? 1.0F : 2000.0F,
                                  .friction = level < 3 ? 0.8F : 0.05F},
                   .position = {0, 0.2 + 0.4 * level, 0}});
    }
    Regroup(b, kDirect);
    b.Step(60);
    EXPECT_THAT(b[top].linear_velocity, Near(10 * Max(slope - 0.2F, 0) * kX, 5e-3));
    EXPECT_NEAR(b[top].position.y, 1.4, 1e-3);
  }
}

TEST(Direct, LimitAndMotorActOnALoadBehindLightLinks) {
  for (const float torque : {0.0F, 1500.0F}) {
    Builder b(kNoGravity);
    const BodyId hub = b.Add({.properties = {.shape = b.Cube(0.1F), .mass = 0.2F}});
    const BodyId load = b.Add({.properties = {.shape = b.Sphere(0.5F), .mass = 500},
                               .position = {2, 0, 0},
                               .linear_velocity = torque > 0 ? Vec3{} : 2 * kY,
                               .angular_velocity = torque > 0 ? Vec3{} : kZ});
    const ConstraintId hinge =
        b.Join(kWorldBody, hub, HingeDef{{}, kZ, Limit{-1, 1}, Motor{10, torque}});
    b.Join(hub, load, WeldDef{{1, 0, 0}});
    Regroup(b, kDirect);
    b.Step(30);
    EXPECT_NEAR(b[load].angular_velocity.z, torque > 0 ? 0.5 * torque / 2050 : 1, 2e-3);
    EXPECT_LT(Endure(b, 120).angle, 1e-3);
    EXPECT_NEAR(b.Read(hinge).angle, 1, 1e-3);
  }
}

TEST(Direct, MotorsThatAreLeftOutStillReachTheirSpeedButLater) {
  const auto speed_after = [](int ticks, bool direct_motors) {
    Builder b(kNoGravity);
    const BodyId axle = b.Add({.properties = {.shape = b.Cube(0.2F), .mass = 10}});
    const BodyId wheel = b.Add({.properties = {.shape = b.Cube(0.5F), .mass = 30}});
    b.Join(kWorldBody, axle, HingeDef{{}, kZ, {}, Motor{2, 1e4F}});
    b.Join(axle, wheel, WeldDef{});
    Regroup(b, {.solver = GroupSolver::kDirect, .direct_motors = direct_motors});
    b.Step(ticks);
    return b[wheel].angular_velocity.z;
  };
  EXPECT_NEAR(speed_after(1, true), 2, 1e-3);
  EXPECT_GT(std::fabs(speed_after(1, false) - 2), 0.2);
  EXPECT_NEAR(speed_after(120, false), 2, 1e-3);
}

TEST(Direct, WorksBesideIteratedJointsAndContacts) {
  Builder b(kAwake);
  const BodyId ball = AddLoadedChain(b, 10, 0.5F, 800, -kY);
  Regroup(b, kDirect);
  const ConstraintId top = b.world.ConstraintIds()[0];
  const BodyId tray =
      b.Add({.properties = {.shape = b.Box(1, 0.05F, 1), .mass = 60}, .position = {0, -7, 0}});
  b.Join(ball, tray, WeldDef{{0, -7, 0}});
  b.Add({.properties = {.shape = b.Cube(0.2F), .mass = 35}, .position = {0, -6.75, 0}});
  b.Step(240);
  EXPECT_LT(Endure(b, 60).gap, 1e-3);
  EXPECT_THAT(b.Read(top).force, Near(900 * kGravity * kY, 10));
}

TEST(Direct, ChainThatIsPulledApartFallsBackSaysSoOnceAndRecovers) {
  Builder b(kNoGravity);
  const BodyId last = AddChain(b, 4, {});
  const BodyId puller = b.Add(
      {.properties = {.motion = Motion::kKinematic}, .position = {2, 0, 0}, .linear_velocity = kX});
  const ConstraintId hook = b.Join(puller, last, BallSocketDef{{2, 0, 0}});
  const GroupId group = Regroup(b, kDirect);
  EXPECT_EQ(Endure(b, 10).fallbacks, 10);
  const GroupState failed = Must(b.world.GetGroupState(group));
  EXPECT_EQ(failed.fallback, Fallback::kNoSolution);
  EXPECT_EQ(failed.solver, GroupSolver::kIterative);
  EXPECT_GT(failed.linear_error, 1.0 / 6 / 5);
  EXPECT_THAT(b.events, ::testing::ElementsAre(Event{EventKind::kGroupFellBack, group, 0, 1}));

  Must(b.world.DeleteConstraint(hook));
  b.Step();
  const GroupState recovered = Must(b.world.GetGroupState(group));
  EXPECT_EQ(recovered.solver, GroupSolver::kDirect);
  EXPECT_LT(recovered.linear_error, 1e-4);
}

TEST(Direct, NetThatIsTooLargeIteratesAsIfItHadNoGroup) {
  Builder plain;
  AddSheet(plain, 40);
  Builder b;
  AddSheet(b, 40);
  const GroupId group = Regroup(b, kDirect);
  plain.Step(5);
  b.Step(5);
  EXPECT_EQ(Must(b.world.GetGroupState(group)).fallback, Fallback::kTooLarge);
  EXPECT_NEAR(b.MeanGap(), plain.MeanGap(), 0.3 * plain.MeanGap());
}

TEST(Direct, WorkGrowsInProportionToAChain) {
  const auto work = [](int links) {
    Builder b(kAwake);
    AddLoadedChain(b, links, 1, 1000, -kY);
    const GroupId group = Regroup(b, kDirect);
    b.Step(10);
    return static_cast<double>(Must(b.world.GetGroupState(group)).work);
  };
  EXPECT_LT(work(1000), 12 * work(100));
}

TEST(Direct, LeavesOtherIslandsToTheBit) {
  const auto run = [](GroupSolver solver) {
    Builder b;
    AddBoom(b);
    Regroup(b, {.solver = solver});
    const BodyId last = AddChain(b, 6, {0, 0, 9});
    b.Step(60);
    return b[last];
  };
  EXPECT_EQ(run(GroupSolver::kDirect), run(GroupSolver::kIterative));
}

}  // namespace
}  // namespace taut::testing

// What a tolerance holds with no tuning, which level it takes for that, and how it is turned off.
#include <algorithm>
#include <utility>

#include "tests/solver/joints/rig.h"
#include "tests/solver/support/rigs.h"
#include "tests/solver/support/scenes.h"
#include "tests/solver/support/seeds.h"

namespace taut::testing {
namespace {

constexpr WorldSettings kAwake = {.allow_sleep = false};
constexpr float kTolerance = 0.01F, kAngleTolerance = 0.15F;
constexpr int kDirectLevel = 0;

// The sub-steps of a world's only rig, or kDirectLevel, each time that they change.
std::vector<int> Levels(Builder& b, int ticks, float* worst_gap = nullptr) {
  std::vector<int> levels;
  for (int tick = 0; tick < ticks; ++tick) {
    const float gap = Endure(b, 1).gap;
    if (worst_gap != nullptr) *worst_gap = Max(*worst_gap, gap);
    int level = b.world.settings().substeps;
    for (const RaisedRig& rig : b.world.raised_rigs())
      level = rig.direct ? kDirectLevel : rig.substeps;
    if (levels.empty() || levels.back() != level) levels.push_back(level);
  }
  return levels;
}

float WorstDrift(Builder& b, BodyId body, int ticks) {
  const Position start = b[body].position;
  float drift = 0;
  for (int tick = 0; tick < ticks; ++tick) {
    b.Step();
    drift = Max(drift, Length(b[body].position - start));
  }
  return drift;
}

BodyId AddCrate(Builder& b, float half, float kg, const Position& at, const Vec3& velocity = {}) {
  return b.Add({.properties = {.shape = b.Cube(half), .mass = kg},
                .position = at,
                .linear_velocity = velocity});
}

TEST(Tolerance, HoldsAHeavyChainAndKeepsItsEnergy) {
  for (const double rate : {30, 60, 144}) {
    Builder b({.tick_rate = rate, .allow_sleep = false});
    AddLoadedChain(b, 30, 1, 5000, kX);
    const Worst worst = Endure(b, static_cast<int>(5 * rate));
    EXPECT_LT(worst.gap, kTolerance) << rate;
    EXPECT_LT(worst.gained + worst.lost, 0.03 * 5000 * kGravity * 12.4) << rate;
  }
}

TEST(Tolerance, HoldsAPlainChainWithFewSubsteps) {
  Builder b(kAwake);
  AddLoadedChain(b, 20, 1, 1, kX);
  float gap = 0;
  EXPECT_LE(std::ranges::max(Levels(b, 300, &gap)), 12);
  EXPECT_LT(gap, kTolerance);
}

TEST(Tolerance, AColumnOfLightBoardsCatchesAHeavyBall) {
  Builder b(kAwake);
  b.Floor();
  for (int i = 0; i < 6; ++i)
    b.Add({.properties = {.shape = b.Box(0.2F, 0.1F, 0.2F), .mass = 1},
           .position = {0, 0.1 + 0.2 * i, 0}});
  b.Step(20);
  const BodyId ball = b.Add({.properties = {.shape = b.Sphere(0.3F), .mass = 1000},
                             .position = {0.02, 1.6, 0.03},
                             .linear_velocity = {0, -6, 0}});
  for (int tick = 0; tick < 40; ++tick) {
    b.Step();
    ASSERT_GT(b[ball].position.y, 1.5 - 3 * kTolerance) << tick;
    ASSERT_LT(b[ball].linear_velocity.y, 0.1F) << tick;
  }
}

TEST(Tolerance, HoldsAPoseFromTheFirstTick) {
  Builder boom(kAwake);
  EXPECT_LT(WorstDrift(boom, AddBoom(boom), 300), 1e-3);
  for (const float load : {0.2F, 5.0F, 50.0F}) {
    Builder b(kAwake);
    EXPECT_LT(WorstDrift(b, AddRobotArm(b, load), 400), kTolerance) << load;
  }
}

TEST(Tolerance, ArmOfLimitedHingesHoldsOutAGreatLoad) {
  Builder b(kAwake);
  BodyId last = kWorldBody;
  for (int i = 0; i < 5; ++i) {
    const BodyId link =
        b.Add({.properties = {.shape = b.Box(0.2F, 0.05F, 0.05F), .mass = i < 4 ? 1.0F : 1500.0F},
               .position = {0.5 * i + 0.25, 0, 0}});
    b.Join(last, link, HingeDef{{0.5 * i, 0, 0}, kZ, Limit{-0.1F, 0.1F}});
    last = link;
  }
  const Worst worst = Endure(b, 300);
  EXPECT_LT(worst.gap, kTolerance);
  EXPECT_LT(worst.gained, 10);
  // Each hinge rests on its limit.
  double drop = 0.25 * std::sin(0.5);
  for (int i = 1; i < 5; ++i) drop += 0.5 * std::sin(0.1 * i);
  EXPECT_NEAR(b[last].position.y, -drop, kTolerance);
}

TEST(Tolerance, HeavyLoadRestsOnLightCratesAndDoesNotBounceOffThem) {
  for (const float half : {0.1F, 0.5F, 1.5F}) {
    for (const float ratio : {20.0F, 1000.0F, 10000.0F}) {
      for (const float speed : {0.0F, 6.0F}) {
        SCOPED_TRACE(::testing::Message() << half << " m, " << ratio << ":1, " << speed << " m/s");
        Builder b;
        b.Floor();
        for (int i = 0; i < 3; ++i) AddCrate(b, half, 2, {0, (2 * i + 1) * half, 0});
        const BodyId load =
            AddCrate(b, half, 2 * ratio, {0.1 * half, 7 * half + speed / 100, 0}, -speed * kY);
        b.Step(speed > 0 ? 2 : 0);
        for (int tick = 0; tick < 120; ++tick) {
          b.Step();
          ASSERT_NEAR(b[load].position.y, 7 * half, 2 * kTolerance);
        }
        EXPECT_EQ(b.world.stats().awake_bodies, 0);
      }
    }
  }
}

TEST(Tolerance, TowChainSnatchesATrailerAndKeepsMomentum) {
  Builder b(kNoGravity);
  const BodyId truck = AddCrate(b, 1, 6000, {-1, 0, 0}, {-8, 0, 0});
  BodyId last = truck;
  const auto pin = [](int i) { return Position{0.2 * i, i % 2 == 0 ? 0 : 0.15, 0}; };
  for (int i = 0; i < 16; ++i) {
    const BodyId link = AddCrate(b, 0.05F, 0.5F, pin(i) + 0.5F * (pin(i + 1) - pin(i)));
    b.Join(last, link, BallSocketDef{pin(i)});
    last = link;
  }
  const BodyId trailer = AddCrate(b, 1, 2000, pin(16) + kX);
  b.Join(last, trailer, BallSocketDef{pin(16)});
  const Worst worst = Endure(b, 90);
  EXPECT_LT(worst.gap, kTolerance);
  EXPECT_LT(worst.gained, 100);
  EXPECT_NEAR(6000 * b[truck].linear_velocity.x + 2000 * b[trailer].linear_velocity.x, -48000, 200);
  EXPECT_LT(b[trailer].linear_velocity.x, -5.9);
}

TEST(Tolerance, FollowsARigThatJoinsAndBreaksInMidSwing) {
  Builder b(kAwake);
  const BodyId hook = AddLoadedChain(b, 10, 1, 2, Normalized(Vec3{1, -1, 0}));
  b.Step(40);
  ASSERT_THAT(b.world.raised_rigs(), ::testing::IsEmpty());
  const BodyId load =
      AddCrate(b, 0.3F, 3000, b[hook].position - 0.8F * kY, b[hook].linear_velocity);
  const ConstraintId sling = b.Join(hook, load, BallSocketDef{b[hook].position});
  float gap = 0;
  EXPECT_EQ(Levels(b, 60, &gap).back(), kDirectLevel);
  Must(b.world.DeleteConstraint(sling));
  EXPECT_EQ(Levels(b, 600, &gap).back(), 4);
  EXPECT_LT(gap, kTolerance);
}

TEST(Tolerance, TrackedVehicleDrivesWithoutTheDirectSolverOnItsTracks) {
  Builder b(kAwake);
  const BodyId hull = AddTrackedVehicle(b);
  const GroupId group = Regroup(b, {.tolerance = 1e-3F});
  EXPECT_LT(Endure(b, 120).gap, 1e-3);
  EXPECT_GT(b[hull].position.x, 1.5);
  EXPECT_EQ(Must(b.world.GetGroupState(group)).solver, GroupSolver::kIterative);
}

// Level, from the origin along X and Z, and held all round. Its tiles weigh 0.5 kg each.
void AddNet(Builder& b, int side) {
  const ShapeId tile = b.Box(0.11F, 0.03F, 0.11F);
  std::vector<BodyId> tiles;
  for (int i = 0; i < side * side; ++i) {
    const int row = i / side, column = i % side;
    const Position at = {0.25 * column, 0, 0.25 * row};
    const BodyId own = tiles.emplace_back(b.Add(
        {.properties = {.shape = tile, .mass = 0.5F, .no_collide_group = 1}, .position = at}));
    b.Join(column > 0 ? tiles[i - 1] : kWorldBody, own, BallSocketDef{at - 0.125F * kX});
    b.Join(row > 0 ? tiles[i - side] : kWorldBody, own, BallSocketDef{at - 0.125F * kZ});
    if (column == side - 1) b.Join(kWorldBody, own, BallSocketDef{at + 0.125F * kX});
    if (row == side - 1) b.Join(kWorldBody, own, BallSocketDef{at + 0.125F * kZ});
  }
}

// The direct solver would cost it several times as much.
TEST(Tolerance, SlackBridgeHoldsByIterating) {
  constexpr int kPlanks = 30;
  constexpr float kRadius = 22, kAngle = 0.5F / kRadius;
  Builder b(kAwake);
  const ShapeId plank = b.Box(0.24F, 0.05F, 0.8F);
  const auto turn_at = [](float planks) {
    return FromRotationVector({0, 0, kAngle * (planks - kPlanks / 2.0F)});
  };
  const auto place_at = [&](float planks) {
    return Position{0, kRadius, 0} + Rotate(turn_at(planks), {0, -kRadius, 0});
  };
  BodyId last = 0;
  for (int i = 0; i < kPlanks; ++i) {
    const auto start = static_cast<float>(i);
    const BodyId next = b.Add({.properties = {.shape = plank, .mass = 10},
                               .position = place_at(start + 0.5F),
                               .rotation = turn_at(start + 0.5F)});
    b.Join(std::exchange(last, next), next, HingeDef{place_at(start), {0, 0, 1}});
  }
  b.Join(0, last, HingeDef{place_at(kPlanks), {0, 0, 1}});
  AddCrate(b, 0.4F, 30, {0, 0.6, 0});
  float gap = 0;
  EXPECT_NE(Levels(b, 240, &gap).back(), kDirectLevel);
  EXPECT_LT(gap, kTolerance / 4);
}

TEST(Tolerance, NetCatchesAHeavyBallWithoutOpeningOrThrowingIt) {
  struct Drop {
    int side;
    float kg;
    double height;
    int settling_ticks;
  };
  for (const auto [side, kg, height, settling_ticks] :
       {Drop{24, 200, 0.65, 0}, {24, 200, 2.5, 60}, {24, 1000, 0.65, 60}, {10, 200, 2.5, 60}}) {
    SCOPED_TRACE(::testing::Message() << kg << " kg from " << height << " m on " << side);
    Builder b(kAwake);
    AddNet(b, side);
    b.Step(settling_ticks);
    const double middle = 0.125 * side - 0.1;
    const BodyId ball = b.Add({.properties = {.shape = b.Sphere(0.6F), .mass = kg},
                               .position = {middle, height, middle}});
    const Worst worst = Endure(b, 120);
    EXPECT_LT(worst.gap, kTolerance);
    // Stiffening lifts the net out of some of its own sag.
    EXPECT_LT(worst.gained, 0.02 * kGravity * (kg + 0.5 * side * side));
    EXPECT_NEAR(b[ball].position.y, 0.4, 0.25);
  }
}

TEST(Tolerance, RandomRigsNeitherOpenNorGainEnergy) {
  for (int seed = 0; seed < 8 * SeedCount(); ++seed) {
    Random random(seed);
    Builder b(kAwake);
    AddRandomRig(b, random);
    float weight = 0;
    for (const BodyId id : b.world.BodyIds())
      weight += kGravity * Must(b.world.GetBody(id)).mass.mass;
    const Worst worst = Endure(b, 180);
    EXPECT_LT(worst.gap, kTolerance) << "seed " << seed;
    EXPECT_LT(worst.angle, kAngleTolerance) << "seed " << seed;
    // What would lift it by the tolerance.
    EXPECT_LT(worst.gained, kTolerance * weight) << "seed " << seed;
  }
}

TEST(Tolerance, RotorKeepsItsEnergyHoweverItIsUnbalanced) {
  for (const float spin : {15.0F, 30.0F, 60.0F}) {
    for (const float offset : {0.0F, 0.3F}) {
      Builder b(kNoGravity);
      const BodyId rotor = b.Add({.properties = {.shape = b.Box(0.5F, 0.1F, 0.2F)},
                                  .position = {offset, 0, 0},
                                  .rotation = FromRotationVector({0.3F, 0, 0.6F}),
                                  .linear_velocity = {0, 0, -offset * spin},
                                  .angular_velocity = spin * kY});
      b.Join(kWorldBody, rotor, HingeDef{{}, kY});
      b.Step(60);
      EXPECT_NEAR(b[rotor].angular_velocity.y, spin, 0.005 * spin) << spin << " rad/s, " << offset;
    }
  }
}

TEST(Tolerance, RaisesTheIteratedLinksInSeriesWithADirectPart) {
  Builder b(kAwake);
  AddLoadedChain(b, 10, 1, 1000, kX);
  const GroupId group = Must(b.world.CreateGroup({.solver = GroupSolver::kDirect}));
  int place = 0;
  ChangeEveryJoint(b, [&](ConstraintDef& def) { def.group = place++ < 5 ? 0 : group; });
  const Worst worst = Endure(b, 400);
  EXPECT_LT(worst.gap, kTolerance);
  EXPECT_LT(worst.gained, 0.01 * 1000 * kGravity * 4.4);
}

TEST(Tolerance, CarriesTheLoadThatProjectionWouldHide) {
  for (const Projection projection : {Projection::kPlain, Projection::kShock}) {
    Builder b(kAwake);
    const BodyId load = AddLoadedChain(b, 10, 1, 10, -kY);
    Regroup(b, {.projection = projection});
    b.Step(30);
    b.Update(load, [](BodyProperties& p) { p.mass = 3000; });
    b.Step(120);
    EXPECT_LT(Length(b[load].linear_velocity), 0.01);
  }
}

TEST(Tolerance, StabilizesARagdollForAMomentAfterAHit) {
  Builder b(kAwake);
  const BodyId trunk = AddBlast(b);
  EXPECT_LT(Endure(b, 1).gap, kTolerance);
  ASSERT_THAT(b.world.raised_rigs(), ::testing::SizeIs(1));
  const RaisedRig rig = b.world.raised_rigs()[0];
  EXPECT_EQ(rig.body, trunk);
  EXPECT_EQ(rig.joints, rig.bodies - 1);
  EXPECT_TRUE(rig.stabilized && !rig.direct && rig.retries > 0 && rig.cause != RaiseCause::kLoad);
  EXPECT_EQ(b.world.stats().raised_work, rig.work);
  b.Step(600);
  // In about two falls of five it comes to lie on the side of a knee, which is a lasting load.
  for (const RaisedRig& resting : b.world.raised_rigs()) {
    EXPECT_TRUE(!resting.stabilized && !resting.direct && resting.cause == RaiseCause::kLoad);
    EXPECT_LE(resting.substeps, 3 * b.world.settings().substeps);
  }
}

TEST(Tolerance, LeavesAloneWhatIteratingHolds) {
  const auto run = [](float tolerance) {
    Builder b({.tolerance = tolerance});
    b.Floor();
    AddPyramid(b, 4);
    const BodyId weight = AddCrate(b, 0.2F, 5, {22, 9, 0});
    b.Join(kWorldBody, weight, BallSocketDef{{20, 10, 0}});
    b.Step(120);
    return b.world.BodyStates();
  };
  EXPECT_EQ(run(kTolerance), run(0));
}

TEST(Tolerance, OfOneRigChangesNothingInAnother) {
  const auto run = [](bool crowded) {
    Builder b(kAwake);
    const BodyId trunk = AddBlast(b);
    AddChain(b, 8, {30, 9, 0});
    const BodyId last = b.world.BodyIds().back();
    if (crowded) {
      AddPuppets(b, 4, 1, {60, 8, 0});
      AddCrate(b, 0.5F, 1, {-40, 0.5, 0});
      AddCrate(b, 0.5F, 900, {-40, 3, 0});
    }
    b.Step(120);
    return std::pair(b[trunk], b[last]);
  };
  EXPECT_EQ(run(true), run(false));
}

TEST(Tolerance, IsOffAtZeroAndForAGroupThatAsksToIterate) {
  Builder off({.tolerance = 0});
  const BodyId load = AddLoadedChain(off, 10, 1, 300, -kY);
  Builder iterated;
  AddLoadedChain(iterated, 10, 1, 300, -kY);
  Regroup(iterated, {.solver = GroupSolver::kIterative});
  EXPECT_GT(Endure(off, 60).gap, 2 * kTolerance);
  iterated.Step(60);
  EXPECT_EQ(iterated[load], off[load]);

  Must(off.world.SetSettings({}));
  off.Step(5);
  EXPECT_LT(Endure(off, 60).gap, kTolerance);
}

TEST(Tolerance, OfAGroupMayBeLooserOrTighter) {
  for (const float tolerance : {1e-4F, 1e-3F, 0.2F}) {
    Builder b(kAwake);
    AddLoadedChain(b, 3, 1, 100, -kY);
    Regroup(b, {.tolerance = tolerance});
    const float gap = Endure(b, 200).gap;
    EXPECT_LT(gap, tolerance);
    EXPECT_EQ(gap > kTolerance, tolerance > kTolerance);
  }
}

TEST(Tolerance, RefusesAValueOutOfRange) {
  for (const float tolerance : {-1.0F, 1e-6F, 2.0F, std::nanf("")}) {
    EXPECT_THAT(World::Create({.tolerance = tolerance}),
                Refuses(absl::StatusCode::kInvalidArgument, "tolerance"));
  }
}

TEST(Tolerance, DescendsWithoutALoadClimbsUnderOneAndDescendsAgain) {
  Builder b(kAwake);
  const BodyId load = AddLoadedChain(b, 3, 5, 5, -kY);
  float gap = 0;
  EXPECT_THAT(Levels(b, 60, &gap), ::testing::ElementsAre(4));
  b.Update(load, [](BodyProperties& p) { p.mass = 50000; });
  EXPECT_EQ(Levels(b, 120, &gap).back(), kDirectLevel);
  b.Update(load, [](BodyProperties& p) { p.mass = 5; });
  EXPECT_EQ(Levels(b, 600, &gap).back(), 4);
  EXPECT_LT(gap, kTolerance);
}

TEST(Tolerance, DoesNotFlickerUnderASteadyLoad) {
  for (const float load : {1.0F, 10.0F, 30.0F, 60.0F, 100.0F, 300.0F, 1000.0F}) {
    Builder b(kAwake);
    AddLoadedChain(b, 5, 2, load, Normalized(Vec3{0.2F, -1, 0}));
    float gap = 0;
    EXPECT_LE(Levels(b, 1800, &gap).size(), 6) << load;
    EXPECT_LT(gap, kTolerance) << load;
  }
}

TEST(Tolerance, StaysWithinAGroupsBudget) {
  constexpr uint32_t kPlainWork = 9 * 6 * 8;
  for (const auto& [budget, level] :
       {std::pair{kPlainWork, 4}, {5 * kPlainWork, 16}, {40 * kPlainWork, kDirectLevel}}) {
    Builder b(kAwake);
    AddBoom(b);
    const GroupId group = Regroup(b, {.tolerance = 1e-3F, .work_budget = budget});
    for (int tick = 0; tick < 120; ++tick) {
      ASSERT_EQ(Levels(b, 1)[0], level);
      ASSERT_LE(Must(b.world.GetGroupState(group)).work, budget);
    }
  }
}

TEST(Tolerance, LeavesSoftJointsAsSoftAsTheyWereMade) {
  Rig spring(BallSocketDef{}, kAwake);
  spring.Change(spring.joint, [](ConstraintDef& def) { def.linear_feel = Elasticity{600, 100}; });
  Regroup(spring, {.tolerance = 1e-4F});
  EXPECT_THAT(Levels(spring, 600), ::testing::ElementsAre(4));
  EXPECT_NEAR(spring.state().distance, 6 * kGravity / 600, 1e-3);

  // (1 - damping) / tau * g h^2
  Rig slack(BallSocketDef{}, {.tau = 0.002F, .damping = 0.5F, .allow_sleep = false});
  slack.Step(600);
  EXPECT_NEAR(slack.state().distance, 250 * kGravity / (240 * 240), 2e-3);
}

}  // namespace
}  // namespace taut::testing

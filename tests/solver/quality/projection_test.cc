#include "tests/solver/joints/rig.h"
#include "tests/solver/support/rigs.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

constexpr std::array kBoth = {Projection::kPlain, Projection::kShock};

BodyId AddCube(Builder& b, float kg, const Position& position) {
  return b.Add({.properties = {.shape = b.Cube(0.2F), .mass = kg}, .position = position});
}

void Move(Builder& b, BodyId id, const Vec3& shift) {
  Must(b.world.Teleport(id, b[id].position + shift, b[id].rotation));
}

float WorstGap(const Builder& b, GroupId group) {
  return Must(b.world.GetGroupState(group)).linear_error;
}

TEST(Projection, PlainKeepsTheCenterOfMassAndShockKeepsTheParent) {
  for (const Projection projection : kBoth) {
    Builder b;
    const BodyId parent = AddCube(b, 1, {});
    const BodyId child = AddCube(b, 3, {1, 0, 0});
    b.Join(parent, child, BallSocketDef{{0.5, 0, 0}});
    const GroupId group = Regroup(b, {});
    Move(b, child, 0.4F * kX);
    Must(b.world.Project(group, projection));
    const double moved = projection == Projection::kPlain ? 0.3 : 0;
    EXPECT_THAT(b[parent].position, Near(Position{moved, 0, 0}, 2e-4));
    EXPECT_THAT(b[child].position, Near(Position{moved + 1, 0, 0}, 2e-4));
    EXPECT_EQ(b.world.hash(), b.world.RecomputeHash());
  }
}

TEST(Projection, ClosesAScatteredPuppetAndChangesNoVelocity) {
  for (const Projection projection : kBoth) {
    for (uint32_t seed = 0; seed < 10; ++seed) {
      Builder b;
      AddPuppets(b, 1, 1, {});
      const GroupId group = Regroup(b, {});
      Random random(seed);
      for (const BodyId id : b.world.BodyIds()) {
        Must(b.world.Teleport(id, b[id].position + random.Within(0.3F),
                              FromRotationVector(random.Within(0.8F))));
        Must(b.world.SetVelocity(id, random.Within(5), random.Within(5)));
      }
      const std::vector<BodyState> before = b.world.BodyStates();
      Must(b.world.Project(group, projection));
      EXPECT_LT(WorstGap(b, group), 2e-4) << seed;
      EXPECT_LT(Must(b.world.GetGroupState(group)).angular_error, 3e-4) << seed;
      for (const BodyState& body : before) {
        EXPECT_EQ(b[body.id].linear_velocity, body.linear_velocity);
        EXPECT_EQ(b[body.id].angular_velocity, body.angular_velocity);
      }
    }
  }
}

TEST(Projection, ShockStartsFromTheWorldWhicheverEndOfItsJointsThatIs) {
  Builder b;
  const BodyId near = AddCube(b, 1, {1, 0, 0});
  const BodyId far = AddCube(b, 100, {2, 0, 0});
  b.Join(far, near, WeldDef{{1.5, 0, 0}});
  b.Join(near, kWorldBody, WeldDef{{0.5, 0, 0}});
  const GroupId group = Regroup(b, {});
  Move(b, near, kZ);
  Move(b, far, 3 * kY);
  Must(b.world.Project(group, Projection::kShock));
  EXPECT_THAT(b[near].position, Near(Position{1, 0, 0}, 1e-4));
  EXPECT_THAT(b[far].position, Near(Position{2, 0, 0}, 1e-4));
}

TEST(Projection, ShockTakesTheHeavierOfTwoParentsForItsRoot) {
  Builder b;
  const BodyId light = AddCube(b, 1, {-1, 0, 0});
  const BodyId child = AddCube(b, 50, {});
  const BodyId heavy = AddCube(b, 2, {1, 0, 0});
  b.Join(light, child, BallSocketDef{{-0.5, 0, 0}});
  b.Join(heavy, child, BallSocketDef{{0.5, 0, 0}});
  const GroupId group = Regroup(b, {});
  Move(b, heavy, kY);
  Must(b.world.Project(group, Projection::kShock));
  EXPECT_EQ(b[heavy].position, (Position{1, 1, 0}));
  EXPECT_THAT(b[light].position, Near(Position{-1, 1, 0}, 1e-4));
}

TEST(Projection, ClosesALoop) {
  for (const Projection projection : kBoth) {
    Builder b;
    AddBridge(b);
    const GroupId group = Regroup(b, {});
    Random random(1);
    for (const BodyId id : b.world.BodyIds()) Move(b, id, random.Within(0.05F));
    Must(b.world.Project(group, projection));
    EXPECT_LT(WorstGap(b, group), 2e-4);
  }
}

TEST(Projection, LeavesSpringsAndOtherGroupsAlone) {
  Builder b;
  const BodyId sprung = AddCube(b, 1, {});
  b.Add({.body_b = sprung, .joint = BallSocketDef{}, .linear_feel = Oscillator{2}});
  const GroupId group = Regroup(b, {});
  const BodyId other = AddCube(b, 1, {3, 0, 0});
  b.Join(kWorldBody, other, BallSocketDef{{3, 0, 0}});
  Move(b, sprung, kY);
  Move(b, other, kY);
  const uint64_t hash = b.world.hash();
  for (const Projection projection : kBoth) Must(b.world.Project(group, projection));
  EXPECT_EQ(b.world.hash(), hash);
}

// The wall is new, so no tick has seen it yet.
TEST(Projection, PullsNoBodyThroughAThinWallOrIntoTheGround) {
  for (const Projection projection : kBoth) {
    Builder b;
    b.Static(b.Add(Terrain(8, 2, [](float, float) { return 0.0F; })), {});
    b.Step();
    const BodyId walled = AddCube(b, 1, {0, 1, 0});
    const BodyId buried = AddCube(b, 1, {5, -1, 0});
    b.Join(kWorldBody, walled, BallSocketDef{{0, 1, 0}});
    b.Join(kWorldBody, buried, BallSocketDef{{5, -1, 0}});
    const GroupId group = Regroup(b, {});
    Move(b, walled, {-3, 0, 0.5F});
    Move(b, buried, {1, 2, 0});
    b.Static(b.Box(0.01F, 5, 5), {-1, 0, 0});
    Must(b.world.Project(group, projection));
    EXPECT_NEAR(b[walled].position.x, -1.21, 2e-4);
    EXPECT_NEAR(b[buried].position.y, 0.2, 2e-4);
    // Each slides along its obstacle until the gap is the least that it can be.
    EXPECT_NEAR(Length(b[walled].position - Position{0, 1, 0}), 1.21, 3e-4);
    EXPECT_NEAR(Length(b[buried].position - Position{5, -1, 0}), 1.2, 3e-4);
  }
}

TEST(Projection, AfterEveryTickHoldsABlastAboveTheFloor) {
  for (const Projection projection : kBoth) {
    Builder b({.allow_sleep = false});
    const BodyId trunk = AddBlast(b);
    Regroup(b, {.projection = projection});
    for (int tick = 0; tick < 300; ++tick) {
      const Worst worst = Endure(b, 1);
      ASSERT_LE(worst.gap, 5e-4) << tick;
      ASSERT_LT(worst.angle, kDegree) << tick;
      for (BodyId id = trunk; id < trunk + 10; ++id) ASSERT_GT(b[id].position.y, 0.03) << tick;
    }
    EXPECT_LT(b[trunk].position.z, -10);
  }
}

TEST(Projection, NetThatIsTooLargeToFactoriseStillTightens) {
  Builder b;
  AddSheet(b, 40);
  const GroupId group = Regroup(b, {});
  Random random(1);
  for (const BodyId id : b.world.BodyIds()) Move(b, id, random.Within(0.02F));
  const float before = b.MeanGap();
  Must(b.world.Project(group, Projection::kPlain));
  EXPECT_LT(b.MeanGap(), before / 10);
}

TEST(Projection, CommandWakesWhatItMovesAndIsUndoneWithItsTransaction) {
  Builder b;
  const BodyId cube = b.Add({.properties = {.shape = b.Cube()}, .asleep = true});
  const GroupId group = Must(b.world.CreateGroup({}));
  b.Add({.body_b = cube,
         .joint = BallSocketDef{},
         .group = group,
         .local_frames = LocalFrames{{{0, 2, 0}}}});
  const uint64_t hash = b.world.hash();
  EXPECT_FALSE(b.world
                   .Transact([&] {
                     Must(b.world.Project(group, Projection::kShock));
                     EXPECT_EQ(b[cube].activity, Activity::kAwake);
                     EXPECT_THAT(b[cube].position, Near(Position{0, 2, 0}, 1e-4));
                     return absl::AbortedError("on purpose");
                   })
                   .ok());
  EXPECT_EQ(b.world.hash(), hash);
  EXPECT_THAT(b.world.Project(group, Projection::kNone),
              Refuses(absl::StatusCode::kInvalidArgument, "projection"));
  EXPECT_THAT(b.world.Project(7, Projection::kPlain), Refuses(absl::StatusCode::kNotFound, "id"));
}

}  // namespace
}  // namespace taut::testing

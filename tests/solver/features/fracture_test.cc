// Compounds that shed their children.
#include <cstdlib>
#include <vector>

#include "gmock/gmock.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

using ::testing::HasSubstr;

// Of 1 kg bricks, 0.2 m wide, in rows of five along X from (-0.4, 0.1, 0).
BodyId AddWall(Builder& b, Motion motion, const Fracture& fracture) {
  CompoundDef wall;
  for (int i = 0; i < 15; ++i) {
    const auto [row, column] = std::div(i, 5);
    wall.children.push_back(
        {BoxDef{Splat(0.1F)},
         {0.2F * static_cast<float>(column - 2), 0.1F + 0.2F * static_cast<float>(row), 0}});
  }
  return b.Add(
      {.id = 1,
       .properties = {.shape = b.Add(wall), .motion = motion, .mass = 15, .fracture = fracture}});
}

BodyId Shoot(Builder& b, float speed) {
  return b.Add({.properties = {.shape = b.Sphere(0.05F), .mass = 3},
                .position = {0, 0.3, -1},
                .linear_velocity = {0, 0, speed}});
}

struct Momentum {
  Vec3 linear, angular;
};

Momentum MomentumOf(const World& world) {
  Momentum sum;
  for (const BodyId id : world.BodyIds()) {
    const auto [properties, state, mass] = Must(world.GetBody(id));
    const Vec3 linear = mass.mass * state.linear_velocity;
    sum.linear += linear;
    sum.angular +=
        Cross((state.position - Position{}) + Rotate(state.rotation, mass.center_of_mass), linear) +
        Rotate(state.rotation, mass.inertia * Unrotate(state.rotation, state.angular_velocity));
  }
  return sum;
}

TEST(Fracture, ACommandKeepsMassAndMomentum) {
  Builder b({.gravity = {}});
  const BodyId wall = AddWall(b, Motion::kDynamic, {100});
  Must(b.world.SetVelocity(wall, {1, 2, 3}, {0.5F, -1, 2}));
  const Momentum before = MomentumOf(b.world);
  Must(b.world.ShedChildren(wall, std::vector<uint32_t>{14, 0, 3}));
  EXPECT_THAT(b.world.BodyIds(), ::testing::ElementsAre(1, 100, 103, 114));
  EXPECT_NEAR(Must(b.world.GetBody(wall)).mass.mass, 12, 1e-4F);
  Must(b.world.ShedChildren(wall, {}));
  EXPECT_EQ(b.world.BodyIds().size(), 15);
  EXPECT_THAT(MomentumOf(b.world).linear, Near(before.linear, 1e-3F));
  EXPECT_THAT(MomentumOf(b.world).angular, Near(before.angular, 1e-3F));
}

TEST(Fracture, AShotKnocksABrickOutOfAFixedWallWithinItsTick) {
  for (const float speed : {2.0F, 20.0F, 300.0F}) {
    Builder b({.gravity = {}});
    AddWall(b, Motion::kStatic, {100, 10});
    b.Update(1, [](BodyProperties& p) { p.friction = 0; });
    const BodyId ball = Shoot(b, speed);
    b.Step(40);
    if (3 * speed < 10) {
      EXPECT_THAT(b.events, ::testing::IsEmpty());
      EXPECT_NEAR(b[ball].linear_velocity.z, 0, 0.01F);
      continue;
    }
    ASSERT_EQ(b.events.size(), 1) << speed;
    EXPECT_EQ(b.events[0].kind, EventKind::kChildShed);
    EXPECT_EQ(b.events[0].other_id, 107);
    EXPECT_NEAR(b[ball].linear_velocity.z, 0.75F * speed, 0.01F * speed);
    EXPECT_NEAR(MomentumOf(b.world).linear.z, 3 * speed, 0.01F * speed);
  }
}

TEST(Fracture, AHitShedsWhatIsWithinItsRadiusAndRollbackGivesTheSameBits) {
  Builder b({.gravity = {}});
  AddWall(b, Motion::kDynamic, {100, 10, 0.12F});
  Shoot(b, 20);
  const auto saved = b.world.Save();
  b.Step(30);
  const std::vector<BodyId> ids = b.world.BodyIds();
  EXPECT_THAT(ids, ::testing::IsSupersetOf({102, 106, 107, 108, 112}));
  EXPECT_THAT(MomentumOf(b.world).linear, Near(Vec3{0, 0, 60}, 0.01F));
  const uint64_t hash = b.world.hash();
  b.world.Restore(*saved);
  EXPECT_EQ(b.world.BodyIds().size(), 2);
  b.Step(30);
  EXPECT_EQ(b.world.BodyIds(), ids);
  EXPECT_EQ(b.world.hash(), hash);
  EXPECT_EQ(b.world.RecomputeHash(), hash);
}

TEST(Fracture, ARefusalChangesNothing) {
  Builder b;
  const BodyId wall = AddWall(b, Motion::kStatic, {100});
  b.Add({.id = 105, .properties = {.motion = Motion::kStatic}});
  const uint64_t hash = b.world.hash();
  EXPECT_THAT(std::string(b.world.ShedChildren(wall, std::vector<uint32_t>{1, 5}).message()),
              HasSubstr("body 105 already exists"));
  EXPECT_THAT(std::string(b.world.ShedChildren(wall, std::vector<uint32_t>{1, 15}).message()),
              HasSubstr("children[1]"));
  EXPECT_THAT(std::string(b.world.ShedChildren(105, {}).message()), HasSubstr("has no `fracture`"));
  EXPECT_EQ(b.world.hash(), hash);
}

}  // namespace
}  // namespace taut::testing

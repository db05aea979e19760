#include "gtest/gtest.h"
#include "taut/limits.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

// A box resting on a floor, which either holds it or lets it through.
class Filter : public ::testing::Test {
 protected:
  // Puts it back first, and lets it settle, so that each change meets live pairs.
  bool HoldsAfter(const std::function<void()>& change) {
    Must(b_.world.Teleport(box_, {0, 0.5, 0}, {}));
    Must(b_.world.SetVelocity(box_, {}, {}));
    b_.Step();
    change();
    b_.Step(20);
    return b_[box_].position.y > 0.49;
  }

  Builder b_;
  BodyId floor_ = b_.Floor();
  BodyId box_ = b_.Dynamic(b_.Cube(), {0, 0.5, 0});
};

TEST_F(Filter, EachMaskMustTakeTheOthersLayer) {
  constexpr uint64_t kTop = uint64_t{1} << 63;
  b_.Update(box_, [](BodyProperties& p) { p.layers = kTop; });
  EXPECT_TRUE(HoldsAfter([] {}));
  EXPECT_FALSE(HoldsAfter([&] { b_.Update(floor_, [](BodyProperties& p) { p.mask = ~kTop; }); }));
  EXPECT_TRUE(HoldsAfter([&] { b_.Update(floor_, [](BodyProperties& p) { p.mask = kTop; }); }));
  EXPECT_FALSE(HoldsAfter([&] { b_.Update(box_, [](BodyProperties& p) { p.mask = 2; }); }));
}

TEST_F(Filter, EqualGroupsPassThroughEachOther) {
  b_.Update(floor_, [](BodyProperties& p) { p.no_collide_group = 5; });
  EXPECT_FALSE(
      HoldsAfter([&] { b_.Update(box_, [](BodyProperties& p) { p.no_collide_group = 5; }); }));
  EXPECT_TRUE(
      HoldsAfter([&] { b_.Update(box_, [](BodyProperties& p) { p.no_collide_group = 6; }); }));
}

TEST_F(Filter, IgnoredPairComesAndGoes) {
  EXPECT_FALSE(HoldsAfter([&] { Must(b_.world.SetPairIgnored(box_, floor_, true)); }));
  EXPECT_THAT(b_.world.IgnoredPairs(), ::testing::ElementsAre(std::pair(floor_, box_)));
  EXPECT_TRUE(HoldsAfter([&] { Must(b_.world.SetPairIgnored(floor_, box_, false)); }));
}

TEST_F(Filter, JointedBodiesCollideOnlyOnRequest) {
  ConstraintDef def;
  EXPECT_FALSE(HoldsAfter([&] {
    def = Must(b_.world.GetConstraint(b_.Join(floor_, box_, HingeDef{{3, 0.5, 0}, {0, 0, 1}})));
  }));
  def.collide_connected = true;
  EXPECT_TRUE(HoldsAfter([&] { Must(b_.world.UpdateConstraint(def)); }));
  def.collide_connected = false;
  EXPECT_FALSE(HoldsAfter([&] { Must(b_.world.UpdateConstraint(def)); }));
  EXPECT_TRUE(HoldsAfter([&] { Must(b_.world.DeleteConstraint(def.id)); }));
}

TEST(Pairs, NoOverlapIsMissedInASwarm) {
  Builder b({.gravity = {}, .max_push_speed = 0});
  Random random(3);
  const ShapeId ball = b.Sphere(0.5F);
  for (int i = 0; i < 300; ++i) b.Dynamic(ball, Position{} + random.Within(6), random.Within(4));
  for (int tick = 0; tick < 120; ++tick) {
    const std::vector<BodyState> bodies = b.world.BodyStates();
    uint32_t touching = 0;
    uint32_t near = 0;
    for (const BodyState& first : bodies) {
      for (const BodyState& second : bodies) {
        const float distance = first.id < second.id ? Length(first.position - second.position) : 9;
        touching += distance < 1 ? 1 : 0;
        near += distance < 1.3F ? 1 : 0;
      }
    }
    b.Step();
    ASSERT_GE(b.world.stats().manifolds, touching);
    ASSERT_LE(b.world.stats().manifolds, near);
  }
}

TEST(Pairs, CrowdOfStaticBodiesMakesFewPairs) {
  Builder b({.gravity = {}, .max_push_speed = 0});
  const ShapeId ball = b.Sphere(0.5F);
  for (int i = 0; i < 600; ++i) {
    b.Static(ball, {});
    b.Add({.properties = {.shape = ball, .no_collide_group = 1}});
  }
  b.Step(5);
  EXPECT_LE(b.world.stats().pairs, 16 * 600);
  EXPECT_GE(b.events.size(), 600);
}

TEST(Pairs, GreatCrowdRidesOnALift) {
  Builder b;
  b.Add({.properties = {.shape = b.Box(5, 1, 5), .motion = Motion::kKinematic},
         .position = {0, -1, 0},
         .linear_velocity = {0, 0.6F, 0}});
  const ShapeId ball = b.Sphere(0.5F);
  std::vector<BodyId> crowd(4 * limits::kMaxNeighbors);
  for (BodyId& id : crowd) id = b.Dynamic(ball, {0, 0.5, 0});
  b.Step(5);
  EXPECT_EQ(b.events.size(), crowd.size());
  EXPECT_EQ(b.world.stats().pairs, crowd.size());
  EXPECT_NEAR(b[crowd.back()].position.y, 0.55, 1e-3);
}

TEST(Pairs, BodiesThatPassThroughEachOtherAreNoCrowd) {
  Builder b({.gravity = {}});
  const ShapeId ball = b.Sphere(0.5F);
  const size_t ghosts = 4 * limits::kMaxNeighbors;
  for (size_t i = 0; i < ghosts; ++i) b.Add({.properties = {.shape = ball, .no_collide_group = 1}});
  b.Dynamic(b.Cube(2), {0, 2.4, 0});
  b.Step();
  EXPECT_EQ(b.events.size(), 0);
  EXPECT_EQ(b.world.stats().pairs, ghosts);
}

TEST(Pairs, CrowdIsReportedOnceAndStillStandsOnTheFloor) {
  Builder b;
  b.Floor();
  const ShapeId ball = b.Sphere(0.5F);
  std::vector<BodyId> crowd(limits::kMaxNeighbors + 50);
  for (BodyId& id : crowd) id = b.Dynamic(ball, {0, 0.5, 0});
  b.Step(5);
  EXPECT_EQ(b.events.size(), crowd.size());
  EXPECT_EQ(b.events.back(), (Event{EventKind::kBodyCrowded, crowd.back(), 0, 1}));
  EXPECT_EQ(b.world.stats().pairs, crowd.size());
  EXPECT_NEAR(b[crowd[0]].position.y, 0.5, 1e-3);

  for (size_t i = 3; i < crowd.size(); ++i) Must(b.world.DeleteBody(crowd[i]));
  b.Step();
  EXPECT_EQ(b.world.stats().pairs, 3 + 3);
}

}  // namespace
}  // namespace taut::testing

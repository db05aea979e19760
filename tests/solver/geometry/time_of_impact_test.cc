#include "solver/narrow_phase/time_of_impact.h"

#include <gtest/gtest.h>

#include "tests/solver/geometry/fixtures.h"

namespace taut::fixtures {
namespace {

PlacedShape PoseAt(const Sweep& sweep, float time) {
  const Quat rotation = FromRotationVector(time * sweep.turn) * sweep.rotation;
  return {sweep.geometry, sweep.pivot + time * sweep.travel - Rotate(rotation, sweep.local_pivot),
          rotation};
}

// Each has its top at y = 0: a 2 cm slab as a box and as a hull, and a sheet.
std::vector<PlacedShape> Floors() {
  const Vec3 half = {10, 0.01F, 10};
  return {{Make(BoxDef{half}), -0.01F * kUp},
          {Make(ConvexHullDef{BoxCorners(half)}), -0.01F * kUp},
          {Make(FlatGround(40, 0.5F))}};
}

TEST(TimeOfImpact, ABulletStopsAtAThinFloor) {
  Dice dice(1);
  for (const PlacedShape& floor : Floors()) {
    for (int trial = 0; trial < 200; ++trial) {
      const Geometry* bullet = dice.Convex(kConvexKinds[trial % 4], 0.025F);
      const Sweep sweep = {bullet,
                           bullet->centroid,
                           dice.InCube(3) + 3.1F * kUp,
                           dice.Rotation(),
                           dice.InCube(1) - 8.3F * kUp,
                           dice.InCube(trial % 3)};
      const float depth = Extent(PoseAt(sweep, TimeOfImpact(sweep, floor, 1)), -kUp);
      ASSERT_GT(depth, 0) << trial;
      ASSERT_LT(depth, 0.26F * bullet->inner_radius) << trial;
    }
  }
}

TEST(TimeOfImpact, ASpinningPlankStopsWhenItsEndArrives) {
  const Geometry* plank = Make(BoxDef{{1, 0.01F, 0.1F}});
  for (const PlacedShape& floor : Floors()) {
    for (const float angle : {100.0F / 60, kPi, 2 * kPi, 30.0F}) {
      const Sweep sweep = {.geometry = plank, .pivot = 0.5F * kUp, .turn = {0, 0, angle}};
      // The corner touches when sin(a) + 0.01 cos(a) = 0.5.
      EXPECT_NEAR(TimeOfImpact(sweep, floor, 1) * angle, 0.5136F + 0.002F, 0.002F);
      EXPECT_EQ(TimeOfImpact(sweep, floor, 0.01F), 0.01F);
    }
  }
}

// Its tip starts and ends level with the beam's top, but to the side, so it is not rolling there.
TEST(TimeOfImpact, ARodThatSwingsAcrossABeamStopsAtItsEdge) {
  const PlacedShape beam = {Make(BoxDef{{0.1F, 0.1F, 1}}), -0.1F * kUp};
  for (const Geometry* rod : {Make(BoxDef{{0.01F, 1, 0.01F}}), Make(CapsuleDef{0.01F, 0.99F})}) {
    const Quat tilted = FromRotationVector({0, 0, -0.5F});
    const float height = Extent({rod, {}, tilted}, -kUp);
    const Sweep sweep = {rod, {}, height * kUp, tilted, {}, {0, 0, 1}};
    // It touches when height sin(a) = 0.1 cos(a) + 0.01, with a measured from the vertical.
    EXPECT_NEAR(0.5F - TimeOfImpact(sweep, beam, 1), 0.123F, 0.004F);
  }
}

TEST(TimeOfImpact, NeverStopsWhatSlidesRollsSpinsOrLeaves) {
  const Geometry* ball = Make(SphereDef{0.1F});
  const Geometry* log = Make(CapsuleDef{0.1F, 0.5F});
  const Geometry* tile = Make(BoxDef{{0.5F, 0.1F, 0.5F}});
  const Quat lying = FromRotationVector({kPi / 2, 0, 0});
  for (const PlacedShape& floor : Floors()) {
    for (const float depth : {-0.001F, 0.0F, 0.01F, 0.04F, 0.09F}) {
      const Vec3 pivot = {0.1F, 0.1F - depth, 0.2F};
      for (const Sweep& sweep : {Sweep{ball, {}, pivot, {}, {2, 0, 0}, {0, 0, -20}},
                                 Sweep{log, {}, pivot, lying, {2, 0, 0}, {0, 0, -20}},
                                 Sweep{tile, {}, pivot, {}, {3, 0, 2}, {}},
                                 Sweep{tile, {}, pivot, {}, {1, 0, 0}, {0, 10, 0}},
                                 Sweep{tile, {}, pivot, {}, {1, 2, 0}, {1, 0, 0}}}) {
        EXPECT_EQ(TimeOfImpact(sweep, floor, 1), 1) << depth;
      }
    }
  }
}

TEST(TimeOfImpact, PushingOnTickAfterTickNeverTakesTheCentroidThrough) {
  Dice dice(2);
  for (const PlacedShape& floor : Floors()) {
    for (int trial = 0; trial < 40; ++trial) {
      const Geometry* body = dice.Convex(kConvexKinds[trial % 4], 0.2F);
      Sweep sweep = {body, body->centroid, kUp, dice.Rotation(), {0.3F, -2, 0}, dice.InCube(2)};
      for (int tick = 0; tick < 30; ++tick) {
        const float time = TimeOfImpact(sweep, floor, 1);
        sweep.rotation = Normalized(PoseAt(sweep, time).rotation);
        sweep.pivot += time * sweep.travel;
        ASSERT_GT(sweep.pivot.y, 0) << trial << " " << tick;
      }
    }
  }
}

TEST(TimeOfImpact, AMeshIsOpenFromBehind) {
  const Sweep sweep = {.geometry = Make(SphereDef{0.1F}), .pivot = -kUp, .travel = 3 * kUp};
  EXPECT_EQ(TimeOfImpact(sweep, {Make(FlatGround(4, 1))}, 1), 1);
}

TEST(TimeOfImpact, RandomSweepsStopOnlyInContactAndBeforeSinkingDeep) {
  Dice dice(3);
  int stopped = 0;
  for (int trial = 0; trial < 320; ++trial) {
    SCOPED_TRACE(trial);
    const PlacedShape obstacle = {dice.Convex(kConvexKinds[trial / 4 % 4], 1), dice.InCube(0.1F),
                                  dice.Rotation()};
    const Geometry* body = dice.Convex(kConvexKinds[trial % 4], 0.4F);
    const Vec3 pivot = 3 * dice.Direction();
    const Sweep sweep = {body,
                         body->centroid + dice.InCube(0.05F),
                         pivot,
                         dice.Rotation(),
                         dice.InCube(2) - 2 * pivot,
                         dice.InCube(3)};
    const float time = TimeOfImpact(sweep, obstacle, 1);
    if (time < 1) {
      ++stopped;
      EXPECT_LT(TrueSeparation(obstacle, PoseAt(sweep, time)), 0);
    }
    for (int step = 1; step <= 16; ++step) {
      ASSERT_GT(TrueSeparation(obstacle, PoseAt(sweep, time * static_cast<float>(step) / 16)),
                -0.26F * body->inner_radius);
    }
  }
  EXPECT_GT(stopped, 100);
  EXPECT_LT(stopped, 300);
}

}  // namespace
}  // namespace taut::fixtures

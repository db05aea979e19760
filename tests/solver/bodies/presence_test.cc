#include "gtest/gtest.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

TEST(Presence, WhatIsNotSolidNeitherPushesNorWakes) {
  for (const Presence presence : {Presence::kSensor, Presence::kQueryOnly}) {
    Builder b;
    b.Floor();
    const ShapeId cube = b.Cube();
    const BodyId box =
        b.Add({.properties = {.shape = cube}, .position = {0, 0.5, 0}, .asleep = true});
    const BodyState before = b[box];
    const BodyId ghost =
        b.Add({.properties = {.shape = cube, .motion = Motion::kKinematic, .presence = presence},
               .position = {0, 0.6, 0},
               .linear_velocity = {1, 0, 0}});
    Must(b.world.Teleport(ghost, {-0.2, 0.6, 0}, {}));
    b.Step(5);
    Must(b.world.SetPairIgnored(box, ghost, true));
    b.Step();
    EXPECT_EQ(b.world.stats().pairs, 0);
    Must(b.world.DeleteBody(ghost));
    b.Step();
    EXPECT_EQ(b[box], before);
  }
}

TEST(Presence, ADynamicSensorFallsFreelyUntilItTurnsSolid) {
  Builder b;
  b.Floor();
  const BodyProperties sensor = {.shape = b.Sphere(0.1F), .presence = Presence::kSensor};
  const BodyId through = b.Add({.properties = sensor, .position = {0, 1, 0}});
  const BodyId caught = b.Add({.properties = sensor, .position = {1, 1, 0}});
  b.Step(10);
  b.Update(caught, [](BodyProperties& p) { p.presence = Presence::kSolid; });
  b.Step(110);
  EXPECT_NEAR(b[through].linear_velocity.y, -2 * kGravity, 1e-3);
  EXPECT_NEAR(b[caught].position.y, 0.1, 1e-3);
}

TEST(Presence, AFloorThatStopsBeingSolidDropsItsLoad) {
  Builder b;
  const BodyId floor = b.Floor();
  const BodyId box = b.Dynamic(b.Cube(), {0, 0.5, 0});
  b.Step(60);
  b.Update(floor, [](BodyProperties& p) { p.presence = Presence::kQueryOnly; });
  b.Step(60);
  EXPECT_NEAR(b[box].linear_velocity.y, -kGravity, 1e-3);
}

TEST(Poses, EqualTeleportsAndAreAllOrNone) {
  Builder bulk, single;
  std::vector<BodyId> ids;
  std::vector<Position> positions;
  std::vector<Quat> rotations;
  Random random(1);
  for (BodyId id = 1; id <= 512; ++id) {
    for (Builder* b : {&bulk, &single}) {
      b->Add({.id = id,
              .properties = {.shape = b->Capsule(0.1F, 0.2F),
                             .motion = Motion::kKinematic,
                             .presence = Presence::kQueryOnly}});
    }
    ids.push_back(id);
    positions.push_back(Position{} + random.Within(2));
    rotations.push_back(random.Rotation());
    Must(single.world.Teleport(id, positions.back(), rotations.back()));
  }
  const uint64_t before = bulk.world.hash();
  ids.back() = 600;
  EXPECT_THAT(bulk.world.SetPoses(ids, positions, rotations),
              Refuses(absl::StatusCode::kNotFound, "ids[511]"));
  EXPECT_EQ(bulk.world.hash(), before);
  ids.back() = 512;
  Must(bulk.world.SetPoses(ids, positions, rotations));
  EXPECT_EQ(bulk.world.hash(), single.world.hash());
  bulk.Step();
  EXPECT_EQ(bulk.world.stats().awake_bodies, 0);
}

}  // namespace
}  // namespace taut::testing

// Vehicles, against the closed forms of their dynamics.
#include <cmath>
#include <memory>
#include <vector>

#include "gmock/gmock.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

constexpr float kMass = 1200;
constexpr float kWheelbase = 0.62F * 4.2F;
constexpr float kHeight = 0.5F + 0.75F * 0.08F * 4.2F;  // of the centre of mass

// With nothing to slow it but its brakes.
VehicleProperties Free() {
  return {.tyre = {.rolling_resistance = 0}, .engine = {.braking = 0}, .air_drag = 0};
}

class Track : public Builder {
 public:
  explicit Track(const VehicleProperties& vehicle = {}, const WorldSettings& settings = {},
                 float size = 1)
      : Builder(settings), ground(Static(Box(5000, 1, 5000), {0, -1, 0})) {
    car = Add({.properties = {.shape = Box(0.9F * size, 0.5F * size, 2.1F * size),
                              .mass = kMass * size * size * size,
                              .vehicle = std::make_shared<VehicleProperties>(vehicle)},
               .position = {0, kHeight * size, 0}});
  }

  void Drive(const VehicleInput& input, int ticks) {
    Must(world.SetVehicleInput(car, input));
    Step(ticks);
  }
  void Launch(float speed) { Must(world.SetVelocity(car, {0, 0, speed}, {})); }
  VehicleState state() const { return Must(world.GetVehicleState(car)); }
  BodyState body() const { return (*this)[car]; }
  Vec3 local_velocity() const { return Unrotate(body().rotation, body().linear_velocity); }
  float uprightness() const { return Rotate(body().rotation, {0, 1, 0}).y; }

  BodyId ground, car = 0;
};

TEST(Vehicle, ItRestsAtItsRideHeightWithItsWeightOnItsWheelsAndSleeps) {
  Track t;
  t.Update(t.car, [](BodyProperties& p) { p.center_of_mass = {0, 0, kWheelbase / 10}; });
  t.Step(60);
  EXPECT_EQ(t.body().activity, Activity::kAsleep);
  EXPECT_NEAR(t.body().position.y, kHeight, 1e-3);
  const std::vector<WheelState> wheels = t.state().wheels;
  ASSERT_EQ(wheels.size(), 4);
  for (size_t i = 0; i < 4; ++i) {
    EXPECT_NEAR(wheels[i].load, (i < 2 ? 0.3F : 0.2F) * kMass * kGravity, 10);
    EXPECT_EQ(wheels[i].ground, t.ground);
  }
  Must(t.world.DeleteBody(t.ground));
  t.Step(30);
  EXPECT_NEAR(t.body().linear_velocity.y, -kGravity / 2, 0.02F);
  EXPECT_EQ(t.state().wheels[0].ground, 0);
}

TEST(Vehicle, ItStopsInTheDistanceThatItsGripAllows) {
  for (const bool assists : {true, false}) {
    for (const float friction : {0.6F, 0.025F}) {
      VehicleProperties p = Free();
      p.assists = assists;
      Track t(p);
      t.Update(t.ground, [&](BodyProperties& ground) { ground.friction = friction; });
      t.Launch(25);
      t.Drive({.brake = 1}, 1500);
      const float distance =
          25 * 25 / (2 * std::sqrt(1.6F * friction) * (assists ? 1 : 0.8F) * kGravity);
      EXPECT_NEAR(t.body().position.z, distance, 0.03F * distance) << assists << " " << friction;
      EXPECT_NEAR(t.body().position.x, 0, 0.1);
      EXPECT_EQ(t.body().activity, Activity::kAsleep);
    }
  }
}

TEST(Vehicle, BrakingMovesWeightToTheFront) {
  Track t(Free());
  t.Launch(30);
  t.Drive({.brake = 0.2F}, 120);
  const float speed = t.body().linear_velocity.z;
  t.Step(60);
  const float slowing = speed - t.body().linear_velocity.z;
  EXPECT_NEAR(slowing, 0.4F * kGravity / 1.06F, 0.04F);
  const std::vector<WheelState> wheels = t.state().wheels;
  const float transfer = kMass * slowing * kHeight / kWheelbase;
  EXPECT_NEAR(wheels[0].load - wheels[2].load, transfer, 0.08F * transfer);
}

TEST(Vehicle, AtACrawlItTurnsOnAckermannsCircle) {
  Track t(Free());
  t.Launch(1);
  t.Drive({.steering = 1}, 240);
  const float radius = std::hypot(kWheelbase / std::tan(0.6F), kWheelbase / 2);
  EXPECT_NEAR(Length(t.body().linear_velocity) / -t.body().angular_velocity.y, radius,
              0.01F * radius);
  EXPECT_GT(Length(t.body().linear_velocity), 0.85F);
}

TEST(Vehicle, ATurnMovesWeightOutwards) {
  VehicleProperties p = Free();
  p.suspension = {.frequency = 5, .roll_center_height = 0};
  Track t(p);
  t.Launch(15);
  t.Drive({.steering = 0.4F}, 180);
  const float sideways = Length(t.body().linear_velocity) * -t.body().angular_velocity.y;
  const std::vector<WheelState> w = t.state().wheels;
  const float transfer = kMass * sideways * kHeight / 0.9F;
  EXPECT_GT(sideways, 2);
  EXPECT_NEAR(w[0].load + w[2].load - w[1].load - w[3].load, transfer, 0.03F * transfer);
}

TEST(Vehicle, ItParksOnASlopeWithoutCreepingAndRollsWithoutItsBrake) {
  for (const Vec3& downhill : {Vec3{0, 0, -3}, Vec3{4, 0, 0}}) {
    Track t(Free(), {.gravity = downhill + Vec3{0, -9, 0}, .allow_sleep = false});
    t.Drive({.handbrake = 1}, 300);
    const Position parked = t.body().position;
    t.Step(1200);
    EXPECT_THAT(t.body().position - parked, Near(Vec3{}, 2e-3F));
    t.Drive({}, 60);
    EXPECT_NEAR(t.body().linear_velocity.z, downhill.z / 1.06F, 0.05F);
  }
}

TEST(Vehicle, ItPushesBackOnWhatItDrivesOver) {
  Track t(Free());
  t.Update(t.ground, [](BodyProperties& p) { p.friction = 0; });
  Must(t.world.Teleport(t.ground, {0, -1.4, 0}, {}));
  const BodyId raft = t.Add(
      {.properties = {.shape = t.Box(3, 0.2F, 30), .mass = 2 * kMass}, .position = {0, -0.2, 0}});
  t.Step(120);
  ASSERT_EQ(t[raft].activity, Activity::kAsleep);
  t.Drive({.throttle = 1}, 60);
  EXPECT_GT(t.body().linear_velocity.z, 3);
  EXPECT_NEAR(t[raft].linear_velocity.z, -t.body().linear_velocity.z / 2, 0.01F);
}

TEST(Vehicle, ItTowsATrailerWithTheForceOfItsEngine) {
  VehicleProperties p = Free();
  p.engine = {.max_torque = 100, .torque_curve = {1}, .braking = 0};
  p.gearbox = {.ratios = {3}, .final_drive = 4};
  Track t(p);
  const BodyId trailer =
      t.Add({.properties = {.shape = t.Box(0.9F, 0.5F, 2.1F),
                            .mass = 2 * kMass,
                            .vehicle = std::make_shared<VehicleProperties>(Free())},
             .position = {0, kHeight, -5}});
  const ConstraintId hitch = t.Join(t.car, trailer, BallSocketDef{{0, 0.5, -2.5}});
  t.Drive({.throttle = 1}, 240);
  const float pull = 100 * 12 / (0.08F * 4.2F);
  EXPECT_NEAR(t[trailer].linear_velocity.z, 4 * pull / (3 * 1.06F * kMass), 0.06F);
  EXPECT_NEAR(t.Read(hitch).force.z, pull * 2 / 3, 0.02F * pull);
}

TEST(Vehicle, ItChangesUpThroughItsGearsAndThenBrakesAndReverses) {
  Track t;
  t.Drive({.throttle = 1}, 480);
  EXPECT_GT(t.local_velocity().z, 27.8F);
  t.Step(1800);
  EXPECT_EQ(t.state().gear, 5);
  EXPECT_GT(t.local_velocity().z, 45);
  EXPECT_NEAR(t.state().wheels[0].spin * 0.336F, t.local_velocity().z, 2);
  t.Drive({.throttle = -1}, 600);
  EXPECT_EQ(t.state().gear, -1);
  EXPECT_LT(t.local_velocity().z, -10);
  EXPECT_NEAR(t.body().position.x, 0, 1);
}

TEST(Vehicle, ALockedDifferentialPullsAwayWithOneSideOnIce) {
  for (const float lock : {0.0F, 1.0F}) {
    VehicleProperties p = Free();
    p.differential_lock = lock;
    Track t(p);
    t.Add({.properties = {.shape = t.Box(1, 0.01F, 50), .motion = Motion::kStatic, .friction = 0},
           .position = {1, -0.009, 0}});
    t.Drive({.throttle = 0.4F}, 60);
    EXPECT_THAT(t.local_velocity().z,
                lock == 0 ? ::testing::FloatNear(0, 0.2F) : ::testing::FloatNear(2, 0.4F));
  }
}

TEST(Vehicle, DownforceLoadsItsWheels) {
  VehicleProperties p = Free();
  p.downforce = 3;
  Track t(p);
  t.Launch(40);
  t.Step(120);
  EXPECT_NEAR(4 * t.state().wheels[0].load, kMass * kGravity + 3 * 40 * 40, 50);
}

TEST(Vehicle, ItRidesABeltAndAMovingDeck) {
  for (const bool belt : {true, false}) {
    Track t;
    t.Update(t.ground, [&](BodyProperties& p) {
      p.motion = Motion::kKinematic;
      if (belt) p.surface_velocity = {1, 0, 2};
    });
    if (!belt) Must(t.world.SetVelocity(t.ground, {1, 0, 2}, {}));
    t.Drive({.brake = 1}, 240);
    EXPECT_THAT(t.body().linear_velocity, Near(Vec3{1, 0, 2}, 0.01F));
  }
}

TEST(Vehicle, ACastCylinderRollsOverAGapThatARayFallsInto) {
  for (const WheelCast cast : {WheelCast::kRay, WheelCast::kCylinder}) {
    Track t({.cast = cast});
    Must(t.world.Teleport(t.ground, {0, -1, -5000 + kWheelbase / 2 - 0.05}, {}));
    t.Static(t.Box(5, 1, 5), {0, -1, 5 + kWheelbase / 2 + 0.05});
    t.Drive({.brake = 1}, 5);
    EXPECT_EQ(t.state().wheels[0].ground != 0, cast == WheelCast::kCylinder);
    EXPECT_NEAR(t.state().wheels[2].compression, 0, 0.02F);
  }
}

float Ramp(float /*x*/, float z) { return 0.1F * z; }

TEST(Vehicle, BothCastsDriveUpAMeshAtTheRideHeight) {
  for (const WheelCast cast : {WheelCast::kRay, WheelCast::kCylinder}) {
    for (const float cell : {0.25F, 4.0F}) {
      Track t({.cast = cast});
      Must(t.world.DeleteBody(t.ground));
      t.Static(t.Add(Terrain(static_cast<int>(48 / cell), cell, Ramp)), {});
      Must(t.world.Teleport(t.car, {0, kHeight, 0}, FromRotationVector({-0.1F, 0, 0})));
      t.Drive({.throttle = 0.3F}, 30);
      for (int tick = 0; tick < 150; ++tick) {
        t.Step();
        const Position at = t.body().position;
        ASSERT_NEAR((at.y - 0.1 * at.z) / std::sqrt(1.01), kHeight, 0.005) << cell << " " << tick;
      }
      EXPECT_GT(t.body().position.z, 1);
    }
  }
}

TEST(Vehicle, ACastCylinderClimbsAKerbAlongItsOwnArc) {
  constexpr float kRadius = 0.08F * 4.2F, kKerb = 0.1F, kAhead = 0.15F;
  Track t({.cast = WheelCast::kCylinder});
  t.Static(t.Box(5, kKerb, 1), {0, 0, kWheelbase / 2 + kAhead + 1});
  t.Update(t.car, [](BodyProperties& p) { p.locks = {true, true, true, true, true, true}; });
  t.Step();
  EXPECT_NEAR(t.state().wheels[0].compression,
              kKerb + std::sqrt(kRadius * kRadius - kAhead * kAhead) - kRadius, 1e-3);
}

TEST(Vehicle, TracksTurnItOnTheSpotAndDriveItStraight) {
  Track t({.tracked = true});
  t.Drive({.steering = 1}, 180);
  EXPECT_LT(t.body().angular_velocity.y, -0.4F);
  EXPECT_LT(Length(t.body().position - Position{0, kHeight, 0}), 0.2F);
  EXPECT_EQ(t.state().wheels[0].spin, t.state().wheels[8].spin);
  t.Drive({.throttle = 1}, 600);
  EXPECT_GT(t.local_velocity().z, 12);
  EXPECT_NEAR(t.body().angular_velocity.y, 0, 0.01F);
}

TEST(Vehicle, NoSteeringRollsOrSpinsADefaultCarOfAnySize) {
  for (const float size : {0.1F, 1.0F, 3.0F}) {
    for (uint32_t seed = 0; seed < 4; ++seed) {
      Random random(seed);
      Track t({}, {}, size);
      for (int move = 0; move < 40; ++move) {
        const VehicleInput input = {.throttle = random.OneIn(4) ? 0.0F : 1.0F,
                                    .steering = static_cast<float>(random.Below(3)) - 1,
                                    .brake = random.OneIn(8) ? 1.0F : 0.0F};
        for (uint32_t tick = 20 + random.Below(80); tick > 0; --tick) {
          t.Drive(input, 1);
          const Vec3 velocity = t.local_velocity();
          ASSERT_GT(t.uprightness(), 0.95F) << size << " " << seed << " " << move;
          ASSERT_LT(std::fabs(velocity.x), 0.6F * std::fabs(velocity.z) + 0.5F)
              << size << " " << seed << " " << move;
        }
      }
    }
  }
}

TEST(Vehicle, BadValuesAreRefusedByName) {
  using ::testing::StartsWith;
  Track t;
  const auto refusal = [&](const VehicleProperties& vehicle) {
    return std::string(
        t.world
            .UpdateBody(
                t.car, {.shape = t.Cube(), .vehicle = std::make_shared<VehicleProperties>(vehicle)})
            .message());
  };
  EXPECT_THAT(refusal({.wheels = {{}, {.radius = 0}}}), StartsWith("vehicle.wheels[1].radius"));
  EXPECT_THAT(refusal({.forward = {0, 1, 0}}), StartsWith("vehicle.forward"));
  EXPECT_THAT(refusal({.gearbox = {.ratios = {1, 2}}}), StartsWith("vehicle.gearbox.ratios"));
  EXPECT_THAT(refusal({.wheels = {{}}, .tracked = true}), StartsWith("vehicle.wheels"));
  EXPECT_THAT(std::string(t.world.SetVehicleInput(t.car, {.gear = 6}).message()),
              StartsWith("gear"));
  EXPECT_THAT(std::string(t.world.SetVehicleInput(t.ground, {}).message()),
              ::testing::HasSubstr("is not a vehicle"));
}

}  // namespace
}  // namespace taut::testing

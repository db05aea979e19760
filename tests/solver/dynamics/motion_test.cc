// Bodies that touch nothing, against closed forms.
#include <cmath>

#include "gtest/gtest.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

const WorldSettings kWeightless = {.gravity = {}, .allow_sleep = false};

Vec3 AngularMomentum(const Builder& builder, BodyId id) {
  const BodyInfo body = Must(builder.world.GetBody(id));
  const Quat& q = body.state.rotation;
  return Rotate(q, body.mass.inertia * Unrotate(q, body.state.angular_velocity));
}

TEST(Motion, ProjectileFollowsItsParabola) {
  Builder b;
  const BodyId ball = b.Dynamic(b.Sphere(0.1F), {}, {3, 10, -1});
  b.Step(120);
  // Semi-implicit Euler is ahead of the parabola by g h t / 2.
  EXPECT_THAT(b[ball].position, Near(Position{6, 20 - kGravity * (2 + 1.0 / 240), -2}, 1e-3));
  EXPECT_THAT(b[ball].linear_velocity, Near(Vec3{3, 10 - 2 * kGravity, -1}, 1e-3));
}

TEST(Motion, GravityScales) {
  Builder b;
  const BodyId balloon = b.Add({.properties = {.shape = b.Sphere(1), .gravity_scale = -0.25F}});
  b.Step(60);
  EXPECT_NEAR(b[balloon].linear_velocity.y, kGravity / 4, 1e-4);
}

TEST(Motion, DampingIsExponentialAtAnyRate) {
  for (const double rate : {30, 60, 120}) {
    Builder b({.tick_rate = rate, .gravity = {}});
    const BodyId ball =
        b.Add({.properties = {.shape = b.Sphere(1), .linear_damping = 2, .angular_damping = 0.5F},
               .linear_velocity = {10, 0, 0},
               .angular_velocity = {0, 4, 0}});
    b.Step(static_cast<int>(rate));
    EXPECT_NEAR(b[ball].linear_velocity.x, 10 * std::exp(-2), 1e-3);
    EXPECT_NEAR(b[ball].angular_velocity.y, 4 * std::exp(-0.5), 1e-3);
  }
}

TEST(Motion, ForcesAddUpAndLastOneTick) {
  Builder b(kWeightless);
  const BodyId cube = b.Add({.properties = {.shape = b.Cube(), .mass = 6}});  // I = 1
  Must(b.world.ApplyForce(cube, {.linear = {240, 0, 0}, .angular = {0, 30, 0}}));
  Must(b.world.ApplyForce(cube, {.linear = {120, 0, 0}}));
  b.Step(10);
  EXPECT_THAT(b[cube].linear_velocity, Near(Vec3{1, 0, 0}, 1e-5));
  EXPECT_THAT(b[cube].angular_velocity, Near(Vec3{0, 0.5F, 0}, 1e-5));
}

TEST(Motion, ImpulseAtTheCenterOfPercussionLeavesTheOtherEndStill) {
  Builder b(kWeightless);
  const BodyId rod = b.Add({.properties = {.shape = b.Box(1.5F, 0.001F, 0.001F), .mass = 2}});
  Must(b.world.ApplyImpulse(rod, {.linear = {0, 4, 0}, .point = Position{0.5, 0, 0}}));
  const BodyState state = b[rod];
  EXPECT_THAT(state.linear_velocity, Near(Vec3{0, 2, 0}, 1e-6));
  EXPECT_THAT(state.linear_velocity + Cross(state.angular_velocity, {-1.5F, 0, 0}),
              Near(Vec3{}, 1e-4));
}

TEST(Motion, SteadySpinTurnsByTheRightAngle) {
  Builder b(kWeightless);
  const BodyId ball = b.Add({.properties = {.shape = b.Sphere(1)}, .angular_velocity = {0, 0, 50}});
  b.Step(60);
  EXPECT_THAT(Rotate(b[ball].rotation, {1, 0, 0}),
              Near(Vec3{std::cos(50.0F), std::sin(50.0F), 0}, 1e-4));
}

TEST(Motion, SymmetricTopPrecessesAtEulersRate) {
  Builder b(kWeightless);
  const BodyId top = b.Add(
      {.properties = {.mass = 1, .inertia = Symmetric3{2, 2, 3}}, .angular_velocity = {1, 0, 4}});
  b.Step(60);
  // In the body's frame the spin circles its axis at (3 - 2) / 2 x 4 rad/s.
  EXPECT_THAT(Unrotate(b[top].rotation, b[top].angular_velocity),
              Near(Vec3{std::cos(2.0F), std::sin(2.0F), 4}, 2e-3));
}

TEST(Motion, TumblingKeepsEnergyAndAngularMomentum) {
  for (const float spin : {2.0F, 10.0F, 40.0F}) {
    Builder b(kWeightless);
    const BodyId book = b.Add({.properties = {.shape = b.Box(0.1F, 0.3F, 0.5F)},
                               .angular_velocity = spin * Vec3{0.05F, 1, 0.05F}});
    const Vec3 momentum = AngularMomentum(b, book);
    const float energy = Dot(momentum, b[book].angular_velocity);
    float lowest = 1;
    for (int tick = 0; tick < 1200; ++tick) {
      b.Step();
      lowest = Min(lowest, Rotate(b[book].rotation, {0, 1, 0}).y);
    }
    EXPECT_LT(lowest, -0.9F) << "a spin about the middle axis must flip over";
    EXPECT_NEAR(Dot(AngularMomentum(b, book), b[book].angular_velocity) / energy, 1, 1e-3);
    EXPECT_NEAR(Length(AngularMomentum(b, book)) / Length(momentum), 1, 1e-3);
    EXPECT_THAT(Normalized(AngularMomentum(b, book)), Near(Normalized(momentum), spin / 200));
  }
}

TEST(Motion, InertiaOffTheAxesActsLikeATurnedBody) {
  Builder b(kWeightless);
  // diag(1, 3, 2), turned by 45 degrees about Z.
  const BodyId given = b.Add({.properties = {.mass = 1, .inertia = Symmetric3{2, 2, 2, -1, 0, 0}},
                              .angular_velocity = {1, 2, 3}});
  const BodyId turned = b.Add({.properties = {.mass = 1, .inertia = Symmetric3{1, 3, 2}},
                               .rotation = FromRotationVector({0, 0, kPi / 4}),
                               .angular_velocity = {1, 2, 3}});
  b.Step(60);
  EXPECT_THAT(b[given].angular_velocity, Near(b[turned].angular_velocity, 1e-3));
}

TEST(Motion, BodyTurnsAboutItsCenterOfMass) {
  Builder b(kWeightless);
  const BodyId body = b.Add({.properties = {.shape = b.Cube(), .center_of_mass = Vec3{0.3F, 0, 0}},
                             .angular_velocity = {0, 0, kPi}});
  b.Step(60);
  EXPECT_THAT(b[body].position, Near(Position{0.6, 0, 0}, 1e-4));
}

TEST(Motion, MassComesFromDensityUnlessGiven) {
  Builder b;
  const ShapeId box = b.Box(0.5F, 1, 1.5F);
  const MassProperties dense =
      Must(b.world.GetBody(b.Add({.properties = {.shape = box, .density = 2}}))).mass;
  EXPECT_FLOAT_EQ(dense.mass, 12);
  EXPECT_FLOAT_EQ(dense.inertia.xx, 4 + 9);
  const MassProperties given =
      Must(b.world.GetBody(b.Add({.properties = {.shape = box, .mass = 24}}))).mass;
  EXPECT_FLOAT_EQ(given.inertia.zz, 2 * (1 + 4));
}

TEST(Motion, KinematicBodyReachesItsTargetExactlyAndStays) {
  Builder b;
  const BodyId lift = b.Add({.properties = {.shape = b.Cube(), .motion = Motion::kKinematic}});
  const Position target = {0.1, 0.2, 0.3};
  Must(b.world.SetKinematicTarget(lift, target, FromRotationVector({0, 0.5F, 0})));
  b.Step();
  EXPECT_EQ(b[lift].position, target);
  EXPECT_THAT(b[lift].linear_velocity, Near(Vec3{6, 12, 18}, 1e-4));
  EXPECT_THAT(b[lift].angular_velocity, Near(Vec3{0, 30, 0}, 1e-4));
  b.Step(5);
  EXPECT_EQ(b[lift].position, target);
  EXPECT_EQ(b[lift].activity, Activity::kAsleep);
}

TEST(Motion, BodyThatFallsForEverIsSetAsideOnce) {
  Builder b({.max_distance = 1000});
  const BodyId ball = b.Add({.properties = {.shape = b.Sphere(1), .tag = 77}});
  const BodyId bystander = b.Add({.properties = {.shape = b.Sphere(1), .gravity_scale = 0},
                                  .position = {10, 0, 0},
                                  .linear_velocity = {1, 0, 0}});
  b.Step(1200);
  const auto tick = static_cast<uint64_t>(std::ceil(60 * std::sqrt(2000 / kGravity)));
  EXPECT_EQ(b.events, (std::vector<Event>{{EventKind::kBodyOutOfBounds, ball, 77, tick}}));
  EXPECT_EQ(b[ball].activity, Activity::kSetAside);
  EXPECT_NEAR(b[bystander].position.x, 30, 1e-4);
  EXPECT_THAT(b.world.Wake(ball), Refuses(absl::StatusCode::kFailedPrecondition, "id"));

  Must(b.world.Teleport(ball, {}, {}));
  b.Step(60);
  EXPECT_NEAR(b[ball].linear_velocity.y, -kGravity, 1e-3);
}

}  // namespace
}  // namespace taut::testing

#include <cmath>

#include "gtest/gtest.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

constexpr AxisLocks kPlanar = {.linear_z = true, .angular_x = true, .angular_y = true};
constexpr AxisLocks kUpright = {.angular_x = true, .angular_y = true, .angular_z = true};
constexpr Symmetric3 kUneven = {2, 3, 4, 0.5F, 0.8F, -0.6F};

TEST(Locks, ImpulsesAndForcesMeetTheInertiaOfTheFreeAxes) {
  Builder b({.gravity = {1, 2, 3}});
  const BodyId flat = b.Add({.properties = {.mass = 2, .inertia = kUneven, .locks = kPlanar},
                             .linear_velocity = {0, 0, 5},
                             .angular_velocity = {5, 5, 0}});
  Must(b.world.ApplyImpulse(flat, {.linear = {2, 0, 2}, .angular = {7, 7, 8}}));
  EXPECT_EQ(b[flat].linear_velocity, (Vec3{1, 0, 0}));
  EXPECT_THAT(b[flat].angular_velocity, Near(Vec3{0, 0, 8 / kUneven.zz}, 1e-5));
  for (int tick = 0; tick < 60; ++tick) {
    Must(b.world.ApplyForce(flat, {.linear = {2, 0, 9}, .angular = {9, 9, 4}}));
    b.Step();
  }
  EXPECT_THAT(b[flat].linear_velocity, Near(Vec3{3, 2, 0}, 1e-3));
  EXPECT_THAT(b[flat].angular_velocity, Near(Vec3{0, 0, 12 / kUneven.zz}, 1e-3));

  const BodyId tilting =
      b.Add({.properties = {.mass = 2, .inertia = kUneven, .locks = {.angular_z = true}}});
  Must(b.world.ApplyImpulse(tilting, {.angular = kUneven * Vec3{1, -2, 0} + Vec3{0, 0, 9}}));
  EXPECT_THAT(b[tilting].angular_velocity, Near(Vec3{1, -2, 0}, 1e-5));
}

TEST(Locks, OneAngularLockDoesNoWork) {
  Builder b({.gravity = {}});
  const BodyId body =
      b.Add({.properties = {.mass = 1, .inertia = kUneven, .locks = {.angular_y = true}},
             .angular_velocity = {6, 0, -8}});
  const float energy = b.Energy();
  for (int tick = 0; tick < 300; ++tick) {
    b.Step();
    ASSERT_EQ(b[body].angular_velocity.y, 0);
  }
  EXPECT_NEAR(b.Energy(), energy, 0.002 * energy);
}

// A wedge that can only rise, struck by a ball that can only move along X. The normal is (c, s, 0).
TEST(Locks, AnObliqueBounceUsesTheMassesAlongTheNormal) {
  Builder b({.gravity = {}});
  const Quat tilt = FromRotationVector({0, 0, 0.5F});
  const Vec3 n = Rotate(tilt, {1, 0, 0});
  AxisLocks rising = kUpright;
  rising.linear_x = rising.linear_z = true;
  const BodyId wedge =
      b.Add({.properties = {.shape = b.Cube(2), .mass = 3, .friction = 0, .locks = rising},
             .rotation = tilt});
  const BodyId ball = b.Add({.properties = {.shape = b.Sphere(0.1F),
                                            .mass = 2,
                                            .restitution = 1,
                                            .locks = {.linear_y = true},
                                            .report_hit_speed = 1},
                             .position = Position{} + -2.5F * n,
                             .linear_velocity = {10, 0, 0}});
  b.Step(10);
  const float impulse = 2 * 10 * n.x / (n.x * n.x / 2 + n.y * n.y / 3);
  EXPECT_THAT(b[wedge].linear_velocity, Near(Vec3{0, impulse * n.y / 3, 0}, 0.02));
  EXPECT_THAT(b[ball].linear_velocity, Near(Vec3{10 - impulse * n.x / 2, 0, 0}, 0.02));
  EXPECT_NEAR(b.events.at(0).contact->impulse, impulse, 0.01 * impulse);
}

TEST(Locks, APinnedPaddleTakesAHitAsSpin) {
  Builder b({.gravity = {}});
  AxisLocks pinned = kPlanar;
  pinned.linear_x = pinned.linear_y = true;
  const BodyId paddle = b.Add({.properties = {.shape = b.Box(2, 0.1F, 1),
                                              .mass = 1,
                                              .inertia = kUneven,
                                              .friction = 0,
                                              .locks = pinned}});
  b.Add({.properties = {.shape = b.Sphere(0.1F),
                        .mass = 1,
                        .restitution = 1,
                        .locks = {.linear_x = true},
                        .report_hit_speed = 1},
         .position = {1, -0.2, 0},
         .linear_velocity = {0, 2, 0}});
  b.Step(2);
  const float impulse = 2 * 2 / (1 + 1 / kUneven.zz);
  EXPECT_NEAR(b[paddle].angular_velocity.z, impulse / kUneven.zz, 0.01);
  EXPECT_EQ(b[paddle].position, Position{});
  EXPECT_NEAR(b.events.at(0).contact->impulse, impulse, 0.01 * impulse);
}

TEST(Locks, AnUprightBodySlidesAndNeverTips) {
  Builder b;
  b.Floor();
  const BodyId body = b.Add({.properties = {.shape = b.Capsule(0.3F, 0.6F), .locks = kUpright},
                             .position = {0, 0.9, 0},
                             .linear_velocity = {4, 0, 0}});
  b.Step(90);
  EXPECT_EQ(b[body].rotation, Quat{});
  EXPECT_NEAR(b[body].position.x, 4 * 4 / (2 * 0.6 * kGravity), 0.02);
  b.Update(body, [](BodyProperties& p) { p.locks = {}; });
  Must(b.world.SetVelocity(body, {4, 0, 0}, {}));
  b.Step(90);
  EXPECT_LT(b[body].position.y, 0.5);
}

TEST(Locks, AnOverlapThatCannotBeUndoneThrowsNothing) {
  Builder b;
  b.Static(b.Box(50, 1, 50), {0, -1, 0}, FromRotationVector({0, 0.7F, 1e-7F}));
  AxisLocks level = kUpright;
  level.linear_y = true;
  for (const ShapeId shape : {b.Sphere(0.5F), b.Cube()}) {
    const BodyId body = b.Add({.properties = {.shape = shape, .locks = level},
                               .position = {0, 0.45, 0},
                               .linear_velocity = {3, 0, 0}});
    b.Step(60);
    EXPECT_THAT(b[body].position, Near(Position{3, 0.45, 0}, 1e-3));
  }
}

// The hinge repeats what the locks hold already.
TEST(Locks, APlanarPendulumKeepsItsPeriodAndItsHingeFeelsNoTorque) {
  Builder b({.allow_sleep = false});
  const Position start = Position{} + Rotate(FromRotationVector({0, 0, 0.05F}), {0, -1, 0});
  const BodyId bob =
      b.Add({.properties = {.mass = 2, .inertia = kUneven, .locks = kPlanar}, .position = start});
  const ConstraintId hinge = b.Join(kWorldBody, bob, HingeDef{{}, {0, 0, 1}});
  const double rate = std::sqrt(2 * kGravity / (kUneven.zz + 2));
  for (int tick = 1; tick <= 300; ++tick) {
    b.Step();
    ASSERT_NEAR(b[bob].position.x, start.x * std::cos(rate * tick / 60), 1e-3) << tick;
    ASSERT_LT(Length(b.Read(hinge).torque), 0.01) << tick;
  }
  EXPECT_THAT(b.Read(hinge).force, Near(Vec3{0, 2 * kGravity, 0}, 0.5));
}

TEST(Locks, ARopeDrawsABeadAlongItsFreeAxis) {
  Builder b({.gravity = {}});
  const BodyId bead = b.Add(
      {.properties = {.mass = 1, .inertia = Symmetric3{1, 1, 1}, .locks = {.linear_y = true}}});
  const BodyId weight = b.Add({.properties = {.mass = 1, .inertia = Symmetric3{1, 1, 1}},
                               .position = {30, 40, 0},
                               .linear_velocity = {0.6F, 0.8F, 0}});
  b.Join(bead, weight, DistanceLimitDef{.anchor_b = Position{30, 40, 0}});
  b.Step();
  const float impulse = 1 / (1 + 0.6F * 0.6F);
  EXPECT_THAT(b[bead].linear_velocity, Near(Vec3{0.6F * impulse, 0, 0}, 1e-3));
  EXPECT_THAT(b[weight].linear_velocity, Near((1 - impulse) * Vec3{0.6F, 0.8F, 0}, 1e-3));
}

TEST(Locks, APlanarGameStaysExactlyInItsPlaneAtEveryQuality) {
  for (const GroupDef& quality : {GroupDef{},
                                  {.multiplier = 4},
                                  {.solver = GroupSolver::kDirect},
                                  {.projection = Projection::kPlain},
                                  {.projection = Projection::kShock}}) {
    Builder b({.gravity = {0, -kGravity, 2}});
    const GroupId group = Must(b.world.CreateGroup(quality));
    b.Static(b.Box(30, 1, 30), {0, -1, 0}, FromRotationVector({0.3F, 0, 0}));
    Random random(3);
    std::vector<BodyId> bodies;
    for (int i = 0; i < 24; ++i) {
      const Position place = {0.9 * (i % 6), 2 + 0.9 * std::floor(i / 6.0), 0.25};
      bodies.push_back(b.Add(
          {.properties = {.shape = i % 2 == 0 ? b.Box(0.4F, 0.2F, 0.3F) : b.Capsule(0.2F, 0.2F),
                          .mass = i % 6 == 5 ? 200 : 20,
                          .center_of_mass = Vec3{0.05F, 0, 0.125F},
                          .inertia = 0.5F * kUneven,
                          .restitution = 0.3F,
                          .continuous = true,
                          .locks = kPlanar,
                          .group = group},
           .position = place,
           .linear_velocity = random.Within(3),
           .angular_velocity = random.Within(9)}));
      if (i >= 12) continue;
      const Position anchor = place + Vec3{-0.45F, 0, 0.1F};
      b.Add({.body_a = i % 6 == 0 ? kWorldBody : bodies[i - 1],
             .body_b = bodies[i],
             .joint = i < 6 ? JointDef(HingeDef{anchor, {0, 0, 1}, Limit{-1, 1}})
                            : BallSocketDef{anchor},
             .group = group,
             .stabilized = i % 2 == 0});
    }
    Must(b.world.ApplyRadialImpulse({.center = {1, 1, 1}, .radius = 5, .speed = 3}));
    const float energy = b.Energy();
    for (int tick = 0; tick < 240; ++tick) {
      b.Step();
      for (const BodyId id : bodies) {
        const BodyState body = b[id];
        ASSERT_EQ(body.position.z, 0.25);
        ASSERT_EQ((Vec3{body.rotation.x, body.rotation.y, body.linear_velocity.z}), Vec3{});
        ASSERT_GT(body.position.y, -0.1);
      }
      ASSERT_EQ(Must(b.world.GetGroupState(group)).fallback, Fallback::kNone);
    }
    EXPECT_LT(b.Energy(), energy);
  }
}

}  // namespace
}  // namespace taut::testing

// Kinematic bodies, which nothing stops, against what cannot get out of their way.
#include <vector>

#include "gmock/gmock.h"
#include "tests/solver/support/builder.h"

namespace taut::testing {
namespace {

BodyId AddKinematic(Builder& b, ShapeId shape, const Position& place, const Vec3& velocity,
                    const Vec3& spin = {}) {
  return b.Add({.properties = {.shape = shape, .motion = Motion::kKinematic},
                .position = place,
                .linear_velocity = velocity,
                .angular_velocity = spin});
}

BodyId AddProp(Builder& b, Random& random, const Position& place) {
  const std::vector<ShapeDef> shapes = {BoxDef{{0.24F, 0.16F, 0.32F}}, SphereDef{0.24F},
                                        CapsuleDef{0.16F, 0.24F}, CylinderDef{0.2F, 0.25F}};
  return b.Add({.properties = {.shape = b.Add(shapes[random.Below(shapes.size())]), .mass = 10},
                .position = place,
                .rotation = random.Rotation()});
}

float TopSpeed(Builder& b, int ticks) {
  float top = 0;
  for (int tick = 0; tick < ticks; ++tick) {
    b.Step();
    for (const BodyState& body : b.world.BodyStates()) top = Max(top, Length(body.linear_velocity));
  }
  return top;
}

TEST(Crush, APressDoesNotShootOutWhatIsUnderIt) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    Builder b;
    b.Floor();
    AddKinematic(b, b.Box(1.2F, 0.5F, 1.2F), {0, 3, 0}, {0, -0.6F, 0});
    for (int i = 0; i < 4; ++i)
      AddProp(b, random, Position{0, 0.4 + 0.6 * i, 0} + Scale(random.Within(0.5F), {1, 0, 1}));
    EXPECT_LT(TopSpeed(b, 250), 15) << "seed " << seed;
  }
}

// A wedge does squeeze a body out at several times its own speed, which is 3.2 m/s at the tip.
TEST(Crush, APaddleThatPinchesBodiesAgainstAWallDoesNotFireThem) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    Builder b;
    b.Floor();
    for (const double side : {-2.4, 2.4}) b.Static(b.Box(10, 3, 0.5F), {0, 3, side});
    AddKinematic(b, b.Box(1.6F, 0.4F, 0.1F), {0, 0.45, 0}, {}, {0, 2, 0});
    for (const double x : {-1.5, -0.5, 0.5, 1.5}) {
      for (const double z : {-1.4, 1.4}) AddProp(b, random, {x, 0.5, z});
    }
    EXPECT_LT(TopSpeed(b, 240), 40) << "seed " << seed;
  }
}

TEST(Crush, ALiftCarriesAGreatLoadOnALightPallet) {
  for (const float speed : {0.0F, 0.01F, 3.0F}) {
    Builder b;
    const BodyId lift = AddKinematic(b, b.Box(2, 0.5F, 2), {0, -0.5, 0}, {0, speed, 0});
    const auto add = [&](ShapeId shape, float kg, double height) {
      return b.Add({.properties = {.shape = shape, .mass = kg},
                    .position = {0, height, 0},
                    .linear_velocity = {0, speed, 0}});
    };
    const BodyId pallet = add(b.Box(0.6F, 0.1F, 0.6F), 5, 0.1);
    add(b.Cube(), 5000, 0.7);
    b.Step(120);
    EXPECT_NEAR(b[pallet].position.y - b[lift].position.y, 0.6, 5e-3) << speed << " m/s";
  }
}

TEST(Crush, AKinematicWallStopsAFastBallAndPushesAHeavyCrate) {
  Builder b;
  b.Floor();
  const BodyId wall = AddKinematic(b, b.Box(0.5F, 2, 4), {-0.5, 2.01, 0}, {0.1F, 0, 0});
  const BodyId ball = b.Dynamic(b.Sphere(0.1F), {5, 2, 2}, {-200, 0, 0});
  const BodyId crate = b.Add(
      {.properties = {.shape = b.Cube(), .mass = 1e4F, .friction = 4}, .position = {0.5, 0.5, -2}});
  b.Step(10);
  EXPECT_GT(b[ball].position.x - b[wall].position.x, 0.595);
  b.Step(110);
  EXPECT_GT(b[crate].position.x - b[wall].position.x, 0.99);
}

}  // namespace
}  // namespace taut::testing

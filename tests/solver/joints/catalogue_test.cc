// What each kind holds, what it leaves free, and where its limits stop it.
#include <cmath>
#include <vector>

#include "tests/solver/joints/rig.h"

namespace taut::testing {
namespace {

struct Freedom {
  const char* name;
  std::function<JointDef(const Vec3& x, const Vec3& y)> make;
  Vec3 linear, angular;  // 1 for each free axis of the frame
};

std::vector<Freedom> Freedoms() {
  constexpr Vec3 kAll = {1, 1, 1};
  const AxisDef lock = {Limit{}};
  return {
      {"ball socket", [](auto, auto) { return BallSocketDef{}; }, {}, kAll},
      {"fixed angle", [](auto, auto) { return FixedAngleDef{}; }, kAll, {}},
      {"hinge angle", [](auto x, auto) { return HingeAngleDef{x}; }, kAll, kX},
      {"point on line",
       [](auto x, auto) {
         return PointOnLineDef{{}, x};
       },
       kX, kAll},
      {"point on plane",
       [](auto x, auto) {
         return PointOnPlaneDef{{}, x};
       },
       kY + kZ, kAll},
      {"distance",
       [](auto x, auto) {
         return DistanceLimitDef{Position{} - 100 * x, Position{}};
       },
       kY + kZ, kAll},
      {"no distance", [](auto, auto) { return DistanceLimitDef{}; }, {}, kAll},
      {"twist angle", [](auto x, auto) { return TwistAngleDef{x}; }, kAll, kY + kZ},
      {"hinge",
       [](auto x, auto) {
         return HingeDef{{}, x};
       },
       {},
       kX},
      {"prismatic",
       [](auto x, auto) {
         return PrismaticDef{{}, x};
       },
       kX,
       {}},
      {"cylinder", [](auto x, auto) { return PrismaticDef{.axis = x, .free_twist = true}; }, kX,
       kX},
      {"universal",
       [](auto x, auto) {
         return UniversalDef{{}, x};
       },
       {},
       kY + kZ},
      {"weld", [](auto, auto) { return WeldDef{}; }, {}, {}},
      {"wheel",
       [](auto x, auto y) {
         return WheelDef{{}, x, y, Elasticity{1e-6F}};
       },
       kY, kX},
      {"caster", [](auto x, auto y) { return WheelDef{{}, x, y, Elasticity{1e-6F}, {}, Servo{}}; },
       kY, kX + kY},
      {"six free",
       [](auto x, auto y) {
         return SixAxisDef{{}, x, y};
       },
       kAll, kAll},
      {"six mixed",
       [=](auto x, auto y) { return SixAxisDef{{}, x, y, {}, lock, {}, lock, lock, {}}; }, kX + kZ,
       kZ},
      {"six locked",
       [=](auto x, auto y) { return SixAxisDef{{}, x, y, lock, lock, lock, lock, lock, lock}; },
       {},
       {}},
      {"idle motor",
       [](auto x, auto) {
         return AngularMotorDef{x, {5, 0}};
       },
       kAll, kAll},
      {"angular motor",
       [](auto x, auto) {
         return AngularMotorDef{x, {0, kInfinity}};
       },
       kAll, kY + kZ},
      {"linear motor",
       [](auto x, auto) {
         return LinearMotorDef{{}, x, {}, {0, kInfinity}};
       },
       kY + kZ, kAll},
      {"angular servo",
       [](auto, auto) {
         return AngularServoDef{{{}, kInfinity}};
       },
       kAll,
       {}},
      {"twist servo",
       [](auto x, auto) {
         return TwistServoDef{x, {0, kInfinity}};
       },
       kAll, kY + kZ},
      {"linear servo", [](auto, auto) { return LinearServoDef{.max_force = kInfinity}; }, {}, kAll},
      {"axis servo",
       [](auto x, auto) {
         return LinearAxisServoDef{{}, x, {}, {0, kInfinity}};
       },
       kY + kZ, kAll},
  };
}

TEST(Catalogue, EachKindKeepsOnlyTheMotionAlongItsFreeAxes) {
  Random random(4);
  for (const Freedom& kind : Freedoms()) {
    for (int trial = 0; trial < 5; ++trial) {
      const Quat frame = random.Rotation();
      // The reference need not be at right angles to the axis.
      Rig rig(kind.make(Rotate(frame, kX), Rotate(frame, kY + 0.5F * kX)));
      const Vec3 linear = {0.1F, -0.2F, 0.3F};
      const Vec3 angular = {0.03F, 0.02F, -0.04F};
      rig.Throw(Rotate(frame, linear), Rotate(frame, angular));
      rig.Step(12);
      EXPECT_THAT(Unrotate(frame, rig.body().linear_velocity),
                  Near(Scale(linear, kind.linear), 1e-3))
          << kind.name;
      EXPECT_THAT(Unrotate(frame, rig.body().angular_velocity),
                  Near(Scale(angular, kind.angular), 1e-3))
          << kind.name;
    }
  }
}

TEST(Catalogue, LinearLimitsStopAtEitherEnd) {
  const Limit limit = {-0.3F, 0.7F};
  for (const JointDef& def : std::vector<JointDef>{
           PointOnLineDef{{}, kZ, {}, limit}, PointOnPlaneDef{{}, kZ, {}, limit},
           PrismaticDef{{}, kZ, limit}, SixAxisDef{.axis = kX, .reference = kY, .along_z = {limit}},
           WheelDef{{}, kX, kZ, Elasticity{1e-6F}, limit},
           DistanceLimitDef{{0, 0, -2}, Position{}, Limit{1.7F, 2.7F}}}) {
    for (const float speed : {20.0F, -20.0F}) {
      Rig rig(def);
      rig.Throw(speed * kZ, {});
      rig.Run(0.5);
      EXPECT_NEAR(rig.body().position.z, speed > 0 ? 0.7 : -0.3, 1e-3) << def.index();
      EXPECT_LT(rig.state().linear_error, 1e-3);
    }
  }
}

TEST(Catalogue, InfiniteBoundLeavesItsSideOpen) {
  Rig rig(PointOnPlaneDef{{}, kY, {}, {-1, kInfinity}}, {});
  rig.Throw({0, 10, 0}, {});
  rig.Run(1);
  EXPECT_NEAR(rig.body().position.y, 10 - kGravity / 2, 0.03);
  rig.Run(2);
  EXPECT_NEAR(rig.body().position.y, -1, 1e-3);
}

TEST(Catalogue, RodSwingsAsASimplePendulum) {
  Rig rig(DistanceLimitDef{{-2, 0, 0}, Position{}}, {});
  float fastest = 0;
  for (int tick = 0; tick < 120; ++tick) {
    rig.Step();
    fastest = Max(fastest, Length(rig.body().linear_velocity));
    ASSERT_NEAR(rig.state().distance, 2, 1e-3);
  }
  EXPECT_NEAR(fastest, std::sqrt(2 * kGravity * 2), 0.02);
}

TEST(Catalogue, ConeHoldsBetweenItsInnerAndOuterAngles) {
  for (const Limit& range : {Limit{20, 60}, {135, 180}, {30, 30}}) {
    for (const float spin : {3.0F, -3.0F}) {
      const float start = (range.min + range.max) / 2 * kDegree;
      Rig rig(ConeLimitDef{kX,
                           Vec3{std::cos(start), std::sin(start), 0},
                           {range.min * kDegree, range.max * kDegree}});
      EXPECT_NEAR(rig.state().swing, start, 1e-5);
      rig.Throw({}, spin * kZ);
      rig.Run(1);
      // With no outer bound it passes through 180 degrees, and meets the inner one from behind.
      const float stop = spin > 0 && range.max < 180 ? range.max : range.min;
      EXPECT_NEAR(rig.state().swing / kDegree, stop, 0.5);
    }
  }
}

float EllipseLevel(const ConstraintState& state, float along, float across) {
  return Length({state.swing_z / along, state.swing_y / across, 0});
}

TEST(Catalogue, EllipseIsOneCoupledBoundary) {
  for (int heading = 0; heading < 12; ++heading) {
    const Vec3 spin = 2 * Rotate(FromRotationVector(heading * 30 * kDegree * kX), kZ);
    const Ellipse ellipse = {0, 1.2F, 0, 0.4F};
    for (const JointDef& def :
         {JointDef(EllipticalConeDef{kX, kY, {}, ellipse}),
          JointDef(RagdollDef{.axis = kX, .ellipse = ellipse, .reference = kY})}) {
      Rig rig(def);
      rig.Throw({}, spin);
      float highest = 0;
      for (int tick = 0; tick < 60; ++tick) {
        rig.Step();
        highest = Max(highest, EllipseLevel(rig.state(), 1.2F, 0.4F));
      }
      EXPECT_NEAR(highest, 1, 0.01) << heading;
      if (heading == 0) {
        EXPECT_THAT(Rotate(rig.body().rotation, kX),
                    Near(Vec3{std::cos(1.2F), std::sin(1.2F), 0}, 0.01));
      }
    }
  }
}

TEST(Catalogue, InnerEllipsePushesTheAxisOutAndEqualOnesHoldItOnTheSurface) {
  Rig hollow(EllipticalConeDef{kX, kY, {}, {0.3F, 1, 0.1F, 0.5F}});
  hollow.Run(1);
  EXPECT_NEAR(EllipseLevel(hollow.state(), 0.3F, 0.1F), 1, 0.02);

  Rig surface(
      EllipticalConeDef{kX, kY, Vec3{std::cos(0.8F), std::sin(0.8F), 0}, {0.8F, 0.8F, 0.5F, 0.5F}});
  surface.Throw({}, {0, 1, 1});
  float widest = 0;
  for (int tick = 0; tick < 240; ++tick) {
    surface.Step();
    ASSERT_NEAR(EllipseLevel(surface.state(), 0.8F, 0.5F), 1, 0.005);
    widest = Max(widest, std::fabs(surface.state().swing_y));
  }
  EXPECT_NEAR(widest, 0.5, 0.01);
}

TEST(Catalogue, SixAxisLimitsEachTurnOnItsOwn) {
  const AxisDef x = {Limit{-0.2F, 0.3F}};
  const AxisDef y = {Limit{-0.4F, 2}};
  const AxisDef z = {Limit{-2.5F, 0.7F}};
  for (const auto& [spin, stop] :
       {std::pair{kX, 0.3F}, {-kX, 0.2F}, {kY, 2.0F}, {-kY, 0.4F}, {kZ, 0.7F}, {-kZ, 2.5F}}) {
    Rig rig(SixAxisDef{.axis = kX, .reference = kY, .about_x = x, .about_y = y, .about_z = z});
    rig.Throw({}, 4 * spin);
    rig.Run(1);
    const ConstraintState state = rig.state();
    EXPECT_THAT((Vec3{state.angle, state.swing_y, state.swing_z}),
                Near(stop * spin, 0.5 * kDegree));
    EXPECT_THAT(ToRotationVector(rig.body().rotation), Near(stop * spin, 0.5 * kDegree));
  }
}

TEST(Catalogue, UniversalJointPassesRotationRoundABend) {
  Builder b(kNoGravity);
  const Vec3 out = Normalized(Vec3{1, 0.6F, 0});
  const BodyProperties shaft = {.shape = b.Sphere(0.2F)};
  const BodyId first = b.Add({.properties = shaft, .position = {-0.5, 0, 0}});
  const BodyId second = b.Add({.properties = shaft, .position = Position{} + 0.5F * out});
  b.Join(kWorldBody, first, HingeDef{{-0.5, 0, 0}, kX, {}, Motor{3, 100}});
  b.Join(kWorldBody, second, HingeDef{Position{} + 0.5F * out, out});
  b.Join(first, second, UniversalDef{{}, kX, out});
  b.Step(60);
  for (int tick = 0; tick < 130; ++tick) {
    b.Step();
    ASSERT_THAT(b[second].angular_velocity, Near(3 * out, 0.02));
  }
}

TEST(Catalogue, SliderBetweenBodiesTurnedAgainstEachOtherStaysStill) {
  Builder b(kNoGravity);
  const BodyProperties cube = {.shape = b.Cube()};
  const BodyId first = b.Add({.properties = cube});
  const BodyId second =
      b.Add({.properties = cube, .position = {2, 0, 0}, .rotation = {0, 1, 0, 0}});
  b.Join(first, second, PrismaticDef{{1, 0, 0}, kX, Limit{-1, 1}});
  b.Step(120);
  EXPECT_THAT(b[second].position, Near(Position{2, 0, 0}, 1e-5));
  EXPECT_THAT(ToRotationVector(b[first].rotation), Near(Vec3{}, 1e-5));
}

TEST(Catalogue, PendulumsWithOffsetCentersKeepTheirAnchors) {
  for (const int count : {1, 200}) {
    Builder b;
    const BodyProperties bob = {.shape = b.Cube(0.2F), .center_of_mass = Vec3{0.3F, 0, 0}};
    for (int i = 0; i < count; ++i) {
      b.Join(kWorldBody, b.Add({.properties = bob, .position = {0.3, 0, 1.0 * i}}),
             HingeDef{{0, 0, 1.0 * i}, kZ});
    }
    for (int tick = 0; tick < 120; ++tick) {
      b.Step();
      ASSERT_LT(b.MeanGap(), 1e-3);
    }
  }
}

TEST(Catalogue, HingeAlignsAxesThatStartOpposed) {
  Builder b(kNoGravity);
  const ConstraintId joint = b.Add({.body_b = b.Dynamic(b.Cube(), {}),
                                    .joint = HingeDef{},
                                    .local_frames = LocalFrames{{}, {{}, {0, 1, 0, 0}}}});
  b.Step(60);
  EXPECT_LT(b.Read(joint).angular_error, 1e-3);
}

// The same rig, spawned anywhere, swings the same way.
TEST(Catalogue, LocalFramesMakeAPrefab) {
  const auto swing = [](const Position& origin, const Quat& turn) {
    Builder b({.gravity = Rotate(turn, {0, -kGravity, 0})});
    const BodyId post = b.Static(b.Cube(0.1F), origin, turn);
    const BodyId arm =
        b.Add({.properties = {.shape = b.Box(0.5F, 0.1F, 0.1F), .center_of_mass = Vec3{0.2F, 0, 0}},
               .position = origin + Rotate(turn, {1, 0, 0}),
               .rotation = turn});
    const Quat x_to_z = FromRotationVector(-kPi / 2 * kY);
    const ConstraintId joint =
        b.Add({.body_a = post,
               .body_b = arm,
               .joint = HingeDef{.limit = Limit{-1, 0}},
               .local_frames = LocalFrames{{{0.5, 0, 0}, x_to_z}, {{-0.5, 0, 0}, x_to_z}}});
    b.Step(120);
    EXPECT_NEAR(b.Read(joint).angle, -1, 0.01);
    return Unrotate(turn, b[arm].position - origin);
  };
  const Vec3 expected = {0.5F + 0.5F * std::cos(1.0F), -0.5F * std::sin(1.0F), 0};
  EXPECT_THAT(swing({}, {}), Near(expected, 5e-3));
  EXPECT_THAT(swing({4000, -20, 9}, FromRotationVector({1, 2, 0.5F})), Near(expected, 5e-3));
}

}  // namespace
}  // namespace taut::testing

// No level may do worse than the defaults: lose a load, or add energy.
#include "tests/solver/joints/rig.h"
#include "tests/solver/support/rigs.h"

namespace taut::testing {
namespace {

const GroupDef kDirect = {.solver = GroupSolver::kDirect};

TEST(Overload, BridgeThatIsStabilizedOrProjectedKeepsItsCrate) {
  for (const Projection projection : {Projection::kNone, Projection::kPlain, Projection::kShock}) {
    Builder b;
    const BodyId crate = AddBridge(b);
    Regroup(b, {.projection = projection});
    ChangeEveryJoint(b,
                     [&](ConstraintDef& def) { def.stabilized = projection == Projection::kNone; });
    b.Step(300);
    EXPECT_GT(b[crate].position.y, -4);
  }
}

TEST(Overload, DirectBridgeCatchesACrateThatIsInNoGroup) {
  Builder b;
  const BodyId crate = AddBridge(b);
  const GroupId group = Must(b.world.CreateGroup(kDirect));
  ChangeEveryJoint(b, [&](ConstraintDef& def) { def.group = group; });
  EXPECT_LT(Endure(b, 300).gap, 1e-3);
  EXPECT_NEAR(b[crate].position.y, -0.7, 0.3);
}

TEST(Overload, ChainWithSomeJointsLeftOutOfItsDirectGroupGainsNoEnergy) {
  const std::array<bool (*)(size_t), 4> left_out = {
      [](size_t i) { return i == 0; }, [](size_t i) { return i % 2 == 1; },
      [](size_t i) { return i == 10; }, [](size_t i) { return i < 5; }};
  for (size_t pattern = 0; pattern < left_out.size(); ++pattern) {
    // The last leaves whole links to iterating, so its load is one that iterating can hold.
    const float kg = pattern < 3 ? 1000 : 30;
    Builder b;
    AddLoadedChain(b, 10, 1, kg, kX);
    const GroupId group = Must(b.world.CreateGroup(kDirect));
    size_t index = 0;
    ChangeEveryJoint(
        b, [&](ConstraintDef& def) { def.group = left_out[pattern](index++) ? 0 : group; });
    EXPECT_LT(Endure(b, 900).gained, 0.01 * kg * kGravity * 4.4) << pattern;
  }
}

TEST(Overload, DirectBounceThroughALeverGainsNoEnergy) {
  for (const float restitution : {0.5F, 0.8F, 1.0F}) {
    for (const double x : {0.3, 0.5, 0.7, 0.9}) {
      Builder b;
      b.Floor();
      const BodyId plank = b.Add(
          {.properties = {.shape = b.Box(1, 0.02F, 0.3F), .mass = 2}, .position = {0, 0.06, 0}});
      b.Join(kWorldBody, plank, HingeDef{{0, 0.06, 0}, kZ});
      b.Add({.properties = {.shape = b.Sphere(0.15F), .mass = 50}, .position = {x, 2, 0}});
      for (const BodyId id : b.world.BodyIds()) {
        b.Update(id, [&](BodyProperties& p) { p.restitution = restitution; });
      }
      Regroup(b, kDirect);
      EXPECT_LT(Endure(b, 120).gained, 0.02 * 50 * kGravity * 2) << restitution << " at " << x;
    }
  }
}

TEST(Overload, ArmOnItsLimitsDoesNotBlowUp) {
  for (const bool stabilized : {false, true}) {
    for (const float kg : {60.0F, 200.0F, 500.0F}) {
      Builder b;
      const ShapeId rod = b.Box(0.5F, 0.05F, 0.05F);
      BodyId last = kWorldBody;
      for (int i = 0; i < 4; ++i) {
        const double x = i;
        const BodyId next = b.Add({.properties = {.shape = rod, .mass = 2, .no_collide_group = 1},
                                   .position = {x + 0.5, 0, 0}});
        b.Add({.body_a = last,
               .body_b = next,
               .joint = HingeDef{{x, 0, 0}, i == 1 ? kY : kZ, Limit{-0.4F, 0.4F}},
               .stabilized = stabilized});
        last = next;
      }
      const BodyId load =
          b.Add({.properties = {.shape = b.Sphere(0.3F), .mass = kg, .no_collide_group = 1},
                 .position = {4.3, 0, 0}});
      b.Add({.body_a = last,
             .body_b = load,
             .joint = BallSocketDef{{4, 0, 0}},
             .stabilized = stabilized});
      EXPECT_LT(Endure(b, 600).gained, 1) << kg << " kg, stabilized " << stabilized;
    }
  }
}

TEST(Overload, ToleranceKeepsHoldingAHeavyBoxOnLightOnes) {
  Builder b({.allow_sleep = false});
  b.Floor();
  const ShapeId cube = b.Cube();
  BodyId top = 0;
  for (int i = 0; i < 4; ++i) {
    top = b.Add({.properties = {.shape = cube, .mass = i < 3 ? 1.0F : 1000.0F},
                 .position = {0, i + 0.5, 0}});
  }
  Regroup(b, {.tolerance = 1e-3F});
  b.Step(600);
  EXPECT_THAT(b[top].position, Near(Position{0, 3.5, 0}, 2e-3));
}

}  // namespace
}  // namespace taut::testing

// Rigs that branch, loop and move in three dimensions: held by the direct solver, held by a
// tolerance alone, held with no group at all, and not held by iterating.
#include "tests/solver/support/rigs.h"

#include "tests/solver/joints/rig.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

void ExpectHeld(BodyId (*add)(Builder&), int ticks,
                const std::function<void(Builder&, BodyId)>& check) {
  for (const GroupDef& def :
       {GroupDef{.solver = GroupSolver::kDirect}, GroupDef{.tolerance = 1e-3F}}) {
    SCOPED_TRACE(def.tolerance > 0 ? "by tolerance" : "direct");
    Builder b({.allow_sleep = false});
    const BodyId body = add(b);
    Regroup(b, def);
    const Worst worst = Endure(b, ticks);
    EXPECT_LT(worst.gap, 1e-3);
    EXPECT_LT(worst.angle, def.tolerance > 0 ? kDegree : 1e-3);
    EXPECT_EQ(worst.fallbacks, 0);
    check(b, body);
  }
  Builder untuned({.allow_sleep = false});
  const BodyId body = add(untuned);
  EXPECT_LT(Endure(untuned, ticks).gap, 0.01);
  check(untuned, body);

  Builder iterated({.tolerance = 0});
  add(iterated);
  EXPECT_GT(Endure(iterated, ticks).gap, 4e-3);
}

TEST(Rigs, PuppetLandsOnAMovingTruckAndRidesAlong) {
  ExpectHeld(AddTruckAndPuppet, 240, [](Builder& b, BodyId trunk) {
    EXPECT_GT(b[trunk].position.y, 1);
    EXPECT_NEAR(Length(b[trunk].linear_velocity), 12 * 0.4, 0.5);
    EXPECT_GT(std::fabs(b[trunk].position.z), 1);
  });
}

TEST(Rigs, GrappleLiftsAPlayerWithoutStretching) {
  ExpectHeld(AddGrapple, 300,
             [](Builder& b, BodyId player) { EXPECT_GT(b[player].position.y, 3); });
}

TEST(Rigs, LightTailsFollowAHeavyTorso) {
  ExpectHeld(AddBeast, 400,
             [](Builder& b, BodyId tip) { EXPECT_GT(Length(b[tip].linear_velocity), 5); });
}

TEST(Rigs, DiggerLiftsAndSlewsItsLoad) {
  ExpectHeld(AddDigger, 300, [](Builder& b, BodyId load) {
    EXPECT_GT(b[load].position.y, 2.5);
    EXPECT_LT(b[load].position.x, 0);
  });
}

TEST(Rigs, BridgeCatchesACrate) {
  ExpectHeld(AddBridge, 300, [](Builder& b, BodyId crate) { EXPECT_GT(b[crate].position.y, -1); });
}

TEST(Rigs, BlastThrowsAPuppetInOnePiece) {
  ExpectHeld(AddBlast, 300, [](Builder& b, BodyId trunk) {
    EXPECT_LT(b[trunk].position.z, -10);
    EXPECT_GT(b[trunk].position.y, 0.1);
  });
}

TEST(Rigs, HeapOfPuppetsSleepsOnEveryLevel) {
  const std::vector<std::pair<GroupDef, bool>> levels = {
      {{}, true},
      {{.multiplier = 16}, false},
      {{.projection = Projection::kPlain}, false},
      {{.projection = Projection::kShock}, true},
      {{.solver = GroupSolver::kDirect}, false},
      {{.tolerance = 1e-3F}, false}};
  for (size_t level = 0; level < levels.size(); ++level) {
    for (const int count : {3, 4, 5}) {
      Builder b;
      b.Floor();
      AddPuppets(b, count, 1, {0, 0.3, 0});
      Regroup(b, levels[level].first);
      ChangeEveryJoint(b, [&](ConstraintDef& def) { def.stabilized = levels[level].second; });
      // Joints have no friction, so a head that hangs free would nod for ever.
      for (const BodyId id : b.world.BodyIds()) {
        b.Update(id, [](BodyProperties& p) { p.linear_damping = p.angular_damping = 1; });
      }
      // When a heap settles is chaotic: mostly in 4 to 15 s, on any level.
      b.Step(1500);
      EXPECT_EQ(b.world.stats().awake_bodies, 0)
          << "level " << level << ", " << count << " puppets";
    }
  }
}

}  // namespace
}  // namespace taut::testing

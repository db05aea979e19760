// What a joint passes on as it breaks, and what a sweep does to a rig.
#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

// The speed that a 1,000 kg ram keeps, of 30 m/s, after it hits a panel.
float SpeedAfterPanel(int phase, float restitution, const std::optional<GroupDef>& group,
                      float threshold, bool stabilized) {
  Builder scene({.gravity = {}});
  const GroupId id = group ? Must(scene.world.CreateGroup(*group)) : 0;
  const BodyId ram = scene.Add(
      {.properties = {.shape = scene.Cube(), .mass = 1000, .restitution = restitution, .group = id},
       .position = {-3 - phase / 8.0, 0, 0},
       .linear_velocity = {30, 0, 0}});
  const BodyId panel =
      scene.Add({.properties = {.shape = scene.Box(0.05F, 1, 1), .mass = 100, .group = id}});
  const ConstraintId weld = scene.Add(ConstraintDef{.body_b = panel,
                                                    .joint = WeldDef{},
                                                    .group = id,
                                                    .break_force = threshold,
                                                    .stabilized = stabilized});
  scene.Step(15);
  EXPECT_TRUE(scene.Read(weld).broken);
  return scene[ram].linear_velocity.x + scene[panel].linear_velocity.x / 10;
}

TEST(Breaking, AJointPassesOnItsThresholdForOneTickAtMost) {
  const std::vector<std::optional<GroupDef>> groups = {std::nullopt, GroupDef{.multiplier = 16},
                                                       GroupDef{.solver = GroupSolver::kDirect},
                                                       GroupDef{.tolerance = 0.001F}};
  for (size_t group = 0; group < groups.size(); ++group) {
    for (const float threshold : {2e4F, 2e5F}) {
      for (int phase = 0; phase < 8; ++phase) {
        // The hit may begin as one tick ends, and break it in the next.
        const float spent = 1000 * (30 - SpeedAfterPanel(phase, phase < 4 ? 0 : 0.3F, groups[group],
                                                         threshold, phase % 2 == 1));
        EXPECT_GT(spent, 0.99F * threshold / 60) << group << " " << threshold << " " << phase;
        EXPECT_LT(spent, 2 * threshold / 60) << group << " " << threshold << " " << phase;
      }
    }
  }
}

TEST(Breaking, AHingeWithATorqueThresholdLetsGoLikewise) {
  for (const bool accurate : {false, true}) {
    Builder scene({.gravity = {}});
    const BodyId wheel =
        scene.Add({.properties = {.shape = scene.Sphere(1), .inertia = Symmetric3{10, 10, 10}}});
    const ConstraintId hinge = scene.Add(ConstraintDef{.body_b = wheel,
                                                       .joint = HingeDef{{}, {0, 1, 0}},
                                                       .break_torque = 600,
                                                       .accurate = accurate});
    Must(scene.world.SetVelocity(wheel, {}, {8, 0, 0}));
    scene.Step(2);
    EXPECT_TRUE(scene.Read(hinge).broken);
    EXPECT_THAT(scene[wheel].angular_velocity, Near(Vec3{8 - 600.0F / 60 / 10, 0, 0}, 0.01F));
  }
}

TEST(Sweeps, TearNoJoint) {
  for (int phase = 0; phase < 8; ++phase) {
    Builder scene({.gravity = {}});
    // It is thrown within a tick, so no contact foresees the plate.
    const BodyId hull = scene.Add(
        {.properties = {.shape = scene.Box(1, 0.1F, 0.3F), .mass = 100, .continuous = true}});
    const BodyId pod =
        scene.Add({.properties = {.shape = scene.Sphere(0.2F), .mass = 20}, .position = {0, 1, 0}});
    const ConstraintId joint = scene.Join(hull, pod, BallSocketDef{{0, 1, 0}});
    scene.Add({.properties = {.shape = scene.Box(0.02F, 0.3F, 1), .mass = 200},
               .position = {1.1 + 0.02 * phase, 0, 0}});
    Must(scene.world.ApplyForce(hull, {.linear = {4e5F, 0, 0}, .point = Position{0, 1.0 / 6, 0}}));
    scene.Step();
    EXPECT_LT(scene[hull].position.x, 0.35) << phase;  // of 0.58 m
    EXPECT_LT(scene.Read(joint).linear_error, 0.002F) << phase;
  }
}

}  // namespace
}  // namespace taut::testing

// Springs and softened rows.
#include <cmath>
#include <vector>

#include "tests/solver/joints/rig.h"

namespace taut::testing {
namespace {

constexpr WorldSettings kAwake = {.allow_sleep = false};

double Sag(const Feel& feel, const WorldSettings& settings = kAwake, int multiplier = 1) {
  Rig rig(BallSocketDef{}, settings, multiplier);
  rig.Change(rig.joint, [&](ConstraintDef& def) { def.linear_feel = feel; });
  rig.Run(8);
  return -rig.body().position.y;
}

TEST(Feel, SpringsSagByHookesLawAtAnyRate) {
  AtAnyRate(kAwake, [](const WorldSettings& settings, int multiplier) {
    EXPECT_NEAR(Sag(Oscillator{2, 1}, settings, multiplier), kGravity / (16 * kPi * kPi), 1e-4);
    EXPECT_NEAR(Sag(Elasticity{600, 100}, settings, multiplier), 6 * kGravity / 600, 1e-4);
  });
}

TEST(Feel, FactorsAndComplianceSagAsDocumentedWhateverTheMultiplier) {
  const double h = 1.0 / 240;
  for (const int multiplier : {1, 8}) {
    const double by_factors = (1 - 0.5 * 0.925) / (0.01 * 0.25) * kGravity * h * h;
    EXPECT_NEAR(Sag(Factors{0.01F, 0.5F}, kAwake, multiplier), by_factors, 0.01 * by_factors);
    const double by_compliance = 0.01 * 6 * kGravity * h / 0.1;
    EXPECT_NEAR(Sag(Compliance{0.01F, 0.1F}, kAwake, multiplier), by_compliance,
                0.01 * by_compliance);
  }
  EXPECT_NEAR(Sag(Factors{100, 100}), 0, 1e-6);
}

// The times and heights at which `value` peaks.
std::vector<std::pair<double, double>> Peaks(Rig& rig, const std::function<float()>& value) {
  std::vector<std::pair<double, double>> peaks;
  double older = value();
  double old = older;
  for (int tick = 0; tick < 360; ++tick) {
    rig.Step();
    const double now = value();
    if (old > older && old >= now) {
      const double shift = (now - older) / (2 * (2 * old - older - now));
      peaks.emplace_back((tick + shift) / 60, old);
    }
    older = std::exchange(old, now);
  }
  return peaks;
}

void ExpectSwing(Rig& rig, const std::function<float()>& value) {
  const auto peaks = Peaks(rig, value);
  ASSERT_GE(peaks.size(), 5);
  // The implicit step adds h w / 2 to the damping ratio of 0.05.
  const double ratio = 0.05 + kPi / 240;
  EXPECT_NEAR((peaks[4].first - peaks[0].first) / 4, 1, 0.01);
  EXPECT_NEAR(std::log(peaks[0].second / peaks[4].second) / 4, 2 * kPi * ratio, 0.01);
}

TEST(Feel, EveryKindOfSoftRowSwingsAtItsFrequency) {
  const Oscillator feel = {1, 0.05F};
  for (const int multiplier : {1, 4}) {
    for (const JointDef& def : std::vector<JointDef>{
             SpringDef{{0, -2, 0}, Position{}, {}, feel},
             SpringDef{{0, -2, 0}, Position{}, {}, Elasticity{24 * kPi * kPi, 1.2F * kPi}},
             WheelDef{{}, kX, kY, feel}, PointOnPlaneDef{{}, kY, {}, {0, 0, feel}},
             LinearAxisServoDef{{}, kY, {}, {0, 100, Elasticity{24 * kPi * kPi, 1.2F * kPi}}},
             LinearServoDef{.max_force = 100, .feel = feel}}) {
      SCOPED_TRACE(def.index());
      Rig rig(def, kNoGravity, multiplier);
      rig.Throw(kY, {});
      ExpectSwing(rig, [&] { return rig.body().position.y; });
    }
    Rig weld(WeldDef{}, kNoGravity, multiplier);
    weld.Change(weld.joint, [&](ConstraintDef& def) { def.angular_feel = feel; });
    weld.Throw({}, kX);
    ExpectSwing(weld, [&] { return weld.state().angle; });
  }
}

TEST(Feel, SoftLimitIsFreeInsideAndASpringOutside) {
  Rig rig(HingeDef{{}, kZ, Limit{-1, 1, Oscillator{1, 0}}});
  rig.Throw({}, 2 * kZ);
  rig.Step(29);
  EXPECT_NEAR(rig.body().angular_velocity.z, 2, 1e-5);
  float farthest = 0;
  for (int tick = 0; tick < 40; ++tick) {
    rig.Step();
    farthest = Max(farthest, rig.state().angle);
  }
  EXPECT_NEAR(farthest, 1 + 2 / (2 * kPi), 0.01);
  EXPECT_NEAR(rig.body().angular_velocity.z, -2, 0.1);
}

TEST(Feel, LooseAtomLeavesTheOthersRigid) {
  Rig rig(WeldDef{{-0.5, 0, 0}}, kAwake);
  rig.Change(rig.joint, [](ConstraintDef& def) { def.angular_feel = Elasticity{300, 50}; });
  rig.Run(5);
  EXPECT_NEAR(rig.state().angular_error, 6 * kGravity * 0.5 / 300, 1e-3);
  EXPECT_LT(rig.state().linear_error, 3e-4);
}

}  // namespace
}  // namespace taut::testing

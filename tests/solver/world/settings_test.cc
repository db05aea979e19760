// Iterations, presets and timestep adaptation.
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "taut/presets.h"
#include "tests/solver/joints/rig.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

// The most that the mean gap reaches as a chain swings down with a heavy last link.
float ChainGap(WorldSettings settings) {
  settings.tolerance = 0;
  Builder b(settings);
  const BodyId last = AddChain(b, 10, {0, 10, 0});
  b.Update(last, [&](BodyProperties& p) { p.mass = 20 * Must(b.world.GetBody(last)).mass.mass; });
  float worst = 0;
  for (int tick = 0; tick < 5 * settings.tick_rate; ++tick) {
    b.Step();
    worst = Max(worst, b.MeanGap());
  }
  return worst;
}

// Of the top of a tower of ten cubes, once it has settled.
float TowerSag(WorldSettings settings) {
  settings.allow_sleep = false;
  Builder b(settings);
  b.Floor();
  BodyId top = 0;
  for (int level = 0; level < 10; ++level) top = b.Dynamic(b.Cube(), {0, level + 0.5, 0});
  b.Step(600);
  EXPECT_LT(Length(b[top].linear_velocity), 2e-3);
  return Length(b[top].position - Position{0, 9.5, 0});
}

TEST(Iterations, CloseJointsAndStiffenContacts) {
  EXPECT_LT(ChainGap({.iterations = 4, .damping = 0.98F}), ChainGap({}) / 2);
  EXPECT_LT(ChainGap({.iterations = 4, .tau = 0.05F, .damping = 1}),
            ChainGap({.tau = 0.05F, .damping = 1}) / 2);
  EXPECT_NEAR(TowerSag({.iterations = 4}) / TowerSag({}), 0.25, 0.02);
}

TEST(Presets, EachIsStifferThanTheLast) {
  float gap = kInfinity;
  float sag = kInfinity;
  for (const Preset preset : {Preset::kFast, Preset::kBalanced, Preset::kFirm, Preset::kRigid}) {
    SCOPED_TRACE(static_cast<int>(preset));
    const float last_gap = std::exchange(gap, ChainGap(WithPreset(preset)));
    const float last_sag = std::exchange(sag, TowerSag(WithPreset(preset)));
    EXPECT_LT(gap, last_gap / 2);
    EXPECT_LT(sag, last_sag / 2);
  }
}

TEST(Presets, BalancedIsTheDefaultAndKeepsOtherSettings) {
  const WorldSettings changed = {
      .tick_rate = 30, .substeps = 9, .iterations = 3, .tau = 0.1F, .damping = 0.5F};
  EXPECT_EQ(Builder(WithPreset(Preset::kBalanced, changed)).world.hash(),
            Builder({.tick_rate = 30}).world.hash());
}

TEST(Adaptation, KeepsTheLengthOfASubstepWithinTheBounds) {
  const auto substeps = [](double rate, int least, int most) {
    return SubstepsPerTick(
        {.tick_rate = rate, .expected_tick_rate = 60, .min_substeps = least, .max_substeps = most});
  };
  EXPECT_EQ(substeps(30, 1, 64), 8);
  EXPECT_EQ(substeps(50, 1, 64), 5);
  EXPECT_EQ(substeps(144, 1, 64), 2);
  EXPECT_EQ(substeps(1000, 1, 64), 1);
  EXPECT_EQ(substeps(30, 1, 6), 6);
  EXPECT_EQ(substeps(120, 3, 64), 3);
  EXPECT_EQ(SubstepsPerTick({.tick_rate = 30, .max_substeps = 2}), 4);
}

TEST(Adaptation, ChangesNothingAtTheExpectedRate) {
  const auto run = [](double expected_rate) {
    Builder b({.expected_tick_rate = expected_rate});
    AddChain(b, 4, {});
    const std::vector<ConstraintId> joints = b.world.ConstraintIds();
    b.Change(joints[1], [](ConstraintDef& def) { def.linear_feel = Factors{0.1F, 0.7F}; });
    b.Change(joints[2], [](ConstraintDef& def) { def.linear_feel = Compliance{1e-3F, 0.3F}; });
    b.Step(60);
    return b.world.BodyStates();
  };
  EXPECT_EQ(run(60), run(0));
}

struct Spring {
  double period, sag;
};

// Lets a cube drop on its joint. It passes its resting height every half period.
Spring Measure(const Feel& feel, WorldSettings settings) {
  settings.allow_sleep = false;
  Rig rig(BallSocketDef{}, settings);
  rig.Change(rig.joint, [&](ConstraintDef& def) { def.linear_feel = feel; });
  std::vector<double> depths;
  while (depths.size() < 15 * settings.tick_rate) {
    depths.push_back(-rig.body().position.y);
    rig.Step();
  }
  const double sag = depths.back();
  std::vector<double> passes;
  for (size_t i = 0; i + 1 < depths.size() && passes.size() < 3; ++i) {
    if ((depths[i] < sag) == (depths[i + 1] < sag)) continue;
    passes.push_back(i + (sag - depths[i]) / (depths[i + 1] - depths[i]));
  }
  return {passes.size() == 3 ? (passes[2] - passes[0]) / settings.tick_rate : 0, sag};
}

// Each way to ask for 2 Hz and a damping ratio of 0.1, for 6 kg at the default settings.
TEST(Adaptation, ASoftJointKeepsItsPeriodAndItsSag) {
  constexpr float kH = 1.0F / 240;
  constexpr float kW = 4 * kPi;
  constexpr float kD = kH * kW * (kH * kW + 0.2F);
  constexpr float kTau = kH * kW * kH * kW / (1 + kD);
  constexpr float kStiffness = 6 * kW * kW;
  constexpr float kViscosity = 6 * 0.2F * kW;
  constexpr float kSoftness = 1 / (kViscosity + kH * kStiffness);
  const std::vector<Feel> feels = {Factors{kTau / 0.25F, kD / (1 + kD) / 0.925F},
                                   Compliance{kSoftness, kH * kStiffness * kSoftness},
                                   Oscillator{2, 0.1F}, Elasticity{kStiffness, kViscosity}};
  for (const Feel& feel : feels) {
    for (const double rate : {30, 50, 60, 120}) {
      for (const auto& [least, most] : {std::pair{1, 64}, {4, 4}, {2, 2}, {16, 16}}) {
        SCOPED_TRACE(::testing::Message() << feel.index() << " at " << rate << " Hz x " << least);
        const Spring spring = Measure(feel, {.tick_rate = rate,
                                             .expected_tick_rate = 60,
                                             .min_substeps = least,
                                             .max_substeps = most});
        EXPECT_NEAR(spring.period / (0.5 / std::sqrt(0.99)), 1, 0.04);
        EXPECT_NEAR(spring.sag / (kGravity / (kW * kW)), 1, 0.005);
      }
    }
  }
  for (const Feel& feel : {feels[0], feels[1]}) {
    EXPECT_GT(Measure(feel, {.tick_rate = 30}).sag, 1.9 * Measure(feel, {}).sag);
  }
}

TEST(Adaptation, CarriesTheWorldsOwnSoftness) {
  const double sag = (1 - 0.8) / 0.01 * kGravity / (240 * 240);
  for (const double rate : {30, 60, 120}) {
    const WorldSettings settings = {.tick_rate = rate,
                                    .tau = 0.01F,
                                    .damping = 0.8F,
                                    .expected_tick_rate = 60,
                                    .min_substeps = 4,
                                    .max_substeps = 4};
    EXPECT_NEAR(Measure({}, settings).sag, sag, 0.01 * sag) << rate;
  }
}

TEST(Adaptation, NeverMakesARigidJointTooStiffForItsSubstep) {
  const auto fastest = [](const WorldSettings& settings) {
    Builder b(settings);
    BodyId last = kWorldBody;
    for (int link = 0; link < 30; ++link) {
      const BodyId next = b.Dynamic(b.Sphere(0.1F), {0, -0.5 - link, 0});
      b.Join(std::exchange(last, next), next, BallSocketDef{{0, -1.0 * link, 0}});
    }
    b.Step(600);
    float speed = 0;
    for (int tick = 0; tick < 60; ++tick) {
      b.Step();
      speed = Max(speed, Length(b[last].linear_velocity));
    }
    return speed;
  };
  EXPECT_LT(
      fastest({.tick_rate = 30, .allow_sleep = false, .expected_tick_rate = 60, .max_substeps = 4}),
      0.01);
  // The same spring with no bound on its stiffness.
  EXPECT_GT(fastest({.tick_rate = 30, .tau = 0.412F, .damping = 0.969F, .allow_sleep = false}),
            0.1);
}

TEST(Adaptation, IsHashedAndSaved) {
  Builder b({.tick_rate = 30, .expected_tick_rate = 60, .max_substeps = 6});
  AddChain(b, 3, {});
  const auto saved = b.world.Save();
  Builder other;
  other.world.Restore(*saved);
  b.Step(10);
  other.Step(10);
  EXPECT_EQ(other.world.hash(), b.world.hash());

  std::set<uint64_t> hashes;
  for (const WorldSettings& settings : {WorldSettings{},
                                        {.iterations = 2},
                                        {.expected_tick_rate = 60},
                                        {.min_substeps = 2},
                                        {.max_substeps = 2}}) {
    EXPECT_TRUE(hashes.insert(Builder(settings).world.hash()).second);
  }
}

}  // namespace
}  // namespace taut::testing

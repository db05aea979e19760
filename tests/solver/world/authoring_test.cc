// Mass and inertia optimisation.
#include <algorithm>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

using absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

// Bodies with no shape and the ids 1, 2 and so on, each with its mass as all three moments.
struct Bones : Builder {
  Bones(const std::vector<float>& masses, const std::vector<std::pair<BodyId, BodyId>>& joints) {
    BodyId id = 0;
    for (const float m : masses) {
      Add({.id = ++id, .properties = {.mass = m, .inertia = Symmetric3{m, m, m}}});
    }
    for (const auto& [a, b] : joints) Join(a, b, BallSocketDef{});
  }

  std::vector<float> Each(float (*read)(const MassProperties&)) const {
    std::vector<float> values;
    for (const BodyId id : world.BodyIds()) values.push_back(read(Must(world.GetBody(id)).mass));
    return values;
  }
  std::vector<float> Masses() const {
    return Each([](const MassProperties& p) { return p.mass; });
  }
  std::vector<float> Moments() const {
    return Each([](const MassProperties& p) { return p.inertia.xx; });
  }
};

auto Are(const std::vector<float>& values) { return Pointwise(FloatNear(1e-3F), values); }

TEST(OptimizeMass, BoundsEachRatioAndKeepsTheTotal) {
  Bones b({1, 160, 1, 1, 8}, {{1, 2}, {3, 2}, {3, 4}, {4, 5}});
  Must(b.world.OptimizeMass({{4}}));
  const float scale = 171.0F / (40 + 160 + 40 + 10 + 8);
  EXPECT_THAT(b.Masses(), Are({40 * scale, 160 * scale, 40 * scale, 10 * scale, 8 * scale}));
  EXPECT_THAT(b.Moments(), Are(b.Masses()));

  const uint64_t hash = b.world.hash();
  EXPECT_EQ(b.world.RecomputeHash(), hash);
  Must(b.world.OptimizeMass({{1}}));
  EXPECT_EQ(b.world.hash(), hash);
}

TEST(OptimizeMass, BoundsTheJointThatClosesALoop) {
  Bones b({1, 1, 64}, {{1, 2}, {1, 3}, {2, 3}});
  Must(b.world.OptimizeMass({{1}}));
  EXPECT_THAT(b.Masses(), Are({11, 11, 44}));
}

TEST(OptimizeInertia, RaisesLightChildrenAndLightParents) {
  Bones tail({128, 1, 1, 1, 200}, {{1, 2}, {3, 2}, {3, 4}, {1, 5}});
  Must(tail.world.OptimizeInertia({{1}}));
  EXPECT_THAT(tail.Moments(), Are({128, 16, 4, 1, 200}));
  EXPECT_THAT(tail.Masses(), Are({128, 1, 1, 1, 200}));

  Bones fork({1, 1, 40, 24}, {{1, 2}, {2, 3}, {2, 4}});
  Must(fork.world.OptimizeInertia({{1}}));
  EXPECT_THAT(fork.Moments(), Are({4, 16, 40, 24}));
}

TEST(OptimizeInertia, APassAtMostDoublesAMoment) {
  Bones b({40, 1}, {{1, 2}});
  for (const float moment : {2, 4, 8, 10, 10}) {
    Must(b.world.OptimizeInertia({.skeleton = {1}, .passes = 1}));
    EXPECT_THAT(b.Moments(), Are({40, moment}));
  }
}

TEST(OptimizeInertia, GivesTheBodyThatClosesALoopToTheLowerId) {
  Bones b({4, 1, 1, 16}, {{3, 4}, {1, 3}, {4, 2}, {2, 1}});
  Must(b.world.OptimizeInertia({{1}}));
  EXPECT_THAT(b.Moments(), Are({4, 4, 1, 16}));
}

TEST(OptimizeInertia, ThickensARodAboutItsOwnAxis) {
  // Its moments are 0.2 about (1, 1, 0), and 8 across.
  Builder b;
  const BodyId rod = b.Add({.properties = {.mass = 1, .inertia = {{4.1F, 4.1F, 8, -3.9F}}}});
  Must(b.world.OptimizeInertia({{rod}}));
  const Symmetric3 inertia = Must(b.world.GetBody(rod)).mass.inertia;
  EXPECT_THAT((inertia * Vec3{1, 1, 0}), Near(Vec3{2, 2, 0}, 1e-4));
  EXPECT_THAT((inertia * Vec3{1, -1, 1}), Near(Vec3{8, -8, 8}, 1e-4));
}

TEST(OptimizeInertia, ConvergesWithinItsBoundsOnAnyTree) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector<float> masses;
    std::vector<std::pair<BodyId, BodyId>> joints;
    float total = 0;
    for (BodyId id = 1; id <= 30; ++id) {
      total += masses.emplace_back(random.OneIn(4) ? 1000 : random.Between(0.01F, 1));
      if (id > 1) joints.emplace_back(id - 1 - random.Below(std::min(id - 1, 1 + seed)), id);
    }
    Bones b(masses, joints);
    const InertiaOptimization options = {{1}, random.OneIn(2) ? 2.0F : 5.0F, 64};
    Must(b.world.OptimizeInertia(options));
    const uint64_t hash = b.world.hash();
    Must(b.world.OptimizeInertia(options));
    EXPECT_EQ(b.world.hash(), hash);

    const std::vector<float> moments = b.Moments();
    std::vector<float> sums(moments.size());
    for (const auto& [parent, child] : joints) sums[parent - 1] += moments[child - 1];
    for (size_t i = 0; i < moments.size(); ++i) {
      EXPECT_LE(moments[i], total);
      if (sums[i] == 0) continue;
      EXPECT_LT(Max(moments[i] / sums[i], sums[i] / moments[i]), 1.001F * options.max_ratio);
    }
  }
}

TEST(Skeleton, EndsAtWhatIsNotDynamicAndAtDisabledJoints) {
  Bones b({9, 1, 1, 1, 1, 1}, {{1, 6}, {1, 2}, {0, 1}, {0, 3}, {2, 4}, {4, 5}});
  b.Change(b.world.ConstraintIds()[0], [](ConstraintDef& def) { def.enabled = false; });
  b.Update(4, [](BodyProperties& p) { p.motion = Motion::kKinematic; });
  Must(b.world.OptimizeMass({{1}, 1}));
  EXPECT_THAT(b.Masses(), ElementsAre(5, 5, 1, 0, 1, 1));
  EXPECT_THAT(b.world.OptimizeMass({{4}}),
              Refuses(StatusCode::kFailedPrecondition, "skeleton.root"));
}

TEST(Skeleton, FollowsOnlyItsGroup) {
  Bones b({9, 1, 1000}, {{1, 3}});
  const GroupId group = Must(b.world.CreateGroup({}));
  b.Join(1, 2, WeldDef{}, group);
  Must(b.world.OptimizeMass({{1, group}, 1}));
  EXPECT_THAT(b.Masses(), ElementsAre(5, 5, 1000));
}

TEST(Skeleton, ARefusalNamesTheFieldAndChangesNothing) {
  Bones b({1e6F, 1, 1}, {{1, 2}, {2, 3}});
  b.Update(3, [](BodyProperties& p) { p.inertia = Symmetric3{1e21F, 1e21F, 1e21F}; });
  const uint64_t hash = b.world.hash();
  World& w = b.world;
  EXPECT_THAT(w.OptimizeMass({{1}}), Refuses(StatusCode::kFailedPrecondition, "skeleton"));
  EXPECT_THAT(w.OptimizeMass({}), Refuses(StatusCode::kNotFound, "skeleton.root"));
  EXPECT_THAT(w.OptimizeInertia({{1, 7}}), Refuses(StatusCode::kNotFound, "skeleton.group"));
  EXPECT_THAT(w.OptimizeMass({{1}, 0.9F}), Refuses(StatusCode::kInvalidArgument, "max_ratio"));
  EXPECT_THAT(w.OptimizeInertia({{1}, 1.9F}), Refuses(StatusCode::kInvalidArgument, "max_ratio"));
  EXPECT_THAT(w.OptimizeInertia({{1}, 4, 0}), Refuses(StatusCode::kInvalidArgument, "passes"));
  EXPECT_THAT(w.OptimizeInertia({{1}, 4, 65}), Refuses(StatusCode::kInvalidArgument, "passes"));
  EXPECT_EQ(w.hash(), hash);
}

// The widest gap as a 200 kg torso swings and spins from a thin arm, and whips a thin tail about.
float WidestGapOfRun(bool masses, bool inertias, float spin) {
  Builder b({.allow_sleep = false, .tolerance = 0});
  const BodyId torso = b.Add({.properties = {.shape = b.Cube(0.3F), .mass = 200},
                              .linear_velocity = {3, 0, 1},
                              .angular_velocity = {0, spin, 0}});
  const ShapeId bone = b.Capsule(0.03F, 0.12F);
  for (const auto& [up, links] : {std::pair{1.0, 2}, {-1.0, 6}}) {
    BodyId last = torso;
    for (int i = 1; i <= links; ++i) {
      const BodyId next = b.Add(
          {.properties = {.shape = bone, .mass = 0.5F}, .position = {0, up * (0.3 * i + 0.15), 0}});
      b.Join(std::exchange(last, next), next, BallSocketDef{{0, up * 0.3 * i, 0}});
    }
    if (up > 0) b.Join(kWorldBody, last, BallSocketDef{{0, 0.9, 0}});
  }
  if (masses) Must(b.world.OptimizeMass({{torso}}));
  if (inertias) Must(b.world.OptimizeInertia({{torso}}));
  float widest = 0;
  for (int tick = 0; tick < 300; ++tick) {
    b.Step();
    for (const ConstraintId id : b.world.ConstraintIds()) widest = Max(widest, b.Read(id).distance);
  }
  return widest;
}

// One run is chaotic, so this is the mean of several.
float WidestGap(bool masses, bool inertias) {
  constexpr int kRuns = 16;
  float sum = 0;
  for (int run = 0; run < kRuns; ++run)
    sum += WidestGapOfRun(masses, inertias, 4 + 0.01F * static_cast<float>(run));
  return sum / kRuns;
}

TEST(Skeleton, EachOptimisationClosesTheGapsOfAHeavyTorsoOnLightLimbs) {
  const float plain = WidestGap(false, false);
  EXPECT_LT(WidestGap(true, false), plain / 10);
  EXPECT_LT(WidestGap(false, true), plain / 2);
  EXPECT_LT(WidestGap(true, true), WidestGap(true, false));
}

}  // namespace
}  // namespace taut::testing

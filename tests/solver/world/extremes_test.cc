// Values from all over the accepted ranges, mixed at random. Some mixes overflow.
#include <cmath>

#include "gtest/gtest.h"
#include "taut/embed/record.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

class Extremes : public Random {
 public:
  using Random::Random;

  float PowerOfTen(float low, float high) { return std::pow(10.0F, Between(low, high)); }

  ShapeDef AnyShape() {
    if (OneIn(2)) return BoxDef{{PowerOfTen(-4, 4), PowerOfTen(-4, 4), PowerOfTen(-4, 4)}};
    if (OneIn(2)) return SphereDef{PowerOfTen(-4, 4)};
    return CapsuleDef{PowerOfTen(-4, 4), PowerOfTen(-4, 4)};
  }

  JointDef AnyJoint(const Position& anchor) {
    if (OneIn(2)) return WeldDef{anchor};
    return RagdollDef{anchor, {0, 1, 0}, 1, Limit{}};
  }
};

Builder Ordeal(uint32_t seed, SimdLevel simd) {
  Extremes random(seed);
  Builder b({.tick_rate = random.PowerOfTen(0, 3),
             .gravity = random.Within(random.PowerOfTen(-1, 3.7F)),
             .substeps = static_cast<int>(1 + random.Below(16)),
             .tau = random.OneIn(2) ? 1 : 0.25F,
             .damping = 1,
             .max_push_speed = random.OneIn(2) ? kInfinity : 3,
             .max_distance = 1e7,
             // Such rigs take the whole of their budgets, which is slow.
             .tolerance = seed % 100 == 0 ? 0.01F : 0},
            simd);
  BodyId last = b.Floor();
  const float spread = random.PowerOfTen(-3, 4);
  for (int i = 0; i < 6; ++i) {
    const BodyId body = b.Add({.properties = {.shape = b.Add(random.AnyShape()),
                                              .mass = random.PowerOfTen(-6, 12),
                                              .friction = random.PowerOfTen(-2, 2),
                                              .restitution = random.Between(0, 1)},
                               .position = Position{} + random.Within(spread),
                               .rotation = random.Rotation(),
                               .linear_velocity = random.Within(random.PowerOfTen(-2, 3.7F)),
                               .angular_velocity = random.Within(random.PowerOfTen(-2, 3))});
    if (random.OneIn(2)) b.Join(last, body, random.AnyJoint(Position{} + random.Within(spread)));
    last = body;
  }
  return b;
}

bool IsFinite(const BodyState& body) {
  return std::isfinite(Length(body.position - Position{}) + Length(VectorPart(body.rotation)) +
                       body.rotation.w + Length(body.linear_velocity) +
                       Length(body.angular_velocity));
}

TEST(Extremes, BodyThatOverflowsIsSetAsideAndTheWorldGoesOn) {
  int overflows = 0;
  for (uint32_t seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(seed);
    Builder b = Ordeal(seed, SupportedSimdLevels().back());
    Builder twin = Ordeal(seed, SimdLevel::kScalar);
    for (int tick = 0; tick < 20; ++tick) {
      const std::vector<BodyState> before = b.world.BodyStates();
      b.events.clear();
      b.Step();
      twin.Step();
      for (const Event& event : b.events) {
        if (event.kind != EventKind::kBodyNotFinite) continue;
        ++overflows;
        ASSERT_EQ(b[event.id].activity, Activity::kSetAside);
        ASSERT_EQ(b[event.id].position, before[event.id - kFirstAssignedId].position);
      }
    }
    ASSERT_THAT(b.world.BodyStates(), ::testing::Each(::testing::Truly(IsFinite)));
    ASSERT_EQ(b.world.hash(), b.world.RecomputeHash());
    ASSERT_EQ(b.world.hash(), twin.world.hash());
  }
  EXPECT_GT(overflows, 0);
}

// The checks on a hostile save must never refuse a real one.
TEST(Extremes, EveryStateCanBeRebuilt) {
  const uint32_t first =
      GTEST_FLAG_GET(shuffle) ? 1000 * ::testing::UnitTest::GetInstance()->random_seed() : 0;
  for (uint32_t seed = first; seed < first + 300; ++seed) {
    Builder b = Ordeal(seed, SupportedSimdLevels().back());
    for (int tick = 0; tick < 10; ++tick) {
      absl::StatusOr<World> rebuilt = Rebuild(RecordOf(b.world), CachesOf(b.world));
      ASSERT_TRUE(rebuilt.ok()) << "seed " << seed << ": " << rebuilt.status();
      b.Step();
      rebuilt->Step();
      ASSERT_EQ(rebuilt->hash(), b.world.hash()) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace taut::testing

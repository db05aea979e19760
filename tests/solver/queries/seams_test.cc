// Casts that start on one body, and slide on to others that are flush with it.
#include <array>
#include <vector>

#include "gtest/gtest.h"
#include "tests/solver/support/builder.h"

namespace taut::testing {
namespace {

// Their tops are at y = 0, from x = -1 to 11, and a wall stands on the last at x = 10.
class CastOverTiles : public ::testing::TestWithParam<ShapeDef> {
 protected:
  void Lay(const Quat& tilt) {
    tilt_ = tilt;
    const std::array kinds = {b_.Cube(1), b_.Add(Terrain(2, 1, [](float, float) { return 1.0F; }))};
    for (int i = 0; i < 6; ++i) Put(kinds[i / 2 % 2], {2.0F * i, -1, 0});
    wall_ = Put(kinds[0], {11, 1, 0});
  }
  BodyId Put(ShapeId shape, const Vec3& at) {
    return b_.Static(shape, Position{} + Rotate(tilt_, at), tilt_);
  }
  // The shape reaches 0.25 m from its centre, along X and Y.
  std::vector<Hit> Cast(const Vec3& from, const Vec3& direction) {
    const Query query = {
        .kind = CastQuery{Must(Shape::Create(GetParam())), Position{} + Rotate(tilt_, from), tilt_,
                          Rotate(tilt_, direction), 20},
        .max_hits = 16};
    Answers answers;
    b_.world.Ask({&query, 1}, answers);
    return answers.hits;
  }

  Builder b_;
  Quat tilt_;
  BodyId wall_ = 0;
};

INSTANTIATE_TEST_SUITE_P(Shapes, CastOverTiles,
                         ::testing::Values(BoxDef{{0.25F, 0.25F, 0.25F}}, SphereDef{0.25F},
                                           CylinderDef{0.25F, 0.25F}));

TEST_P(CastOverTiles, PassesEverySeamAndStopsAtTheWall) {
  for (const Vec3& tilt : {Vec3{}, Vec3{0.2F, 0.5F, -0.3F}}) {
    b_.world.Clear();
    Lay(FromRotationVector(tilt));
    for (const float x : {0.0F, 0.75F, 1.0F, 4.5F}) {
      const std::vector<Hit> hits = Cast({x, 0.25F, 0}, {1, 0, 0});
      ASSERT_EQ(hits.size(), 1) << x;
      EXPECT_EQ(hits[0].body, wall_);
      EXPECT_NEAR(hits[0].distance, 9.75F - x, 1e-5);
    }
  }
}

TEST_P(CastOverTiles, StillHitsALipAndWhatItStartsInOrPressesOn) {
  Lay({});
  const BodyId lip = Put(b_.Cube(1), {6, -0.999F, 0});
  EXPECT_EQ(Cast({0, 0.25F, 0}, {1, 0, 0}).at(0).body, lip);
  EXPECT_EQ(Cast({0, 0.25F, 0}, {1, -0.01F, 0}).at(0).distance, 0);
  EXPECT_EQ(Cast({0, 0.24997F, 0}, {1, 0, 0}).at(0).distance, 0);
  EXPECT_EQ(Cast({9.75F, 0.25F, 0}, {1, 0, 0}).at(0).distance, 0);
}

}  // namespace
}  // namespace taut::testing

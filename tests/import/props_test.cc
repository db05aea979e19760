// Hulls, decomposition, and the hints in names.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/import/fixture.h"
#include "tests/import/playback.h"

namespace taut::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using PropsTest = ImportTest;
using Profile = std::vector<std::pair<double, double>>;  // radius and height, from the bottom out

constexpr int kSides = 48;

std::string Lathe(const std::string& name, const Profile& profile) {
  std::string text = "o " + name + "\n";
  for (const auto& [radius, y] : profile) {
    for (int i = 0; i < kSides; ++i) {
      const double angle = 2 * std::numbers::pi * i / kSides;
      absl::StrAppendFormat(&text, "v %f %f %f\n", radius * std::cos(angle), y,
                            radius * std::sin(angle));
    }
    for (int i = 0; i < kSides && std::pair(radius, y) != profile[0]; ++i) {
      const int a = i - kSides, b = (i + 1) % kSides - kSides;
      absl::StrAppendFormat(&text, "f %d %d %d %d\n", a - kSides, a, b, b - kSides);
    }
  }
  return text;
}

std::string Block(const std::string& name, const Xyz& low, const Xyz& high) {
  std::string text = "o " + name + "\n";
  for (int i = 0; i < 8; ++i) {
    absl::StrAppendFormat(&text, "v %f %f %f\n", ((i & 1) != 0 ? high : low)[0],
                          ((i & 2) != 0 ? high : low)[1], ((i & 4) != 0 ? high : low)[2]);
  }
  return text +
         "f -8 -6 -5 -7\nf -4 -3 -1 -2\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -4 -2 -6\nf -7 -5 -1 "
         "-3\n";
}

void AddBody(v1::Scene& scene, const std::string& name, double y, v1::Motion motion,
             const v1::Shape& shape) {
  const uint32_t id = 100 + scene.bodies_size();
  (*scene.add_shapes() = shape).set_id(id);
  v1::Body& body = *scene.add_bodies();
  body.set_id(id);
  body.set_shape(id);
  body.set_name(name);
  body.set_motion(motion);
  body.mutable_position()->set_y(y);
}

TEST_F(PropsTest, ABallStaysInAMug) {
  const std::string mug =
      Lathe("mug", {{0, 0}, {0.04, 0}, {0.04, 0.1}, {0.035, 0.1}, {0.035, 0.008}, {0, 0.008}});
  Level level = Import("a.obj", mug, {.dynamic = true});
  EXPECT_EQ(Import("a.obj", mug, {.dynamic = true}).scene.SerializeAsString(),
            level.scene.SerializeAsString());
  ASSERT_EQ(level.report.hull_fits.size(), 1);
  EXPECT_LE(level.report.hull_fits[0].hulls, 32);
  EXPECT_LT(level.report.hull_fits[0].error, 0.002);
  v1::Shape floor, ball;
  floor.mutable_plane();
  ball.mutable_sphere()->set_radius(0.03);
  AddBody(level.scene, "floor", 0, v1::MOTION_STATIC, floor);
  AddBody(level.scene, "ball", 0.15, v1::MOTION_DYNAMIC, ball);
  const Playback played(level.scene, 90);
  EXPECT_NEAR(played.Position("ball").y(), 0.038, 0.003);
  const double volume = std::numbers::pi * (0.04 * 0.04 * 0.1 - 0.035 * 0.035 * 0.092);
  const double share = played.Body("mug").mass_properties().mass() / (1000 * volume);
  EXPECT_NEAR(share, 1, 0.1);
  RecordProperty("volume", absl::StrCat(share));
}

TEST_F(PropsTest, AChairOfSeveralObjectsMergesIntoOneCompound) {
  std::string text =
      Block("seat", {0, 0.4, 0}, {0.4, 0.45, 0.4}) + Block("back", {0, 0.45, 0}, {0.4, 0.9, 0.04});
  for (const double x : {0.0, 0.35}) {
    for (const double z : {0.0, 0.35})
      text += Block(absl::StrCat("leg", x, z), {x, 0, z}, {x + 0.05, 0.4, z + 0.05});
  }
  const Level level = Import("chair.obj", text, {.merge = true, .dynamic = true});
  ASSERT_THAT(BodyNames(level), ElementsAre("chair"));
  EXPECT_EQ(level.report.hull_fits[0].hulls, 6);
  EXPECT_LT(level.report.hull_fits[0].error, 0.005 * std::hypot(0.4, 0.9, 0.4));
  EXPECT_NEAR(Playback(level.scene, 0).Body("chair").mass_properties().mass(), 8 + 7.2 + 4, 0.01);
  const Level rough = Import("chair.obj", text, {.merge = true, .dynamic = true, .max_hulls = 4});
  EXPECT_LE(rough.report.hull_fits[0].hulls, 4);
  EXPECT_GT(rough.report.hull_fits[0].error, level.report.hull_fits[0].error);
}

TEST_F(PropsTest, AHullWithTooManyCornersIsSimplifiedWithinItsStatedError) {
  Profile globe;
  for (int i = 0; i <= 24; ++i)
    globe.emplace_back(std::sin(i * std::numbers::pi / 24), -std::cos(i * std::numbers::pi / 24));
  const Level level = Import("a.obj", Lathe("globe-convcol", globe));
  const v1::ConvexHull& hull = level.scene.shapes(0).convex_hull();
  EXPECT_EQ(hull.points_size(), 128);
  const double error = level.report.hull_fits[0].error;
  EXPECT_LT(error, 0.05);
  // Along the direction of each of the globe's points, the hull must reach to within the error.
  for (const auto& [radius, y] : globe) {
    for (int i = 0; i < kSides; ++i) {
      const double angle = 2 * std::numbers::pi * i / kSides;
      double reach = 0;
      for (const v1::Vec3& p : hull.points()) {
        reach = std::max(reach,
                         radius * (p.x() * std::cos(angle) + p.z() * std::sin(angle)) + p.y() * y);
      }
      EXPECT_GE(reach, 1 - error - 1e-5);
    }
  }
}

TEST_F(PropsTest, UnrealsHullsStandInForTheirMesh) {
  const Xyz low = {0, 0, 0}, high = {1, 1, 1};
  const std::string text = Block("UCX_SM_Table_01", low, high) + Block("SM_Table", low, {9, 9, 9}) +
                           Block("floor", low, high) + Block("UBX_SM_Table_02", high, {2, 2, 2}) +
                           Block("UCX_gone", low, {1, 0, 1});
  const Level level = Import("a.obj", text);
  ASSERT_THAT(BodyNames(level), ElementsAre("floor", "SM_Table", "gone"));
  EXPECT_EQ(level.scene.shapes(1).compound().children_size(), 2);
  EXPECT_EQ(level.scene.bodies(1).motion(), v1::MOTION_STATIC);
  EXPECT_NEAR(Playback(Import("a.obj", text, {.dynamic = true}).scene, 0)
                  .Body("SM_Table")
                  .mass_properties()
                  .mass(),
              2000, 0.1);
  EXPECT_EQ(Import("a.obj", text, {.plain = true}).scene.bodies_size(), 5);
}

TEST_F(PropsTest, GodotsSuffixesSayWhatCollides) {
  const auto file = [](const std::vector<std::string>& names) {
    std::string text;
    for (const std::string& name : names) text += Block(name, {0, 0, 0}, {1, 1, 1});
    return text;
  };
  const Level level = Import(
      "a.obj", file({"wall-col.001", "ivy", "ramp-ColOnly", "rock-convcolonly", "crate-rigid"}));
  ASSERT_THAT(BodyNames(level),
              ElementsAre("wall-col.001", "ramp-ColOnly", "rock-convcolonly", "crate-rigid"));
  EXPECT_TRUE(level.scene.shapes(level.scene.bodies(2).shape() - 1).has_convex_hull());
  EXPECT_EQ(level.scene.bodies(3).motion(), v1::MOTION_DYNAMIC);
  EXPECT_THAT(level.report.notes, ElementsAre(HasSubstr(R"("ivy" is left out)")));
  EXPECT_THAT(BodyNames(Import("a.obj", file({"stone_col", "floor", "guide-noimp"}))),
              ElementsAre("stone_col", "floor"));
}

}  // namespace
}  // namespace taut::test

// The Draw call. Each guide is checked against where the geometry says that it must be.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "Eigen/Geometry"
#include "tests/e2e/server_fixture.h"
#include "tests/support/numeric_fields.h"

namespace taut::test {
namespace {

using Point = Eigen::Vector3d;

constexpr uint32_t kGreen = 0x30E060, kRed = 0xFF4040, kWhite = 0xFFFFFF, kYellow = 0xFFD020;
constexpr uint32_t kCyan = 0x30D0E0, kGrey = 0x808080;
constexpr double kClose = 1e-4;

std::vector<Point> PointsOf(const v1::Primitives& primitives, uint32_t color) {
  std::vector<Point> points;
  for (int i = 0; i < primitives.vertices_size(); i += 3) {
    if (primitives.colors(i / (primitives.vertices_size() / primitives.colors_size())) != color)
      continue;
    points.emplace_back(primitives.vertices(i), primitives.vertices(i + 1),
                        primitives.vertices(i + 2));
  }
  return points;
}

bool Touches(const v1::DrawResponse& picture, uint32_t color, const Point& wanted) {
  return std::ranges::any_of(PointsOf(picture.lines(), color),
                             [&](const Point& point) { return (point - wanted).norm() < kClose; });
}

Eigen::AlignedBox3d BoxOf(const std::vector<Point>& points) {
  Eigen::AlignedBox3d box;
  for (const Point& point : points) box.extend(point);
  return box;
}

Point OnDial(double angle, double radius) {
  return radius * Point(0, std::cos(angle), std::sin(angle));
}

class DrawTest : public ServerFixture {
 protected:
  absl::StatusOr<v1::DrawResponse> Draw(const std::string& request) {
    return Call<v1::DrawRequest>("world: 'w' " + request);
  }

  // Leaves one ball at the origin, held to the world by `constraint`.
  v1::DrawResponse Sketch(const std::string& constraint, const std::string& request = "") {
    Must(client_.Apply("w", BatchOf({"clear {}", "create_shape { id: 1 sphere { radius: 0.1 } }",
                                     "create_body { id: 1 shape: 1 }",
                                     "create_constraint { id: 1 body_b: 1 " + constraint + " }"})));
    return Must(Draw(request));
  }
};

TEST_F(DrawTest, EveryKindHasAPictureInBothStylesUntilItIsDisabled) {
  for (const auto& [kind, fields] : PlainConstraints()) {
    const v1::DrawResponse solid = Sketch(absl::StrCat(kind, " { ", fields, " }"));
    EXPECT_GT(solid.lines().colors_size() + solid.triangles().colors_size(), 0) << kind;
    EXPECT_EQ(solid.lines().vertices_size(), 6 * solid.lines().colors_size());
    EXPECT_EQ(solid.triangles().vertices_size(), 9 * solid.triangles().colors_size());
    for (const v1::Primitives& part : {solid.lines(), solid.triangles()}) {
      EXPECT_TRUE(std::ranges::all_of(part.vertices(), [](float x) { return std::fabs(x) < 1; }))
          << kind;
    }
    const v1::DrawResponse wire = Must(Draw("style { solid: false }"));
    EXPECT_GT(wire.lines().colors_size(), 0) << kind;
    EXPECT_EQ(wire.triangles().colors_size(), 0) << kind;

    Must(Apply("update_constraint { constraint { id: 1 enabled: false } }"));
    EXPECT_EQ(Must(Draw("style { solid: false }")).lines().colors_size(), 0) << kind;
  }
}

TEST_F(DrawTest, ADialHasItsLimitsAndTheAngleNow) {
  Sketch("hinge { axis { x: 1 } limit { min: -0.5 max: 1 } }");
  Must(Apply(absl::StrCat("teleport { id: 1 rotation { x: ", std::sin(0.15), " w: ", std::cos(0.15),
                          " } }")));
  const v1::DrawResponse picture = Must(Draw("style { guide_size: 2 }"));
  EXPECT_TRUE(Touches(picture, kRed, OnDial(-0.5, 2)));
  EXPECT_TRUE(Touches(picture, kGreen, OnDial(1, 2)));
  EXPECT_TRUE(Touches(picture, kWhite, OnDial(0.3, 2.4)));
  EXPECT_EQ(picture.version().hash(), Version().hash());
}

TEST_F(DrawTest, TheDialsOfASixAxisTurnAboutTheirOwnAxes) {
  const std::string frame = "six_axis { axis { x: 1 } reference { y: 1 } ";
  const std::string limit = " { limit { min: 0.5 max: 1 } } }";
  const double c = 0.4 * std::cos(0.5), s = 0.4 * std::sin(0.5);
  EXPECT_TRUE(Touches(Sketch(frame + "about_y" + limit), kRed, {c, 0, -s}));
  EXPECT_TRUE(Touches(Sketch(frame + "about_z" + limit), kRed, {c, s, 0}));
}

TEST_F(DrawTest, AnEllipseHasItsTwoAngles) {
  const v1::DrawResponse picture = Sketch(
      "elliptical_cone { axis { z: 1 } reference { x: 1 } "
      "ellipse { min_along: 0.2 max_along: 0.9 min_across: 0.1 max_across: 0.4 } }",
      "style { guide_size: 1 }");
  EXPECT_TRUE(Touches(picture, kGreen, {std::sin(0.9), 0, std::cos(0.9)}));
  EXPECT_TRUE(Touches(picture, kGreen, {0, std::sin(0.4), std::cos(0.4)}));
  EXPECT_TRUE(Touches(picture, kRed, {std::sin(0.2), 0, std::cos(0.2)}));
}

TEST_F(DrawTest, DistancesAreDrawnAsTheyAreAtAnySizeOfGuide) {
  for (const char* style : {"", "style { guide_size: 7 }"}) {
    const std::vector<Point> inner =
        PointsOf(Sketch("distance_limit { limit { min: 2 max: 3 } }", style).lines(), kRed);
    ASSERT_FALSE(inner.empty());
    for (const Point& point : inner) EXPECT_NEAR(point.norm(), 2, kClose);

    const v1::DrawResponse rail =
        Sketch("point_on_line { axis { y: 1 } limit { min: -2 max: 5 } }", style);
    EXPECT_LT((BoxOf(PointsOf(rail.lines(), kRed)).center() - Point(0, -2, 0)).norm(), kClose);
    EXPECT_TRUE(Touches(rail, kGreen, {0, 5, 0}));
  }
}

TEST_F(DrawTest, AServosTargetIsASolidMarkerThatFacesOutwards) {
  const Point target(1, 2, 3);
  const std::vector<Point> corners =
      PointsOf(Sketch("linear_servo { target { x: 1 y: 2 z: 3 } }", "style { point_radius: 0.5 }")
                   .triangles(),
               kGreen);
  ASSERT_FALSE(corners.empty());
  for (size_t i = 0; i < corners.size(); i += 3) {
    EXPECT_NEAR((corners[i] - target).norm(), 0.5, kClose);
    const Point normal = (corners[i + 1] - corners[i]).cross(corners[i + 2] - corners[i]);
    EXPECT_GT(normal.dot(corners[i] - target), 0);
  }
}

TEST_F(DrawTest, ContactsAndBoundsAreWhereTheCubeRests) {
  Must(client_.Step("w", 3));
  const v1::Vec3 at = Must(client_.GetBody("w", 2)).body().position();
  const Point cube(at.x(), at.y(), at.z());
  const v1::DrawResponse picture =
      Must(Draw("constraints: false contacts: true bounds: true bodies: [2, 99]"));
  const Eigen::AlignedBox3d bounds = BoxOf(PointsOf(picture.lines(), kCyan));
  EXPECT_LT((bounds.center() - cube).norm(), 1e-3);
  EXPECT_LT((bounds.sizes() - Point(1, 1, 1)).norm(), 1e-2);
  const std::vector<Point> normal = PointsOf(picture.lines(), kYellow);
  ASSERT_EQ(normal.size(), 2);
  EXPECT_NEAR(normal[0].y(), 0, 1e-2);
  EXPECT_LT((normal[1] - normal[0] - Point(0, 0.25, 0)).norm(), 1e-3);
  EXPECT_TRUE(PointsOf(picture.lines(), kGrey).empty());
  EXPECT_EQ(PointsOf(Must(Draw("bounds: true bodies: 1")).lines(), kGrey).size(), 24);
}

TEST_F(DrawTest, IsPreciseFarAwayAndKeepsToItsRadius) {
  Must(Apply("create_body { id: 9 shape: 2 position { x: 900000.001 } }"));
  const v1::DrawResponse picture = Must(Draw("bounds: true center { x: 900000 } radius: 5"));
  EXPECT_EQ(picture.lines().colors_size(), 12);
  EXPECT_TRUE(Touches(picture, kCyan, {0.501, 0.5, 0.5}));
}

TEST_F(DrawTest, LeavesOutTheFurthestWhenItIsFull) {
  Must(client_.CreateWorld("rain", RainScene(9000)));
  const v1::Vec3 last = Must(client_.GetBody("rain", 9000)).body().position();
  auto request = Parse<v1::DrawRequest>("world: 'rain' bounds: true");
  *request.mutable_center() = last;
  const v1::DrawResponse picture = Must(client_.Call(request));
  EXPECT_TRUE(picture.truncated());
  EXPECT_EQ(picture.lines().colors_size(), 100'000 / 12 * 12);
  std::vector<Point> first = PointsOf(picture.lines(), kCyan);
  first.resize(24);
  EXPECT_LT(BoxOf(first).center().norm(), kClose);
}

TEST_F(DrawTest, RefusesBadNumbers) {
  for (const Path& path : FindNumbers(*v1::DrawRequest::descriptor())) {
    for (const double value : {std::nan(""), -1e300}) {
      auto request = Parse<v1::DrawRequest>("world: 'w'");
      SetNumber(request, path, value);
      EXPECT_TRUE(Refused(client_.Call(request), Code::kInvalidArgument, Spell(path)));
    }
  }
  EXPECT_TRUE(Refused(Draw("style { segments: 2 }"), Code::kInvalidArgument, "style.segments"));
}

}  // namespace
}  // namespace taut::test

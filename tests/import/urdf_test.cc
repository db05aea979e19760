#include <array>
#include <cmath>
#include <filesystem>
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
using UrdfTest = ImportTest;

std::string Link(const std::string& name, double mass, const std::string& center = "0 0 0",
                 const std::string& more = "") {
  return absl::StrFormat(R"(<link name="%s"><inertial><origin xyz="%s"/><mass value="%f"/>
      <inertia ixx="0.02" iyy="0.03" izz="0.04" ixy="0" ixz="0" iyz="0"/></inertial>%s</link>)",
                         name, center, mass, more);
}

// It has its child's name.
std::string Joint(const std::string& type, const std::string& parent, const std::string& child,
                  const std::string& more) {
  return absl::StrFormat(
      R"(<joint name="%s" type="%s"><parent link="%s"/><child link="%s"/>%s</joint>)", child, type,
      parent, child, more);
}

std::string Robot(const std::string& parts) {
  return R"(<?xml version="1.0"?><robot name="r">)" + parts + "</robot>";
}
std::string Solid(const std::string& shape) {
  return "<collision><geometry>" + shape + "</geometry></collision>";
}

template <typename Kind>
void Hold(Kind& kind, double target) {
  kind.mutable_servo()->set_target(target);
  kind.mutable_servo()->set_max_force(50);
}

TEST_F(UrdfTest, AnArmsGravityTorquesAreThoseOfItsLevers) {
  const std::string about_y =
      R"(<axis xyz="0 1 0"/><limit lower="-2" upper="2" effort="50" velocity="3"/>)";
  Level level = Import(
      "a.urdf",
      Robot(
          R"(<link name="base"/>)" + Link("turret", 5) + Link("upper", 3, "0.2 0 0") +
          Link("fore", 2, "0 -0.15 0") + Link("tool", 0.5, "0.05 0 0") +
          Joint("continuous", "base", "turret", R"(<origin xyz="0 0 1"/><axis xyz="0 0 1"/>)") +
          Joint("revolute", "turret", "upper", about_y) +
          Joint(
              "revolute", "upper", "fore",
              R"(<origin xyz="0.5 0.1 0" rpy="0 0 1.5707963268"/><axis xyz="2 0 0"/><limit lower="-2" upper="-0.1"/>)") +
          Joint("fixed", "fore", "tool", R"(<origin xyz="0 -0.4 0" rpy="0 0 -1.5707963268"/>)")));
  ASSERT_THAT(BodyNames(level), ElementsAre("base", "turret", "upper", "fore"));
  EXPECT_EQ(level.scene.bodies(1).position().y(), 1);
  EXPECT_FALSE(level.scene.constraints(0).hinge().has_limit());
  EXPECT_EQ(level.report.constraints[1].max_force, 50);
  EXPECT_NEAR(Playback(level.scene, 0).Joint("fore").angle(), -0.1, 1e-5);
  const std::array pose = {0.7, 0.4, -1.1};
  for (int i = 0; i < 3; ++i) Hold(*level.scene.mutable_constraints(i)->mutable_hinge(), pose[i]);
  const Playback played(level.scene, 180);

  const double elbow = 9.81 * (2 * 0.15 + 0.5 * 0.45) * std::cos(pose[1] + pose[2]);
  const double shoulder = elbow + 9.81 * (3 * 0.2 + 2.5 * 0.5) * std::cos(pose[1]);
  // The turret has turned the file's Y, which is the scene's -Z.
  const auto lift = [&](const char* joint) {
    const v1::Vec3 torque = played.Joint(joint).torque();
    return torque.x() * std::sin(pose[0]) + torque.z() * std::cos(pose[0]);
  };
  EXPECT_NEAR(lift("upper"), shoulder, 0.002 * shoulder);
  EXPECT_NEAR(lift("fore"), elbow, 0.002 * elbow);
  EXPECT_NEAR(played.Joint("turret").torque().y(), 0, 0.01);
  RecordProperty("torques", absl::StrCat(lift("upper"), " for ", shoulder, ", ", lift("fore"),
                                         " for ", elbow));
}

TEST_F(UrdfTest, FixedLinksAddTheirInertiaAndFramesWeighNothing) {
  const Level level =
      Import("a.urdf",
             Robot(Link("a", 1) + Link("b", 1) + R"(<link name="frame"/>)" +
                   R"(<link name="point"><inertial><mass value="2"/></inertial><visual/></link>)" +
                   Joint("fixed", "a", "b", R"(<origin xyz="1 1 0" rpy="0 0 1.5707963268"/>)") +
                   Joint("continuous", "b", "frame", "") +
                   Joint("planar", "frame", "point", R"(<axis xyz="0 0 1"/>)")),
             {.dynamic = true});
  const v1::Body& a = level.scene.bodies(0);
  EXPECT_EQ(a.motion(), v1::MOTION_DYNAMIC);
  EXPECT_EQ(a.center_of_mass().x(), 0.5);
  EXPECT_NEAR(a.inertia().xx(), 0.02 + 0.03 + 0.5, 1e-9);
  EXPECT_NEAR(a.inertia().xy(), -0.5, 1e-9);
  EXPECT_EQ(level.scene.bodies(1).gravity_scale(), 0);
  EXPECT_THAT(level.report.notes,
              ElementsAre(HasSubstr(R"(fixed to it: "b")"), HasSubstr("has no mass or shape"),
                          HasSubstr("is not positive")));
}

TEST_F(UrdfTest, MimicJointsFollowOnAMovingHand) {
  for (const std::string leader : {"revolute", "prismatic"}) {
    for (const std::string follower : {"revolute", "prismatic"}) {
      for (const std::string parent : {"hand", "one"}) {
        const std::string limit = R"(<limit lower="-1" upper="1"/>)";
        Level level = Import(
            "a.urdf",
            Robot(
                R"(<link name="base"/>)" + Link("hand", 5) + Link("one", 1) + Link("two", 1) +
                Joint("continuous", "base", "hand", R"(<axis xyz="1 1 1"/>)") +
                Joint(leader, "hand", "one",
                      R"(<origin xyz="0.1 0 0.2"/><axis xyz="0 1 0"/>)" + limit) +
                Joint(
                    follower, parent, "two",
                    R"(<origin xyz="-0.3 0.1 0"/><axis xyz="0 -1 0"/><mimic joint="one" multiplier="-0.5" offset="0.05"/>)" +
                        limit)));
        v1::Motor& wrist = *level.scene.mutable_constraints(0)->mutable_hinge()->mutable_motor();
        wrist.set_velocity(1);
        wrist.set_max_force(100);
        v1::Constraint& one = *level.scene.mutable_constraints(1);
        one.has_hinge() ? Hold(*one.mutable_hinge(), 0.4) : Hold(*one.mutable_prismatic(), 0.4);
        const v1::ConstraintState two = Playback(level.scene, 120).Joint("two");
        EXPECT_NEAR(follower == "revolute" ? two.angle() : two.offset().x(), -0.15, 0.01)
            << leader << ' ' << follower << ' ' << parent;
      }
    }
  }
}

TEST_F(UrdfTest, NeighboursAndLinksThatStartInTouchDoNotCollide) {
  const std::string ball = Solid(R"(<sphere radius="0.1"/>)");
  const Level level =
      Import("a.urdf",
             Robot(Link("a", 1, "0 0 0", ball) + Link("gimbal", 1) + Link("b", 1, "0 0 0", ball) +
                   Link("c", 1, "0 0 0", Solid(R"(<cylinder radius="0.01" length="2"/>)")) +
                   Link("d", 1, "0 0 0", ball) + Joint("continuous", "a", "gimbal", "") +
                   Joint("continuous", "gimbal", "b", R"(<origin xyz="0 0 2"/>)") +
                   Joint("continuous", "b", "c", R"(<origin xyz="0 0 -1"/>)") +
                   Joint("continuous", "c", "d", R"(<origin xyz="0.17 0.17 1"/>)")));
  std::string pairs;
  for (const v1::BodyPair& pair : level.scene.ignored_pairs())
    absl::StrAppend(&pairs, pair.body_a(), pair.body_b(), " ");
  EXPECT_EQ(pairs, "13 14 ");
}

TEST_F(UrdfTest, FindsAndScalesEachKindOfMesh) {
  for (const char* path : {"arm-main/urdf", "arm-main/meshes", "far/parts"})
    std::filesystem::create_directories(directory_.path() / path);
  const std::array<float, 12> facet = {0, 0, 0, 0, 0, 0, 1000, 0, 0, 0, 2000, 0};
  directory_.Write(
      "arm-main/meshes/a b.STL",
      absl::StrCat("solid", std::string(75, ' '), std::string("\1\0\0\0", 4),
                   std::string(reinterpret_cast<const char*>(facet.data()), sizeof facet), "  "));
  directory_.Write(
      "arm-main/meshes/b.stl",
      "solid b\r\n facet normal 0 0 1\r\n outer loop\r\n vertex 0 0 0\r\n vertex 1e3 0 0\r\n"
      " vertex 0 2E+003 0\r\n endloop\r\n endfacet\r\nendsolid b\r\n");
  directory_.Write("far/parts/c.obj", "v 0 0 0\nv 1000 0 0\nv 0 2000 0\nf 1 2 3\n");
  directory_.Write(
      "arm-main/meshes/d.dae",
      R"(<COLLADA><asset><unit meter="10"/></asset><library_geometries><geometry id="g"><mesh>
      <source id="p"><float_array>0 0 0 1 0 0 0 2 0</float_array></source><vertices><input semantic="POSITION" source="#p"/></vertices>
      <triangles><input semantic="NORMAL" offset="0"/><input semantic="VERTEX" offset="1"/><p>9 0 9 1 9 2</p></triangles>
      </mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="s"><node><scale>100 100 100</scale>
      <instance_geometry url="#g"/></node></visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>)");
  const auto robot = [](const std::string& uri) {
    return Robot(Link("a", 1, "0 0 0",
                      Solid(R"(<mesh scale="0.001 0.001 0.001" filename=")" + uri + R"("/>)")));
  };
  const std::string file = "arm-main/urdf/a.urdf";
  for (const char* uri : {"package://arm/meshes/a%20b.STL", "../meshes/b.stl",
                          "package://parts/c.obj", "package://arm/meshes/d.dae"}) {
    EXPECT_TRUE(Near(Areas(Import(file, robot(uri), {.package_path = {directory_.path() / "far"}})),
                     {{0, 1, 0}}))
        << uri;
  }
  EXPECT_THAT(Refusal(file, robot("package://parts/c.obj")), HasSubstr("there is no such file"));
  std::filesystem::create_symlink(directory_.path() / "far/parts/c.obj",
                                  directory_.path() / "arm-main/c.obj");
  for (const std::string& uri : std::vector<std::string>{
           "../../far/parts/c.obj", "package://arm/../far/parts/c.obj", "../c.obj",
           "file://" + (directory_.path() / "far/parts/c.obj").string()}) {
    EXPECT_THAT(Refusal(file, robot(uri)), HasSubstr("it is outside the robot's package")) << uri;
  }
  EXPECT_THAT(Refusal("a.stl", std::string(80, '\0') + std::string("\2\0\0\0", 4)),
              HasSubstr("would have 184 bytes"));
}

TEST_F(UrdfTest, ARefusalNamesTheCause) {
  const std::string two = Link("a", 1) + Link("b", 1);
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "<a>";
  for (const auto& [parts, reason] : std::vector<std::pair<std::string, std::string>>{
           {"<xacro:arm/>", "expand them with `xacro`"},
           {two, "Two root links"},
           {Link("a", 1, "0,5 0 0"), "0,5"},
           {Link("a", -1), R"(link "a": its mass is negative)"},
           {Link("a", 1, "0 0 0", Solid("<torus/>")), "torus"},
           {two + Joint("fixed", "a", "b", "") + Joint("fixed", "b", "a", ""), "closes a loop"},
           {two + Joint("continuous", "a", "b", R"(<axis xyz="0 0 0"/>)"),
            "its axis has no direction"},
           {two + Joint("continuous", "a", "b", R"(<mimic joint="b"/>)"), "mimic each other"},
           {"\n<link name=\"a\">", "line 2"},
           {deep, "at most 256 deep"}}) {
    EXPECT_THAT(Refusal("a.urdf", Robot(parts)), HasSubstr(reason));
  }
}

}  // namespace
}  // namespace taut::test

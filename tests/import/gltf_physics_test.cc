#include <string>

#include "absl/strings/str_cat.h"
#include "tests/import/fixture.h"
#include "tests/import/playback.h"

namespace taut::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class GltfPhysicsTest : public ImportTest {
 protected:
  GltfPhysicsTest() {
    file_.Set("/scenes", "")
        .Set("/nodes", "[]")
        .Set("/extensionsRequired",
             R"(["KHR_physics_rigid_bodies", "KHR_implicit_shapes", "OMI_physics_body"])")
        .Set("/extensions/KHR_implicit_shapes/shapes",
             R"([{"type": "sphere"}, {"type": "box"}, {"type": "plane"},
            {"type": "cylinder", "cylinder": {"radiusTop": 0}}])");
  }

  // `members` are the node's others, each with a comma after it.
  void Add(const std::string& name, const std::string& members, const std::string& physics,
           const std::string& extension = "KHR_physics_rigid_bodies") {
    file_.Set("/nodes/-",
              absl::StrCat(R"({"name": ")", name, R"(", )", members, R"("extensions": {")",
                           extension, R"(": {)", physics, "}}}"));
  }
  void SetList(const std::string& name, const std::string& list) {
    file_.Set("/extensions/KHR_physics_rigid_bodies/" + name, list);
  }
  Level Load(const Options& options = {}) { return Import("a.glb", file_.Glb(), options); }

  // A ball on a joint to the world.
  Level Jointed(const std::string& settings) {
    file_.Set("/nodes", "[]");
    SetList("physicsJoints", "[" + settings + "]");
    Add("pivot", "", R"("joint": {"connectedNode": 1, "joint": 0})");
    Add("ball", "", R"("motion": {"mass": 2}, "collider": {"geometry": {"shape": 0}})");
    return Load();
  }

  Gltf file_;
};

TEST_F(GltfPhysicsTest, ABallFallsThroughATriggerOntoAColliderWithoutAMesh) {
  Add("floor", "", R"("collider": {"geometry": {"shape": 2}})");
  Add("gate", R"("mesh": 0, "translation": [0, 2, 0],)",
      R"("trigger": {"geometry": {"shape": 1}})");
  Add("ball", R"("translation": [0, 4, 0],)",
      R"("motion": {"mass": 3}, "collider": {"geometry": {"shape": 0}})");
  Add("picture", R"("mesh": 0,)", "");
  const Level level = Load();
  EXPECT_THAT(BodyNames(level), ElementsAre("floor", "gate", "ball"));
  EXPECT_THAT(level.report.notes, ElementsAre(HasSubstr("only for show, and left out: 1")));
  const Playback played(level.scene, 120);
  EXPECT_NEAR(played.Position("ball").y(), 0.5, 0.01);
  EXPECT_EQ(played.Body("ball").mass_properties().mass(), 3);
  EXPECT_THAT(played.events(),
              Contains(testing::Property(&v1::Event::kind, v1::EVENT_KIND_SENSOR_ENTERED)));
  EXPECT_THAT(BodyNames(Load({.plain = true})), ElementsAre("gate", "picture"));
}

TEST_F(GltfPhysicsTest, CollidersBelowAMotionMakeACompoundAndATriggerRidesAlong) {
  SetList(
      "physicsMaterials",
      R"([{"staticFriction": 0.9, "dynamicFriction": 0.2, "frictionCombine": "minimum"}, {"restitution": 0.5}])");
  Add("car", R"("children": [1, 2, 3], "rotation": [0, 1, 0, 0], "scale": [2, 2, 2],)",
      R"("motion": {"linearVelocity": [1, 0, 0], "centerOfMass": [0, -1, 0], "gravityFactor": 0})");
  Add("hull", R"("scale": [1, -2, 3],)",
      R"("collider": {"geometry": {"shape": 1}, "physicsMaterial": 0})");
  Add("cone", R"("translation": [0, 2, 0],)",
      R"("collider": {"geometry": {"shape": 3}, "physicsMaterial": 1})");
  Add("lamp", R"("translation": [0, 0, 5], "scale": [1, 1, 2],)",
      R"("trigger": {"geometry": {"shape": 0}})");
  const Level level = Load();
  const v1::Compound& car = level.scene.shapes(0).compound();
  ASSERT_EQ(car.children_size(), 2);
  EXPECT_EQ(car.children(0).box().half_extents().y(), 2);
  EXPECT_EQ(car.children(1).position().y(), 4);
  EXPECT_EQ(car.children(1).tapered_cylinder().bottom_radius(), 0.5);
  EXPECT_EQ(car.children(1).material().restitution(), 0.5);
  EXPECT_EQ(level.scene.bodies(0).friction(), 0.2);
  EXPECT_EQ(level.scene.bodies(0).friction_combine(), v1::COMBINE_RULE_MINIMUM);
  EXPECT_EQ(level.scene.bodies(0).center_of_mass().y(), -2);
  EXPECT_TRUE(level.scene.shapes(1).has_convex_hull());
  EXPECT_THAT(level.report.notes, Contains(HasSubstr("staticFriction is left out")));
  const Playback played(level.scene, 60);
  EXPECT_NEAR(played.Position("car").x(), -1, 1e-3);
  EXPECT_NEAR(played.Position("lamp").x(), -1, 0.01);
  EXPECT_NEAR(played.Position("lamp").z(), -10, 0.01);
}

TEST_F(GltfPhysicsTest, EachColliderHasItsOwnFilter) {
  SetList("collisionFilters",
          R"([{"collisionSystems": ["floor"]}, {"notCollideWithSystems": ["floor"]},
                                  {"collideWithSystems": ["floor"]}])");
  Add("floor", "", R"("collider": {"geometry": {"shape": 2}, "collisionFilter": 0})");
  Add("post", R"("translation": [0, 1, 0], "children": [2],)",
      R"("motion": {"mass": 4}, "collider": {"geometry": {"shape": 1}, "collisionFilter": 1})");
  Add("top", R"("translation": [0, 1, 0],)",
      R"("collider": {"geometry": {"shape": 1}, "collisionFilter": 2})");
  const Level level = Load();
  EXPECT_EQ(level.scene.bodies(1).mass() + level.scene.bodies(2).mass(), 4);
  EXPECT_NEAR(Playback(level.scene, 120).Position("post").y(), -0.5, 0.02);
}

TEST_F(GltfPhysicsTest, LimitsAndDrivesBecomeThePlainestJoint) {
  const std::string pin = R"({"linearAxes": [0, 1, 2], "min": 0, "max": 0})";
  EXPECT_TRUE(Jointed(R"({"limits": [)" + pin + "]}").scene.constraints(0).has_ball_socket());
  for (const char* mode : {"acceleration", "force"}) {
    const Level hinge =
        Jointed(absl::StrCat(R"({"limits": [)", pin, R"(, {"angularAxes": [0, 1], "max": 0}],
        "drives": [{"type": "angular", "axis": 2, "velocityTarget": 5, "damping": 20, "mode": ")",
                             mode, R"("}]})"));
    EXPECT_TRUE(hinge.scene.constraints(0).has_hinge());
    EXPECT_NEAR(Playback(hinge.scene, 150).Body("ball").body().angular_velocity().z(), 5, 0.02)
        << mode;
  }
  const Level slider =
      Jointed(R"({"limits": [{"linearAxes": [0, 2], "max": 0}, {"angularAxes": [0, 1, 2], "max": 0},
      {"linearAxes": [1], "min": -1, "max": 3, "stiffness": 100, "damping": 20}]})");
  EXPECT_TRUE(slider.scene.constraints(0).has_prismatic());
  EXPECT_NEAR(Playback(slider.scene, 150).Position("ball").y(), -1 - 2 * 9.81 / 100, 0.01);
  const Level rope = Jointed(
      R"({"limits": [{"linearAxes": [0, 1, 2], "max": 2}, {"angularAxes": [0, 2], "max": 1}]})");
  EXPECT_TRUE(rope.scene.constraints(1).has_cone_limit());
  EXPECT_NEAR(Playback(rope.scene, 90).Joint("pivot").distance(), 2, 0.01);
}

TEST_F(GltfPhysicsTest, ReadsGodotsBodiesTriggersAndJoints) {
  file_
      .Set("/extensions/OMI_physics_shape/shapes",
           R"([{"type": "capsule", "capsule": {"radius": 0.25, "height": 2}},
          {"type": "box"}, {"type": "trimesh", "trimesh": {"mesh": 0}}])")
      .Set(
          "/extensions/OMI_physics_joint/physicsJoints",
          R"([{"limits": [{"linearAxes": [0, 1, 2], "angularAxes": [0, 1, 2], "min": 0, "max": 0}]}])");
  const std::string omi = "OMI_physics_body";
  Add("pill", R"("children": [1, 2],)", R"("motion": {"type": "dynamic"})", omi);
  Add("shape", "", R"("collider": {"shape": 0, "physicsMaterial": -1})", omi);
  Add("glue", "", R"("connectedNode": 6, "joint": 0)", "OMI_physics_joint");
  Add("area", R"("children": [4, 5],)", R"("trigger": {"nodes": [4, 5]})", omi);
  Add("left", "", R"("trigger": {"shape": 1})", omi);
  Add("right", R"("translation": [1, 0, 0],)", R"("trigger": {"shape": 1})", omi);
  Add("ground", "", R"("collider": {"shape": 2})", omi);
  Add("old", R"("children": [8],)", R"("type": "trigger")", omi);
  Add("old shape", "", R"("shape": 1)", "OMI_physics_shape");
  const Level level = Load();
  ASSERT_THAT(BodyNames(level), ElementsAre("pill", "area", "ground", "old"));
  EXPECT_EQ(level.scene.bodies(0).mass(), 1);
  EXPECT_EQ(level.scene.shapes(0).capsule().half_height(), 0.75);
  EXPECT_EQ(level.scene.shapes(1).compound().children_size(), 2);
  EXPECT_TRUE(level.scene.shapes(2).has_mesh());
  for (const int i : {1, 3}) EXPECT_EQ(level.scene.bodies(i).presence(), v1::PRESENCE_SENSOR);
  EXPECT_TRUE(level.scene.constraints(0).has_weld());
  EXPECT_EQ(level.scene.constraints(0).name(), "glue");
}

TEST_F(GltfPhysicsTest, ARefusalNamesThePlace) {
  Add("crate", "", R"("motion": {"mass": -1}, "collider": {"geometry": {"shape": 1}})");
  EXPECT_THAT(Refusal("a.glb", file_.Glb()), testing::StartsWith(R"(body "crate": mass: must be)"));
  Add("ghost", "", R"("collider": {"geometry": {"shape": 9}})");
  EXPECT_THAT(Refusal("a.glb", file_.Glb()), HasSubstr("collider.geometry.shape: there is no"));
}

}  // namespace
}  // namespace taut::test

// Each command reaches the solver with its meaning, and each object reads back as it was written.
#include <string>

#include "tests/simulation/commands_fixture.h"

namespace taut::test {
namespace {

TEST_F(CommandsTest, ShapesReadBackAsWritten) {
  Do("create_shape { id: 9 sphere { radius: 1 } }");
  for (const std::string kind :
       {"sphere { radius: 0.3 }", "box { half_extents { x: 0.1 y: 0.2 z: 0.3 } }",
        "capsule { radius: 0.1 half_height: 0.7 }",
        "convex_hull { points: [{}, { x: 0.1 }, { y: 0.2 }, { z: 0.3 }] }",
        "mesh { vertices: [{}, { z: 0.1 }, { x: 0.2 }] indices: [0, 1, 2] }",
        "cylinder { radius: 0.1 half_height: 0.7 }",
        R"(mesh { vertices: [{}, { z: 0.1 }, { x: 0.2 }] indices: [0, 1, 2]
                  materials: [{}, { id: 0 friction: 0 restitution: 0.3 }] triangle_materials: 1 })",
        R"(height_field { columns: 3 rows: 2 spacing_x: 0.1 spacing_z: 0.2 holes: 1
                          heights: [1, 2, 3, 4, 5, 6] materials: [{ id: 4 }, { friction: 0.1 }]
                          triangle_materials: [0, 1, 1, 0] })",
        R"(compound { children { box { half_extents { x: 1 y: 2 z: 3 } } position { x: 0.1 }
                                 rotation { y: 1 } material { id: 3 } relative_density: 0.3 } })"}) {
    Do("update_shape { id: 9 " + kind + "}");
    EXPECT_TRUE(Equals(Get<v1::GetShapeRequest>(9).shape(), "id: 9 " + kind));
  }
  Do("delete_shape { id: 9 }");
  EXPECT_TRUE(Fails("delete_shape { id: 9 }", "delete_shape.id", Code::kNotFound));
  EXPECT_TRUE(Fails("delete_shape { id: 2 }", "delete_shape.id", Code::kFailedPrecondition));
}

TEST_F(CommandsTest, ABodyReadsBackAsWritten) {
  const std::string body = R"(
    id: 9 shape: 2 motion: MOTION_DYNAMIC position { x: 100000.125 y: 2 z: 3 } rotation { y: 1 }
    linear_velocity { x: 0.1 y: 0.2 z: 0.3 } angular_velocity { x: 0.4 y: 0.5 z: 0.6 }
    mass: 7.1 density: 12.3 center_of_mass { x: 0.25 }
    inertia { xx: 2.1 yy: 2.2 zz: 2.3 xy: 0.1 xz: 0.2 yz: 0.3 }
    friction: 0 restitution: 0.3 linear_damping: 0.01 angular_damping: 0.02 gravity_scale: 0
    layers: 0x8000000000000001 mask: 0 no_collide_group: 5 group: 1 allow_sleep: false
    tag: 0xFFFFFFFFFFFFFFFF material: 4 presence: PRESENCE_SOLID continuous: true
    report_contacts: true report_hit_speed: 0 report_sleep: true)";
  Do("create_body {" + body + "}");
  EXPECT_TRUE(Equals(GetBody(9), body));
}

TEST_F(CommandsTest, LocksPresenceAndCharactersReadBackAsWritten) {
  for (const std::string axis :
       {"linear_x", "linear_y", "linear_z", "angular_x", "angular_y", "angular_z"}) {
    Do("update_body { body { id: 2 locks { " + axis +
       ": true } } update_mask { paths: 'locks' } }");
    EXPECT_TRUE(Equals(GetBody(2).locks(), axis + ": true"));
  }
  for (const v1::Presence presence : {v1::PRESENCE_SENSOR, v1::PRESENCE_QUERY_ONLY}) {
    Do("update_body { body { id: 4 presence: " + v1::Presence_Name(presence) + "} }");
    EXPECT_EQ(GetBody(4).presence(), presence);
  }

  Do("create_shape { id: 9 capsule { radius: 0.3 half_height: 0.5 } }");
  Do("create_body { id: 9 shape: 9 character {} }");
  EXPECT_TRUE(Equals(GetBody(9).character(), R"(
    max_slope: 0.8 step_height: 0.35 snap_distance: 0.4 acceleration: 60 air_acceleration: 10
    knockback_drag: 10 max_push_force: 400)"));
  const std::string character = R"(
    crouch_shape: 9 max_slope: 0.1 step_height: 0 snap_distance: 0.3 acceleration: inf
    air_acceleration: 0.5 knockback_drag: 0.6 max_push_force: 0.7)";
  Do("update_body { body { id: 9 character {" + character + "} } }");
  EXPECT_TRUE(Equals(GetBody(9).character(), character));
  Do("update_body { body { id: 9 } update_mask { paths: 'character' } }");
  EXPECT_FALSE(GetBody(9).has_character());
}

TEST_F(CommandsTest, AbsentFieldsTakeTheirDefaults) {
  Do("create_body { id: 9 shape: 2 asleep: true }");
  const v1::BodyInfo info = Get<v1::GetBodyRequest>(9).body();
  EXPECT_TRUE(Equals(info.body(), R"(
    id: 9 shape: 2 motion: MOTION_DYNAMIC position {} rotation { w: 1 } linear_velocity {}
    angular_velocity {} asleep: true density: 1000 friction: 0.6 gravity_scale: 1 layers: 1
    mask: 0xFFFFFFFFFFFFFFFF allow_sleep: true presence: PRESENCE_SOLID)"));
  EXPECT_EQ(info.activity(), v1::ACTIVITY_ASLEEP);
  EXPECT_NEAR(info.mass_properties().mass(), 1000, 0.01);
  EXPECT_NEAR(info.mass_properties().inertia().xx(), 1000.0 / 6, 0.01);
}

TEST_F(CommandsTest, AnUpdateWithoutAMaskChangesWhatIsPresent) {
  v1::Body expected = GetBody(2);
  Do("update_body { body { id: 2 center_of_mass { x: 0.1 y: 0.1 } restitution: 0.5 } }");
  Do("update_body { body { id: 2 center_of_mass { z: 0.2 } friction: 0 } }");
  expected.MergeFrom(Parse<v1::Body>("center_of_mass { z: 0.2 } restitution: 0.5 friction: 0"));
  EXPECT_TRUE(Equals(GetBody(2), expected.DebugString()));

  Do("update_constraint { constraint { id: 1 hinge { limit { min: -1 max: 1 } } } }");
  EXPECT_TRUE(Equals(Get<v1::GetConstraintRequest>(1).constraint().hinge(),
                     "anchor { x: 5 y: 3 } axis { z: 1 } limit { min: -1 max: 1 }"));
  Do("update_group { group { id: 1 multiplier: 8 } }");
  EXPECT_TRUE(Equals(Get<v1::GetGroupRequest>(1).group(),
                     "id: 1 name: 'rig' multiplier: 8 solver: SOLVER_AUTOMATIC direct_motors: true "
                     "projection: PROJECTION_NONE"));
  Do("update_settings { settings { gravity { x: 1 } } }");
  EXPECT_EQ(sim_.world().settings().gravity, (Vec3{1, 0, 0}));
}

TEST_F(CommandsTest, AMaskChangesOnlyWhatItNames) {
  Do("update_body { body { id: 2 restitution: 0.5 } }");
  Do(R"(update_body { body { id: 2 tag: 5 friction: 0.1 position { x: 9 } }
                      update_mask { paths: ["restitution", "mass", "tag", "tag"] } })");
  const v1::Body body = GetBody(2);
  EXPECT_EQ(body.restitution(), 0);
  EXPECT_FALSE(body.has_mass());
  EXPECT_EQ(body.tag(), 5);
  EXPECT_EQ(body.friction(), 0.6);

  Do("update_constraint { constraint { id: 1 hinge { limit { max: 1 } } } }");
  Do("update_constraint { constraint { id: 1 } update_mask { paths: 'hinge.limit' } }");
  EXPECT_FALSE(Get<v1::GetConstraintRequest>(1).constraint().hinge().has_limit());
}

TEST_F(CommandsTest, UpdatesRefuseWhatCannotChange) {
  for (const std::string path : {"fricton", "center_of_mass.x", "mass.x", "", "*"}) {
    EXPECT_TRUE(Fails("update_body { body { id: 2 } update_mask { paths: '" + path + "' } }",
                      "update_body.update_mask.paths[0]"));
  }
  EXPECT_TRUE(Fails("update_body { body { id: 2 position {} } }", "update_body.body.position"));
  EXPECT_TRUE(Fails("update_body { body { id: 2 } update_mask { paths: 'asleep' } }",
                    "update_body.body.asleep"));
  EXPECT_TRUE(Fails("update_body { body { id: 8 } }", "update_body.body.id", Code::kNotFound));
  EXPECT_TRUE(Fails("update_constraint { constraint { id: 1 body_a: 2 } }",
                    "update_constraint.constraint.body_a"));
  EXPECT_TRUE(Fails("update_constraint { constraint { id: 1 weld {} } }",
                    "update_constraint.constraint.weld"));
  EXPECT_TRUE(
      Fails("update_group { group { id: 1 multiplier: 0 } }", "update_group.group.multiplier"));
  EXPECT_TRUE(Fails("delete_group { id: 1 }", "delete_group.id", Code::kFailedPrecondition));
}

TEST_F(CommandsTest, ImpulsesActAtOnceAndForcesForOneTick) {
  Do("create_body { id: 9 mass: 2 inertia { xx: 4 yy: 4 zz: 4 } gravity_scale: 0 }");
  Do("apply_impulse { id: 9 impulse { x: 4 } angular_impulse { x: 2 } point { z: 1 } }");
  EXPECT_TRUE(Equals(GetBody(9).linear_velocity(), "x: 2"));
  EXPECT_TRUE(Equals(GetBody(9).angular_velocity(), "x: 0.5 y: 1"));

  Do("set_velocity { id: 9 linear_velocity { y: 1 } }");
  Do("apply_force { id: 9 force { y: 120 } torque { z: 240 } }");
  Step(3);
  EXPECT_NEAR(GetBody(9).linear_velocity().y(), 2, 1e-4);
  EXPECT_NEAR(GetBody(9).angular_velocity().z(), 1, 1e-4);
}

TEST_F(CommandsTest, TeleportsActAtOnceAndTargetsOverATick) {
  Do("teleport { id: 2 position { x: 7 y: 8 } rotation { x: 5 } }");
  EXPECT_TRUE(Equals(GetBody(2).position(), "x: 7 y: 8"));
  EXPECT_TRUE(Equals(GetBody(2).rotation(), "x: 1"));

  Do("set_kinematic_target { id: 4 position { x: -5 y: 3.5 } }");
  EXPECT_EQ(GetBody(4).position().y(), 3);
  Step(3);
  EXPECT_NEAR(GetBody(4).position().y(), 3.5, 1e-5);
}

TEST_F(CommandsTest, WakesASleepingBody) {
  Do("create_body { id: 9 shape: 3 position { y: 20 } asleep: true }");
  Step(10);
  EXPECT_EQ(GetBody(9).position().y(), 20);
  Do("wake_body { id: 9 }");
  Step(10);
  EXPECT_LT(GetBody(9).position().y(), 19.9);
}

TEST_F(CommandsTest, AnIgnoredPairPassesThroughUntilItIsUnignored) {
  Do("ignore_pair { body_a: 2 body_b: 1 }");
  Step(60);
  EXPECT_LT(GetBody(2).position().y(), -3);
  Do("unignore_pair { body_a: 1 body_b: 2 }");
  Do("teleport { id: 2 position { y: 0.5 } }");
  Do("set_velocity { id: 2 }");
  Step(60);
  EXPECT_NEAR(GetBody(2).position().y(), 0.5, 0.02);
}

}  // namespace
}  // namespace taut::test

// Prefabs: what a spawn makes, and what becomes of an instance.
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/simulation/commands_fixture.h"
#include "tests/support/levels.h"
#include "tests/support/numeric_fields.h"

namespace taut::test {
namespace {

using simulation::Prefabs;
using simulation::Simulation;
using testing::ElementsAre;
using testing::IsEmpty;

std::string Register(int id, const std::string& scene) {
  return absl::StrCat("create_prefab { id: ", id, " scene {", scene, "} }");
}

void ExpectNear(const v1::Vec3& v, double x, double y, double z, double tolerance = 1e-5) {
  EXPECT_LE(std::hypot(v.x() - x, v.y() - y, v.z() - z), tolerance) << v.ShortDebugString();
}

const std::string kBall = "shapes { id: 1 sphere { radius: 0.1 } } ";
// A third of a turn about (1, 1, 1), which takes X to Y, Y to Z and Z to X.
const std::string kTurned = "rotation { x: 1 y: 1 z: 1 w: 1 } ";

class PrefabsTest : public CommandsTest {
 protected:
  void SetUp() override { Do(Register(1, ChainScene().DebugString())); }

  std::vector<v1::Instance> Instances() {
    const auto page = Must(Read(sim_, v1::ListInstancesRequest()));
    return {page.instances().begin(), page.instances().end()};
  }
  bool HasBody(BodyId id) const { return sim_.world().GetBody(id).ok(); }
};

TEST_F(PrefabsTest, InstancesShareShapesAndHaveTheirOwnIdsAndGroups) {
  Do("spawn { prefab: 1 id_base: 100 }");
  Do("spawn { prefab: 1 id_base: 111 position { x: 9 } tag: 0 }");
  EXPECT_TRUE(Equals(Must(Read(sim_, v1::ListPrefabsRequest())).prefabs(0), R"(
    id: 1 id_span: 11 shapes: 0x80000000
    counts { shapes: 1 bodies: 11 constraints: 10 groups: 1 instances: 2 })"));
  EXPECT_EQ(sim_.world().counts().shapes, 4);
  for (const uint32_t base : {100, 111}) {
    const v1::Body body = GetBody(base + 3);
    EXPECT_EQ(body.shape(), kFirstAssignedId);
    EXPECT_EQ(body.group(), base + 1);
    EXPECT_EQ(body.no_collide_group(), base + 1);
    EXPECT_EQ(body.tag(), base == 100 ? 3 : 0);
    EXPECT_EQ(Get<v1::GetGroupRequest>(base + 1).group().multiplier(), 2);
    const v1::Constraint last = Get<v1::GetConstraintRequest>(base + 10).constraint();
    EXPECT_EQ(last.body_a(), base + 10);
    EXPECT_EQ(last.body_b(), base + 11);
    EXPECT_EQ(last.group(), base + 1);
  }
  EXPECT_TRUE(Equals(Instances().at(1), R"(
    id: 111 prefab: 1 bodies: [112, 113, 114, 115, 116, 117, 118, 119, 120, 121, 122] groups: 112)"));
}

TEST_F(PrefabsTest, ASpawnMovesAsARigidWhole) {
  Do(Register(2, kBall + R"(
    bodies { id: 1 shape: 1 position { x: 1 } center_of_mass { x: 0.5 } linear_velocity { z: 7 }
             angular_velocity { y: 1 } }
    bodies { id: 2 shape: 1 position { y: 2 } asleep: true }
    bodies { id: 3 shape: 1 position { z: 3 } motion: MOTION_STATIC })"));
  Do("spawn { prefab: 2 id_base: 10 position { x: 100000.125 } " + kTurned +
     "linear_velocity { y: 3 } angular_velocity { z: 2 } }");
  ExpectNear(GetBody(11).position(), 100000.125, 1, 0);
  ExpectNear(GetBody(11).linear_velocity(), 7 - 2 * 1.5, 3, 0);
  ExpectNear(GetBody(11).angular_velocity(), 0, 0, 3);
  EXPECT_TRUE(Equals(GetBody(11).rotation(), "x: 0.5 y: 0.5 z: 0.5 w: 0.5"));
  ExpectNear(GetBody(12).linear_velocity(), 0, 3, 0);
  ExpectNear(GetBody(13).position(), 100003.125, 0, 0);
  ExpectNear(GetBody(13).linear_velocity(), 0, 0, 0, 0);
  Do("spawn { prefab: 2 id_base: 20 position { y: 50 } }");
  EXPECT_TRUE(GetBody(22).asleep());
}

// A scene, and its prefab spawned turned and far away under gravity that is turned with it.
TEST(PrefabFramesTest, EveryKindOfConstraintFollowsThePose) {
  auto kinds = PlainConstraints();
  kinds["universal"] += "servo { target { y: 0.2 w: 1 } max_torque: 50 }";
  kinds["linear_servo"] = "anchor_b { y: 1 } target { x: 0.3 } max_force: 90";
  kinds["angular_servo"] = "servo { target { z: 0.3 w: 1 } max_torque: 50 }";
  kinds["cone_limit"] += "axis_b { x: 1 y: 0.4 }";
  kinds["distance_limit"] = "anchor_b { y: 1 }";
  kinds["hinge"] += "anchor { z: 0.5 }";
  for (const auto& [kind, fields] : kinds) {
    for (const char* ends : {"body_b: 2", "body_a: 2", "body_a: 1 body_b: 2"}) {
      const std::string scene = absl::StrCat(kBall, R"(
        bodies { id: 1 shape: 1 position { x: -1 } rotation { x: 0.3 w: 1 } }
        bodies { id: 2 shape: 1 position { x: 0.5 y: 0.3 } rotation { y: 0.6 w: 1 }
                 center_of_mass { z: 0.05 } angular_velocity { x: 1 y: 0.5 } }
        constraints { id: 1 )",
                                             ends, " ", kind, "{", fields, "} }");
      auto plain = Must(Simulation::Create(Parse<v1::Scene>(scene)));
      auto moved = Must(Simulation::Create(Parse<v1::Scene>(
          absl::StrCat("settings { gravity { z: -9.81 } } prefabs { id: 1 scene {", scene,
                       "} } spawns { prefab: 1 id_base: 10 position { x: 5000 } ", kTurned, "}"))));
      simulation::Report changes;
      for (int tick = 0; tick < 20; ++tick) {
        plain.Step(changes);
        moved.Step(changes);
      }
      SCOPED_TRACE(absl::StrCat(kind, ", ", ends));
      const BodyState a = Must(plain.world().GetBody(2)).state;
      const BodyState b = Must(moved.world().GetBody(12)).state;
      EXPECT_LT(std::hypot(b.position.x - 5000 - a.position.z, b.position.y - a.position.x,
                           b.position.z - a.position.y),
                1e-3);
      const ConstraintState before = Must(plain.world().GetConstraintState(1));
      const ConstraintState after = Must(moved.world().GetConstraintState(11));
      EXPECT_NEAR(after.angle, before.angle, 2e-3);
      EXPECT_NEAR(after.swing_y, before.swing_y, 2e-3);
      EXPECT_NEAR(after.swing_z, before.swing_z, 2e-3);
    }
  }
}

TEST_F(PrefabsTest, IgnoredPairsOptimisationsAndUnnumberedObjectsFollow) {
  Do(Register(2, kBall + R"(
    bodies { id: 4 shape: 1 mass: 99 no_collide_group: 9 }
    bodies { id: 2 shape: 1 mass: 1 no_collide_group: 3 }
    bodies { shape: 1 no_collide_group: 9 }
    constraints { body_a: 4 body_b: 2 weld {} }
    ignored_pairs { body_a: 2 body_b: 0x80000000 }
    optimize_mass { skeleton { root: 4 } })"));
  Do("spawn { prefab: 2 id_base: 10 }");
  EXPECT_THAT(Instances().at(0).bodies(), ElementsAre(12, 14, 15));
  EXPECT_NEAR(GetBody(12).mass(), 20, 1e-3);
  EXPECT_THAT(sim_.world().IgnoredPairs(), ElementsAre(std::pair<BodyId, BodyId>(12, 15)));
  EXPECT_EQ(GetBody(12).no_collide_group(), 12);
  EXPECT_EQ(GetBody(15).no_collide_group(), 14);
  Do("update_constraint { constraint { id: 11 break_force: 5 } }");
}

TEST_F(PrefabsTest, ACharacterKeepsItsCrouchShape) {
  Do(Register(2, R"(
    shapes { id: 7 capsule { radius: 0.3 half_height: 0.6 } }
    shapes { id: 3 capsule { radius: 0.3 half_height: 0.2 } }
    bodies { shape: 7 character { crouch_shape: 3 } })"));
  Do("spawn { prefab: 2 id_base: 10 position { y: 0.9 z: 9 } }");
  Do("set_character_input { id: 11 crouch: true }");
  Step(5);
  EXPECT_TRUE(Get<v1::GetBodyRequest>(11).body().character_state().crouched());
  const v1::Shape crouching =
      Get<v1::GetShapeRequest>(GetBody(11).character().crouch_shape()).shape();
  EXPECT_EQ(crouching.capsule().half_height(), 0.2);
  Do("delete_instance { id: 10 }");
  Do("delete_prefab { id: 2 }");
  EXPECT_EQ(sim_.world().counts().shapes, 4);
}

TEST_F(PrefabsTest, ASceneCanJoinToWhatItSpawns) {
  v1::Scene scene = Parse<v1::Scene>(R"(
    prefabs { id: 3 } spawns { prefab: 3 id_base: 20 }
    constraints { id: 1 body_b: 31 ball_socket { anchor { y: 3 } } })");
  *scene.mutable_prefabs(0)->mutable_scene() = ChainScene();
  EXPECT_EQ(Must(Simulation::Create(scene)).world().counts().constraints, 11);
  scene.mutable_spawns(0)->set_prefab(4);
  EXPECT_TRUE(Refused(Simulation::Create(scene), Code::kNotFound, "spawns[0].prefab"));
}

TEST_F(PrefabsTest, DeletingAnInstanceLeavesWhatTookAMembersId) {
  Do("spawn { prefab: 1 id_base: 100 }");
  Do("spawn { prefab: 1 id_base: 111 }");
  for (const char* id : {"102", "111", "112"}) Do(absl::StrCat("delete_body { id: ", id, "}"));
  Do("create_body { id: 111 shape: 3 }");
  Do("delete_body { id: 111 }");
  Do("create_body { id: 111 shape: 3 }");
  Do("create_constraint { id: 101 body_b: 111 weld {} }");
  EXPECT_THAT(Instances().at(0).bodies(), ElementsAre(101, 103, 104, 105, 106, 107, 108, 109, 110));

  Do("delete_instance { id: 100 }");
  EXPECT_FALSE(HasBody(103));
  EXPECT_TRUE(HasBody(111));
  EXPECT_TRUE(sim_.world().GetConstraint(101).ok());
  EXPECT_FALSE(sim_.world().GetGroup(101).ok());
  EXPECT_EQ(Instances().at(0).bodies_size(), 10);
  EXPECT_TRUE(Fails("delete_instance { id: 100 }", "delete_instance.id", Code::kNotFound));
  EXPECT_TRUE(Fails("spawn { prefab: 1 id_base: 100 }", "spawn.id_base", Code::kAlreadyExists));
  Do("delete_body { id: 111 }");
  Do("spawn { prefab: 1 id_base: 100 }");
  EXPECT_EQ(Instances().at(0).bodies_size(), 11);
}

TEST_F(PrefabsTest, WhatOthersUseOutlivesItsInstanceAndPrefab) {
  Do("spawn { prefab: 1 id_base: 100 }");
  Do("create_body { id: 50 shape: 0x80000000 group: 101 }");
  EXPECT_TRUE(Fails("delete_prefab { id: 1 }", "delete_prefab.id", Code::kFailedPrecondition));
  Do("delete_instance { id: 100 }");
  Do("delete_prefab { id: 1 }");
  Do("delete_body { id: 50 }");
  Do("delete_group { id: 101 }");
  Do("delete_shape { id: 0x80000000 }");
}

TEST_F(PrefabsTest, AGroupThatTookAMembersIdStays) {
  Do(Register(2, kBall + "groups { id: 1 } bodies { shape: 1 }"));
  Do("spawn { prefab: 2 id_base: 10 }");
  Do("delete_group { id: 11 }");
  Do("create_group { id: 11 }");
  EXPECT_THAT(Instances().at(0).groups(), IsEmpty());
  Do("delete_instance { id: 10 }");
  EXPECT_TRUE(sim_.world().GetGroup(11).ok());
}

TEST_F(PrefabsTest, ReadersHearOfAnInstancesGroups) {
  simulation::Report changes;
  Do("spawn { prefab: 1 id_base: 100 }");
  sim_.Flush(changes);
  ASSERT_EQ(changes.groups.size(), 1);
  EXPECT_EQ(changes.groups[0].id, 101);
  Do("delete_instance { id: 100 }");
  sim_.Flush(changes);
  EXPECT_THAT(changes.removed_groups, ElementsAre(101));
  EXPECT_EQ(changes.removed_bodies.size(), 11);
}

TEST_F(PrefabsTest, AFailedBatchUndoesEverything) {
  Do("spawn { prefab: 1 id_base: 100 }");
  Do("delete_body { id: 105 }");
  const std::string version = sim_.version().DebugString();
  const std::string instance = Instances().at(0).DebugString();
  const std::string other = Register(2, kBall + "bodies { shape: 1 }");
  for (v1::Batch batch : {BatchOf({"clear {}", other, "spawn { prefab: 2 id_base: 100 }"}),
                          BatchOf({"delete_body { id: 106 }", "spawn { prefab: 1 id_base: 200 }"}),
                          BatchOf({"delete_instance { id: 100 }", "delete_prefab { id: 1 }"})}) {
    const std::string field = absl::StrCat("batches[0].commands[", batch.commands_size(), "].kind");
    batch.add_commands();
    EXPECT_TRUE(Refused(sim_.Apply(batch), Code::kInvalidArgument, field));
    EXPECT_TRUE(Equals(sim_.version(), version));
    ASSERT_EQ(Instances().size(), 1);
    EXPECT_TRUE(Equals(Instances()[0], instance));
    EXPECT_EQ(sim_.prefabs().prefabs().at(1).instances, 1);
  }
  // It fails at its fourth body.
  Do("create_body { id: 204 shape: 3 }");
  EXPECT_TRUE(Fails("spawn { prefab: 1 id_base: 200 }", "spawn.id_base", Code::kAlreadyExists));
  EXPECT_FALSE(HasBody(201));
}

TEST_F(PrefabsTest, TheHashCoversPrefabsAndMembership) {
  const auto hash_after = [](std::initializer_list<std::string> commands) {
    auto sim = Must(Simulation::Create({}));
    EXPECT_FALSE(sim.Apply(BatchOf(commands)).has_error());
    return sim.version().hash();
  };
  const std::string prefab = Register(1, "bodies { motion: MOTION_STATIC }");
  const std::string spawn = "spawn { prefab: 1 id_base: 10 }";
  const std::string remove = "delete_body { id: 11 }";
  const std::string remake = "create_body { id: 11 motion: MOTION_STATIC }";
  EXPECT_NE(hash_after({prefab}), hash_after({}));
  EXPECT_NE(hash_after({prefab}),
            hash_after({Register(1, "bodies { motion: MOTION_STATIC tag: 1 }")}));
  EXPECT_NE(hash_after({prefab, spawn}), hash_after({prefab, remake}));
  EXPECT_NE(hash_after({prefab, spawn}), hash_after({prefab, spawn, remove, remake}));
  EXPECT_EQ(hash_after({prefab, spawn, remove, "delete_instance { id: 10 }"}),
            hash_after({prefab}));
  EXPECT_EQ(hash_after({prefab, "delete_prefab { id: 1 }"}), hash_after({}));
  EXPECT_EQ(hash_after({prefab, spawn, remove, "clear {}"}), hash_after({}));
}

TEST_F(PrefabsTest, ACopyKeepsItsMoment) {
  Do("spawn { prefab: 1 id_base: 100 }");
  const Prefabs copy = sim_.prefabs();
  const uint64_t hash = copy.hash();
  Do("delete_body { id: 101 }");
  Do("clear {}");
  EXPECT_THAT(Instances(), IsEmpty());
  EXPECT_EQ(copy.BodiesOf(100).size(), 11);
  EXPECT_EQ(copy.hash(), hash);
}

TEST_F(PrefabsTest, ErrorsNameTheirField) {
  const std::string ball = kBall + "bodies { shape: 1 }";
  EXPECT_TRUE(Fails(Register(0, ball), "create_prefab.id"));
  EXPECT_TRUE(Fails(Register(1, ball), "create_prefab.id", Code::kAlreadyExists));
  EXPECT_TRUE(Fails(Register(2, kBall), "create_prefab.scene.bodies"));
  EXPECT_TRUE(Fails(Register(2, ball + "spawns {}"), "create_prefab.scene.spawns"));
  EXPECT_TRUE(Fails(Register(2, ball + "prefabs {}"), "create_prefab.scene.prefabs"));
  EXPECT_TRUE(
      Fails(Register(2, ball + "bodies { id: 0x7FFFFFFF shape: 1 }"), "create_prefab.scene"));
  EXPECT_TRUE(Fails(Register(2, "bodies { shape: 2 }"), "create_prefab.scene.bodies[0].shape",
                    Code::kNotFound));
  EXPECT_TRUE(Fails("delete_prefab { id: 2 }", "delete_prefab.id", Code::kNotFound));
  EXPECT_TRUE(
      Fails("delete_shape { id: 0x80000000 }", "delete_shape.id", Code::kFailedPrecondition));

  EXPECT_TRUE(Fails("spawn { prefab: 2 id_base: 100 }", "spawn.prefab", Code::kNotFound));
  EXPECT_TRUE(Fails("spawn { prefab: 1 }", "spawn.id_base"));
  EXPECT_TRUE(Fails("spawn { prefab: 1 id_base: 0x7FFFFFF5 }", "spawn.id_base"));
  Do("spawn { prefab: 1 id_base: 0x7FFFFFF4 }");
  EXPECT_TRUE(Fails("spawn { prefab: 1 id_base: 100 rotation {} }", "spawn.rotation"));
  EXPECT_TRUE(Fails("spawn { prefab: 1 id_base: 100 position { y: 999999 } }", "spawn.position"));
  Do("spawn { prefab: 1 id_base: 100 }");
  for (const int base : {90, 100, 110}) {
    EXPECT_TRUE(Fails(absl::StrCat("spawn { prefab: 1 id_base: ", base, "}"), "spawn.id_base",
                      Code::kAlreadyExists));
  }
  Do("spawn { prefab: 1 id_base: 89 }");
}

TEST_F(PrefabsTest, NumbersAndWorkAreBounded) {
  simulation::RequestScope request{.prefab_work = simulation::RequestScope::kMaxPrefabWork - 50};
  const std::string field = "batches[0].commands[0].";
  EXPECT_FALSE(sim_.Apply(BatchOf({"spawn { prefab: 1 id_base: 100 }"}), 0, request).has_error());
  EXPECT_TRUE(
      sim_.Apply(BatchOf({"spawn { prefab: 1 id_base: 200 }", ""}), 0, request).has_error());
  EXPECT_TRUE(Refused(sim_.Apply(BatchOf({"spawn { prefab: 1 id_base: 200 }"}), 0, request),
                      Code::kResourceExhausted, field + "spawn.prefab"));
  EXPECT_TRUE(Refused(sim_.Apply(BatchOf({"delete_instance { id: 100 }"}), 0, request),
                      Code::kResourceExhausted, field + "delete_instance.id"));

  v1::Batch batch;
  const v1::Batch prefab = BatchOf({Register(1, "bodies { motion: MOTION_STATIC }")});
  for (size_t id = 2; id <= Prefabs::kMaxPrefabs; ++id) {
    (*batch.add_commands() = prefab.commands(0)).mutable_create_prefab()->set_id(id);
  }
  for (size_t i = 1; i < Prefabs::kMaxInstances; ++i) {
    v1::Spawn& spawn = *batch.add_commands()->mutable_spawn();
    spawn.set_prefab(2);
    spawn.set_id_base(1000 + i);
  }
  EXPECT_TRUE(Equals(sim_.Apply(batch).error(), ""));
  EXPECT_TRUE(Fails("spawn { prefab: 2 id_base: 500 }", "spawn.id_base", Code::kResourceExhausted));
  EXPECT_TRUE(Fails(Register(9999, "bodies { motion: MOTION_STATIC }"), "create_prefab.id",
                    Code::kResourceExhausted));
}

}  // namespace
}  // namespace taut::test

// Large shapes and prefabs, through a real server.
#include <future>
#include <limits>
#include <string>

#include "google/protobuf/util/json_util.h"
#include "server/simulation/state_machine/simulation.h"
#include "tests/e2e/server_fixture.h"
#include "tests/support/levels.h"

namespace taut::test {
namespace {

using testing::HasSubstr;

v1::Shape Uploaded(const std::string& key) {
  v1::Shape shape;
  shape.set_upload(key);
  return shape;
}

class LevelsTest : public ServerFixture {
 protected:
  // As it is, without the client's own uploading.
  absl::Status CreateInline(const std::string& world, v1::Scene scene) {
    v1::CreateWorldRequest request;
    request.set_world(world);
    *request.mutable_scene() = std::move(scene);
    return client_.Call(request).status();
  }

  v1::Shape GetShape(const std::string& world, uint32_t id) {
    return Must(Call<v1::GetShapeRequest>(absl::StrCat("world: '", world, "' id: ", id))).shape();
  }

  double RestingHeight(const std::string& world) {
    Must(client_.Step(world, 90));
    return Must(client_.GetBody(world, 2)).body().position().y();
  }
};

TEST_F(LevelsTest, AMillionTrianglesUploadWhileAWorldTicksAndAreHeldOnce) {
  // With one thread, a tick that ran during the upload did not share it with the preparation.
  auto server = Must(client::PrivateServer::Start({.threads = 1}));
  const client::Client client = Connect(server.address());
  Must(client.CreateWorld("game", SmallScene()));
  const v1::Shape level = GroundMesh(708);
  auto upload = std::async(std::launch::async, [&] { return client.UploadShape(level); });
  int ticks = 0;
  for (; upload.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready; ++ticks) {
    Must(client.Step("game", 1));
  }
  const std::string key = Must(upload.get()).key();
  EXPECT_GT(ticks, 0);

  Must(client.CreateWorld("first", SceneOn(Uploaded(key))));
  const int64_t with_one = MemoryKib(server.pid());
  for (int i = 0; i < 9; ++i)
    Must(client.CreateWorld(absl::StrCat("w", i), SceneOn(Uploaded(key))));
  Must(client.Step("w8", 90));
  EXPECT_NEAR(Must(client.GetBody("w8", 2)).body().position().y(), 0.25, 0.01);
  EXPECT_LT(MemoryKib(server.pid()), with_one + 16 * 1024);  // less than its definition
  EXPECT_EQ(Must(client.DownloadShape(key)).SerializeAsString(), level.SerializeAsString());
}

TEST_F(LevelsTest, TheLargestHeightFieldUploads) {
  Must(client_.CreateWorld("x", SceneOn(GroundField(4096, -0.5F))));
  EXPECT_NEAR(RestingHeight("x"), -0.25, 0.01);
  EXPECT_TRUE(GetShape("x", 1).has_upload());
}

TEST_F(LevelsTest, InlineAndUploadedShapesGiveTheSameWorld) {
  const v1::Scene scene = SceneOn(GroundMesh(100));
  Must(CreateInline("inline", scene));
  const std::string key = GetShape("inline", 1).upload();
  EXPECT_EQ(Must(client_.UploadShape(scene.shapes(0))).key(), key);
  Must(client_.CreateWorld("by-key", SceneOn(Uploaded(key))));
  EXPECT_EQ(RestingHeight("inline"), RestingHeight("by-key"));

  auto local = Must(simulation::Simulation::Create(scene));
  simulation::Report changes;
  for (int tick = 0; tick < 90; ++tick) local.Step(changes);
  EXPECT_EQ(Version("inline").hash(), local.version().hash());
  EXPECT_EQ(Version("by-key").hash(), local.version().hash());
}

TEST_F(LevelsTest, AnInlineShapeIsDroppedWithItsLastWorld) {
  Must(CreateInline("x", SceneOn(GroundMesh(100))));
  const std::string key = GetShape("x", 1).upload();
  Must(client_.DownloadShape(key));
  Must(client_.DeleteWorld("x"));
  EXPECT_TRUE(Eventually([&] { return !client_.DownloadShape(key).ok(); }));
  EXPECT_TRUE(Refused(client_.CreateWorld("x", SceneOn(Uploaded(key))), Code::kNotFound,
                      "scene.shapes[0].upload"));
}

TEST_F(LevelsTest, EveryKindComesBackFromItsParts) {
  v1::Shape mesh = GroundMesh(300);
  v1::Shape field = GroundField(600);
  const auto material = Parse<v1::Material>("id: 7 friction: 0.1");
  for (int i = 0; i < 2; ++i) {
    *mesh.mutable_mesh()->add_materials() = material;
    *field.mutable_height_field()->add_materials() = material;
  }
  for (int i = 0; i < 2 * 300 * 300; ++i) mesh.mutable_mesh()->add_triangle_materials(i % 3 / 2);
  for (int i = 0; i < 2 * 600 * 600; ++i)
    field.mutable_height_field()->add_triangle_materials(i % 3 / 2);
  for (int i = 0; i < 600 * 600; i += 5) field.mutable_height_field()->add_holes(i);
  v1::Shape compound;
  for (int i = 0; i < 3000; ++i) {
    *compound.mutable_compound()->add_children() = Parse<v1::CompoundChild>(
        absl::StrCat("convex_hull { points: [{}, { x: 1 }, { y: 1 }, { z: 1 }] } rotation { w: 1 } "
                     "relative_density: 1 position { x: ",
                     i, " }"));
  }
  for (const v1::Shape& shape : {mesh, field, compound, Parse<v1::Shape>("sphere { radius: 2 }")}) {
    const std::string key = Must(client_.UploadShape(shape)).key();
    EXPECT_TRUE(Must(client_.DownloadShape(key)).SerializeAsString() == shape.SerializeAsString())
        << shape.kind_case();
    Must(client_.ForEachPage(Parse<v1::GetUploadRequest>("key: '" + key + "'"),
                             [](const auto& page) { EXPECT_LT(page.ByteSizeLong(), 2 << 20); }));
    EXPECT_TRUE(Refused(Call<v1::GetUploadRequest>("page_token: '999' key: '" + key + "'"),
                        Code::kInvalidArgument, "page_token"));
  }
}

TEST_F(LevelsTest, TrianglesWithoutAreaAreCounted) {
  v1::Shape shape = GroundMesh(2);
  for (const int index : {0, 0, 1, 0, 1, 2}) shape.mutable_mesh()->add_indices(index);
  EXPECT_EQ(Must(client_.UploadShape(shape)).dropped_triangles(), 2);
  Must(client_.CreateWorld("x", SceneOn(shape)));
  EXPECT_EQ(GetShape("x", 1).dropped_triangles(), 2);
  Must(client_.CreateWorld("copy", SceneOn(GetShape("x", 1))));
  EXPECT_EQ(Version("copy").hash(), Version("x").hash());
}

TEST_F(LevelsTest, ABadShapeIsRefusedWithItsPlaceHoweverItComes) {
  const auto expect_refused = [&](const v1::Shape& shape, const std::string& field) {
    EXPECT_TRUE(Refused(client_.UploadShape(shape), Code::kInvalidArgument, field));
    const std::string in_scene = "scene.shapes[0]." + field;
    EXPECT_TRUE(
        Refused(client_.CreateWorld("x", SceneOn(shape)), Code::kInvalidArgument, in_scene));
    EXPECT_TRUE(Refused(CreateInline("x", SceneOn(shape)), Code::kInvalidArgument, in_scene));

    auto request = Parse<v1::StepRequest>(
        "world: 'w' batches {} batches { commands { wake_body { id: 2 } } }");
    *request.mutable_batches(0)->add_commands()->mutable_create_shape() = shape;
    const v1::StepResponse reply = Must(client_.Call(request));
    const std::string in_batch = "batches[0].commands[0].create_shape." + field;
    EXPECT_TRUE(Refused(reply.results(0), Code::kInvalidArgument, in_batch));
    EXPECT_FALSE(reply.results(1).has_error());
    EXPECT_TRUE(Refused(client_.Apply("w", request.batches(0)), Code::kInvalidArgument, in_batch));
  };
  v1::Shape shape = GroundMesh(300);
  shape.mutable_mesh()->set_indices(500'000, 301 * 301);
  expect_refused(shape, "mesh.indices[500000]");
  shape.mutable_mesh()->set_coordinates(3 * 90'000 + 1, std::numeric_limits<float>::quiet_NaN());
  expect_refused(shape, "mesh.vertices[90000].y");
  shape.mutable_mesh()->add_vertices();
  EXPECT_TRUE(Refused(CreateInline("x", SceneOn(shape)), Code::kInvalidArgument,
                      "scene.shapes[0].mesh.coordinates"));
  shape = GroundField(600);
  shape.mutable_height_field()->set_heights(300'000, std::numeric_limits<float>::infinity());
  expect_refused(shape, "height_field.heights[300000]");

  shape = GroundMesh(1);
  shape.mutable_mesh()->mutable_indices()->Resize(3 * (limits::kMaxMeshTriangles + 1), 0);
  EXPECT_THAT(client_.UploadShape(shape).status().ToString(),
              HasSubstr("mesh.indices: must number from"));
}

TEST_F(LevelsTest, APartOfALevelLoadsOnceThoughRetriedAndUnloads) {
  v1::Batch load = BatchOf(
      {"create_prefab { id: 1 }", "spawn { prefab: 1 id_base: 100 position { x: 200 y: 5 } }"});
  *load.mutable_commands(0)->mutable_create_prefab()->mutable_scene() = SceneOn(GroundMesh(300));
  load.set_request_id("load");
  EXPECT_THAT(Must(client_.Apply("w", load)).created_ids(), testing::ElementsAre(1));
  EXPECT_TRUE(Must(client_.Apply("w", load)).repeated_request());
  Must(client_.Step("w", 90));
  EXPECT_NEAR(Must(client_.GetBody("w", 102)).body().position().y(), 5.25, 0.01);
  EXPECT_TRUE(Equals(Must(client_.GetWorld("w")).counts(),
                     "shapes: 5 bodies: 6 constraints: 1 groups: 1 prefabs: 1 instances: 1"));
  EXPECT_TRUE(Equals(Must(Call<v1::ListInstancesRequest>("world: 'w'")).instances(0),
                     "id: 100 prefab: 1 bodies: [101, 102]"));
  EXPECT_TRUE(GetShape("w", Must(Call<v1::ListPrefabsRequest>("world: 'w'")).prefabs(0).shapes(0))
                  .has_upload());

  const auto unloaded = Must(Call<v1::StepRequest>(R"(world: 'w' batches {
    commands { delete_instance { id: 100 } } commands { delete_prefab { id: 1 } } })"));
  EXPECT_THAT(unloaded.changes().removed_bodies(), testing::ElementsAre(101, 102));
  EXPECT_TRUE(
      Equals(Must(client_.GetWorld("w")).counts(), "shapes: 3 bodies: 4 constraints: 1 groups: 1"));
}

TEST_F(LevelsTest, TheCommandUploadsASceneFilesLargeMesh) {
  v1::Scene scene = SceneOn(GroundMesh(220));
  v1::Mesh& mesh = *scene.mutable_shapes(0)->mutable_mesh();
  for (int i = 0; i < mesh.coordinates_size(); i += 3) {
    v1::Vec3& vertex = *mesh.add_vertices();
    vertex.set_x(mesh.coordinates(i));
    vertex.set_z(mesh.coordinates(i + 2));
  }
  mesh.clear_coordinates();
  std::string json;
  ASSERT_TRUE(google::protobuf::util::MessageToJsonString(scene, &json).ok());
  const ScratchDirectory directory;
  const Exit exit = RunToEnd(
      {kTaut, "create", "x", directory.Write("level.json", json), "--server", server_.address()});
  ASSERT_EQ(exit.status, 0) << exit.err;
  Must(CreateInline("inline", scene));
  EXPECT_EQ(Version("x").hash(), Version("inline").hash());
  EXPECT_NEAR(RestingHeight("x"), 0.25, 0.01);
}

}  // namespace
}  // namespace taut::test

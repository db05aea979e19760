// Saves, loads, forks and exports, through a real server.
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "grpcpp/create_channel.h"
#include "server/transfer/quota.h"
#include "taut/client/scene_file.h"
#include "taut/v1/world_service.grpc.pb.h"
#include "tests/support/levels.h"
#include "tests/support/saves.h"
#include "tests/transfer/transfer_fixture.h"

namespace taut::test {
namespace {

using client::Client;
using client::PrivateServer;
using testing::ContainsRegex;

constexpr char kKick[] = "apply_impulse { id: 2 impulse { x: 30 y: 20 } }";

class SavesTest : public TransferFixture {
 protected:
  struct OpenLoad {
    grpc::ClientContext context;
    v1::LoadWorldResponse response;
    std::unique_ptr<grpc::ClientWriter<v1::LoadWorldRequest>> stream;
  };

  std::unique_ptr<OpenLoad> BeginLoad(const std::vector<std::string>& parts) {
    auto load = std::make_unique<OpenLoad>();
    load->stream = stub_.LoadWorld(&load->context, &load->response);
    for (const std::string& part : parts) load->stream->Write(Parse<v1::LoadWorldRequest>(part));
    return load;
  }

  absl::Status LoadParts(const std::vector<std::string>& parts) {
    const auto load = BeginLoad(parts);
    load->stream->WritesDone();
    const grpc::Status status = load->stream->Finish();
    return {static_cast<Code>(status.error_code()), status.error_message()};
  }

  std::string Save(const std::string& world = "w", bool history = false) {
    return Must(client_.SaveWorld(world, history)).data();
  }

  // With gRPC's default limit on a message.
  v1::WorldService::Stub stub_{
      grpc::CreateChannel(server_.address(), grpc::InsecureChannelCredentials())};
};

v1::Scene WallAndSleepingCubes() {
  auto scene = Parse<v1::Scene>(R"(
    shapes { id: 1 box { half_extents { x: 50 y: 1 z: 50 } } }
    shapes { id: 2 box { half_extents { x: 0.5 y: 0.5 z: 0.5 } } }
    shapes { id: 3 box { half_extents { x: 0.2 y: 1.2 z: 1.2 } } }
    bodies { id: 100 shape: 1 motion: MOTION_STATIC position { y: -1 } }
    bodies { id: 101 shape: 3 motion: MOTION_KINEMATIC position { x: -1.5 y: 1.3 z: 0.8 }
             linear_velocity { x: 3 } })");
  for (int i = 0; i < 27; ++i) {
    *scene.add_bodies() =
        Parse<v1::Body>(absl::StrCat("id: ", i + 1, " shape: 2 asleep: true position { x: ", i % 3,
                                     " y: ", i / 9, ".5 z: ", i / 3 % 3, " }"));
  }
  return scene;
}

class MidContactTest : public SavesTest, public testing::WithParamInterface<bool> {};

TEST_P(MidContactTest, EveryLaterHashAndSaveEqualsTheUnbrokenRuns) {
  constexpr int kTicks = 120;
  const bool history = GetParam();
  Must(client_.CreateWorld("wall", WallAndSleepingCubes(), v1::CLOCK_MANUAL, history ? 20 : 0));
  std::map<int, uint64_t> hashes;
  std::map<int, std::string> saves = {{0, Save("wall", history)}};
  for (int tick = 1; tick <= kTicks; ++tick) {
    hashes[tick] = Step(1, "wall");
    if (tick % 10 == 0) saves[tick] = Save("wall", history);
  }
  ASSERT_GT(Must(client_.GetBody("wall", 4)).body().position().x(), 2);

  for (const auto& [from, save] : saves) {
    const PrivateServer server = Must(PrivateServer::Start({.threads = 1 + from / 10 % 2}));
    const Client other = Connect(server.address());
    Must(other.LoadWorld("copy", save));
    for (int tick = from; tick <= kTicks; ++tick) {
      SCOPED_TRACE(absl::StrCat("from ", from, ", at ", tick));
      if (tick > from) {
        ASSERT_EQ(Must(other.Step("copy", 1)).version().hash(), hashes[tick]);
      }
      if (tick % 10 != 0) continue;
      ASSERT_TRUE(Must(other.SaveWorld("copy", history)).data() == saves[tick]);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(WithHistory, MidContactTest, testing::Bool());

TEST_F(SavesTest, ALoadedWorldHasTheMomentTheHistoryAndTheWaitingBatches) {
  Step(40);
  ApplyAt(45, kKick);
  const v1::SaveWorldResponse save = Must(client_.SaveWorld("w", /*history=*/true));
  EXPECT_TRUE(Equals(save.version(), Version().DebugString()));
  const v1::World loaded = Must(client_.LoadWorld("copy", save.data()));
  EXPECT_EQ(loaded.version().revision(), Version().revision());
  EXPECT_NE(loaded.version().epoch(), Version().epoch());
  EXPECT_EQ(loaded.oldest_tick(), 10);
  EXPECT_FALSE(loaded.has_upgrade());
  EXPECT_TRUE(Equals(Must(Call<v1::ListSourcesRequest>("world: 'copy'")).sources().at(0),
                     "name: 'ann' sequence: 45"));

  for (const char* world : {"w", "copy"}) ApplyAt(15, kKick, world);
  EXPECT_EQ(Step(10, "copy"), Step(10));
  EXPECT_EQ(Must(client_.LoadWorld("plain", Save())).oldest_tick(), 50);
}

TEST_F(SavesTest, ASaveMayBeLargerThanAnyRequest) {
  v1::Shape ground = GroundField(2950);
  std::minstd_rand random(1);
  for (float& height : *ground.mutable_height_field()->mutable_heights()) {
    height = static_cast<float>(random()) * 1e-10F;
  }
  v1::Scene scene = SceneOn(ground);
  ground.set_id(9);
  ground.mutable_height_field()->set_heights(0, 1);
  *scene.add_shapes() = std::move(ground);
  Must(client_.CreateWorld("level", std::move(scene)));
  Step(30, "level");
  const std::string save = Save("level");
  EXPECT_GT(save.size(), 64 << 20);
  Must(client_.LoadWorld("copy", save));
  EXPECT_EQ(Step(30, "copy"), Step(30, "level"));
}

TEST_F(SavesTest, ALoadedShapeCanBeReadAsAnUpload) {
  Must(client_.CreateWorld("level", SceneOn(GroundMesh(120))));
  const PrivateServer server = Must(PrivateServer::Start());
  const Client other = Connect(server.address());
  Must(other.LoadWorld("copy", Save("level")));
  const auto shape = Must(other.Call(Parse<v1::GetShapeRequest>("world: 'copy' id: 1"))).shape();
  EXPECT_EQ(Must(other.DownloadShape(shape.upload())).mesh().indices_size(), 6 * 120 * 120);
}

TEST_F(SavesTest, ASaveOfAnotherSimulationVersionLoadsAsAnUpgrade) {
  Step(5);
  const std::string path = scratch_.Write("other", WithSimulationVersion(Save(), 77));
  EXPECT_THAT(Taut({"load", "copy", path}), Exits(0, "it is from simulation version 77"));
  const v1::World world = Must(client_.GetWorld("copy"));
  EXPECT_EQ(world.upgrade().from_simulation_version(), 77);
  EXPECT_TRUE(Equals(world.counts(), Must(client_.GetWorld("w")).counts().DebugString()));
}

TEST_F(SavesTest, ARefusedLoadChangesNothing) {
  const std::string save = Save();
  std::string damaged = save;
  damaged[save.size() / 2] ^= 1;
  const uint64_t epoch = Version().epoch();
  for (const std::string& bad : {damaged, save.substr(0, save.size() - 1), std::string()}) {
    for (const char* world : {"w", "new"}) {
      const auto refused = client_.LoadWorld(world, bad, v1::CLOCK_MANUAL, /*replace=*/true);
      EXPECT_THAT(std::string(refused.status().message()), testing::StartsWith("data: "));
    }
  }
  EXPECT_TRUE(Refused(client_.LoadWorld("w", save), Code::kAlreadyExists, "world"));
  EXPECT_TRUE(Refused(client_.LoadWorld("../w", save), Code::kInvalidArgument, "world"));
  EXPECT_TRUE(Refused(client_.LoadWorld("new", save, static_cast<v1::Clock>(9)),
                      Code::kInvalidArgument, "clock"));
  EXPECT_TRUE(Refused(LoadParts({}), Code::kInvalidArgument, "world"));
  EXPECT_TRUE(
      Refused(LoadParts({"world: 'new'", "replace: true"}), Code::kInvalidArgument, "replace"));
  EXPECT_EQ(Version().epoch(), epoch);
  EXPECT_TRUE(Refused(client_.SaveWorld("new"), Code::kNotFound, "world"));
  EXPECT_TRUE(Refused(client_.ExportScene("new"), Code::kNotFound, "world"));
  Must(client_.LoadWorld("new", save));
}

TEST_F(SavesTest, ALoadCanReplaceAWorldAndStartItsClock) {
  const std::string save = Save();
  client::Watch watch = client_.WatchWorld("w");
  ASSERT_TRUE(Must(watch.Next()));
  EXPECT_EQ(Must(client_.LoadWorld("w", save, v1::CLOCK_REAL_TIME, true)).version().tick(), 0);
  EXPECT_FALSE(Must(watch.Next()));
  EXPECT_TRUE(Eventually([&] { return Version().tick() > 2; }));
}

TEST_F(SavesTest, TransfersAreCountedAndACancelledOneLeavesNothing) {
  std::vector<std::unique_ptr<OpenLoad>> loads;
  ASSERT_TRUE(Eventually([&] {
    loads.push_back(BeginLoad({absl::StrCat("world: 'slow", loads.size(), "' data: 'x'")}));
    return absl::IsResourceExhausted(LoadParts({"world: 'w'"}));
  }));
  EXPECT_GE(loads.size(), transfer::kMaxTransfers);
  EXPECT_TRUE(Refused(client_.SaveWorld("w"), Code::kResourceExhausted, "world"));
  EXPECT_TRUE(Refused(client_.ForkWorld("w", "copy"), Code::kResourceExhausted, "world"));

  for (const auto& load : loads) {
    load->context.TryCancel();
    EXPECT_FALSE(load->stream->Finish().ok());
  }
  EXPECT_TRUE(Eventually([&] { return client_.ForkWorld("w", "slow0").ok(); }));
  EXPECT_EQ(Must(Call<v1::ListWorldsRequest>("")).worlds_size(), 2);
}

TEST_F(SavesTest, ANameThatAStalledLoadHoldsIsNotSaidToExist) {
  // Whichever of two comes second is refused, and the other stalls.
  const auto expect_held = [&](const std::string& first_part, const std::string& reason) {
    std::vector<std::unique_ptr<OpenLoad>> loads;
    absl::Status status;
    EXPECT_TRUE(Eventually([&] {
      loads.push_back(BeginLoad({first_part}));
      status = LoadParts({first_part});
      return absl::IsAborted(status);
    }));
    EXPECT_THAT(status.ToString(), ContainsRegex(reason));
    EXPECT_TRUE(Refused(client_.CreateWorld("w"), Code::kAlreadyExists, "world"));
    for (const auto& load : loads) {
      load->context.TryCancel();
      EXPECT_FALSE(load->stream->Finish().ok());
    }
  };
  expect_held("world: 'new'", "world: \"new\" is being created by another call");
  expect_held("world: 'w' replace: true", "world: \"w\" is being replaced by another call");
  EXPECT_TRUE(Eventually([&] { return client_.CreateWorld("new").ok(); }));
}

TEST_F(SavesTest, TheServerStopsWhileTransfersAreStalled) {
  Must(client_.CreateWorld("rain", RainScene(30'000)));
  grpc::ClientContext context;
  const auto saving = stub_.SaveWorld(&context, Parse<v1::SaveWorldRequest>("world: 'rain'"));
  v1::SaveWorldResponse part;
  ASSERT_TRUE(saving->Read(&part));
  EXPECT_EQ(part.data().size(), transfer::kTransferPartBytes);
  const auto loading = BeginLoad({"world: 'slow'"});
  Step(1, "rain");
  EXPECT_EQ(server_.Stop(), absl::OkStatus());
  EXPECT_FALSE(loading->stream->Finish().ok());
}

TEST_F(SavesTest, AForkIsExactAndIndependent) {
  Must(Apply(kKick));
  const uint64_t at_ten = Step(10);
  Step(10);
  EXPECT_EQ(Must(client_.ForkWorld("w", "plain")).oldest_tick(), 20);
  Must(Call<v1::ForkWorldRequest>("world: 'w' new_world: 'deep' history: true"));
  EXPECT_EQ(Must(client_.Rewind("deep", 10)).version().hash(), at_ten);
  const uint64_t hash = Step(20);
  Must(client_.DeleteWorld("w"));
  EXPECT_EQ(Step(20, "plain"), hash);
  EXPECT_EQ(Step(30, "deep"), hash);

  EXPECT_TRUE(Refused(client_.ForkWorld("w", "x"), Code::kNotFound, "world"));
  EXPECT_TRUE(Refused(client_.ForkWorld("deep", "plain"), Code::kAlreadyExists, "new_world"));
  EXPECT_TRUE(Refused(client_.ForkWorld("deep", ""), Code::kInvalidArgument, "new_world"));
}

TEST_F(SavesTest, AnExportComesInPartsAndItsUploadsOutliveTheWorld) {
  v1::Scene scene = RainScene(20'000);
  *scene.add_shapes() = GroundMesh(120);
  scene.mutable_shapes(1)->set_id(2);
  Must(client_.CreateWorld("rain", scene));

  grpc::ClientContext context;
  const auto stream = stub_.ExportScene(&context, Parse<v1::ExportSceneRequest>("world: 'rain'"));
  v1::Scene joined;
  int parts = 0;
  for (v1::ExportSceneResponse response; stream->Read(&response); ++parts) {
    EXPECT_EQ(response.has_version(), parts == 0);
    EXPECT_LT(response.ByteSizeLong(), 2 << 20);
    joined.MergeFrom(response.part());
  }
  ASSERT_TRUE(stream->Finish().ok());
  EXPECT_GT(parts, 1);
  EXPECT_EQ(joined.bodies_size(), 20'000);
  Must(client_.DeleteWorld("rain"));
  EXPECT_EQ(Must(client_.DownloadShape(joined.shapes(1).upload())).mesh().indices_size(),
            6 * 120 * 120);
}

TEST_F(SavesTest, TheCommandExportsASceneThatRunsElsewhere) {
  Must(client_.CreateWorld("level", SceneOn(GroundMesh(120))));
  Step(10, "level");
  EXPECT_THAT(Taut({"export", "level", "-o", Path("level.json")}), Exits(0, "bodies 2"));
  const v1::Scene scene = Must(client::LoadScene(Path("level.json")));
  EXPECT_EQ(scene.shapes(0).mesh().indices_size(), 6 * 120 * 120);
  EXPECT_EQ(scene.bodies(1).position().y(),
            Must(client_.GetBody("level", 2)).body().position().y());
  EXPECT_THAT(RunToEnd({kTaut, "run", Path("level.json"), "--ticks", "5"}), Exits(0, "hash"));
}

TEST_F(SavesTest, TheCommandSavesLoadsForksAndRewinds) {
  EXPECT_THAT(Taut({"create", "x", kExampleScene, "--history-ticks", "20"}), Exits(0, "created"));
  const uint64_t at_five = Step(5, "x");
  Step(10, "x");
  const std::string file = Path("x.save");
  EXPECT_THAT(Taut({"save", "x", "-o", file, "--history"}), Exits(0, "saved x: tick 15"));
  EXPECT_THAT(Taut({"load", "w", file}), Exits(1, "exists"));
  EXPECT_THAT(Taut({"load", "w", file, "--replace"}), Exits(0, "loaded w: tick 15"));
  EXPECT_THAT(Taut({"fork", "w", "y", "--history"}), Exits(0, "created y: tick 15"));
  EXPECT_THAT(Taut({"rewind", "y", "5"}), Exits(0, "rewound y: tick 5"));
  EXPECT_EQ(Version("y").hash(), at_five);
  EXPECT_THAT(Taut({"rewind", "y", "6"}), Exits(1, "only at 5"));

  const std::string before = ReadFile(file);
  EXPECT_THAT(Taut({"save", "absent", "-o", file}), Exits(1, "does not exist"));
  EXPECT_TRUE(ReadFile(file) == before);
  EXPECT_THAT(Taut({"save", "x", "-o", Path("no/x")}), Exits(1, "cannot write"));
  EXPECT_THAT(Taut({"load", "z", kExampleScene}), Exits(1, "demolition.json: "));
}

TEST_F(SavesTest, DiffNamesTheBodyAndTheField) {
  const std::string a = scratch_.Write("a", Save());
  Must(Apply("update_body { body { id: 3 friction: 0.25 } }"));
  const std::string b = scratch_.Write("b", Save());
  const Exit same = RunToEnd({kTaut, "diff", a, a});
  EXPECT_EQ(same.status, 0);
  EXPECT_EQ(same.out, "");
  EXPECT_THAT(RunToEnd({kTaut, "diff", a, b}), Exits(1, "body 3: friction: 0.6 != 0.25"));
  EXPECT_THAT(RunToEnd({kTaut, "diff", a, b, "--limit", "0"}), Exits(1, "differences in all"));
  EXPECT_THAT(RunToEnd({kTaut, "diff", a, Path("c")}), Exits(2, "/c: No such file"));
  EXPECT_THAT(RunToEnd({kTaut, "diff", a, kExampleScene}), Exits(2, "demolition.json: "));
}

TEST_F(SavesTest, ThePredictionExampleIsPutRightByLateInput) {
  const Exit exit = RunToEnd({TAUT_BIN_DIR "/prediction", server_.address()});
  EXPECT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.out, ContainsRegex("^tick  21: hash [0-9a-f]+ is the server's\n"
                                      "tick  71: hash [0-9a-f]+ is mispredicted\n"
                                      "tick  79: late input for tick 70 moved [12] of the bodies\n"
                                      "tick  79: hash [0-9a-f]+ is the server's\n"
                                      "tick 140: hash [0-9a-f]+ is the server's\n$"));
}

}  // namespace
}  // namespace taut::test

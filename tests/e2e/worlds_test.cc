// The unary calls.
#include <cmath>
#include <csignal>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "server/simulation/state_machine/simulation.h"
#include "taut/client/scene_file.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using testing::ElementsAre;
using WorldsTest = ServerFixture;

TEST_F(WorldsTest, AWorldIsCreatedReadAndDeleted) {
  const v1::World world = Must(client_.GetWorld("w"));
  EXPECT_EQ(world.clock(), v1::CLOCK_MANUAL);
  EXPECT_TRUE(Equals(world.counts(), "shapes: 3 bodies: 4 constraints: 1 groups: 1"));
  EXPECT_TRUE(Equals(world.settings().gravity(), "y: -9.81"));
  EXPECT_TRUE(Refused(client_.CreateWorld("w"), Code::kAlreadyExists, "world"));

  Must(client_.DeleteWorld("w"));
  EXPECT_TRUE(Refused(client_.DeleteWorld("w"), Code::kNotFound, "world"));
  EXPECT_TRUE(Refused(client_.Step("w", 1), Code::kNotFound, "world"));
  const v1::Version again = Must(client_.CreateWorld("w", SmallScene())).version();
  EXPECT_EQ(again.hash(), world.version().hash());
  EXPECT_NE(again.epoch(), world.version().epoch());
}

TEST_F(WorldsTest, WorldsAreListedInPages) {
  for (const char* name : {"c", "a.1", "B_2-x"}) Must(client_.CreateWorld(name));
  std::vector<std::string> pages;
  Must(client_.ForEachPage(Parse<v1::ListWorldsRequest>("page_size: 2"), [&](const auto& page) {
    pages.emplace_back();
    for (const v1::World& world : page.worlds()) pages.back() += world.name() + " ";
  }));
  EXPECT_THAT(pages, ElementsAre("B_2-x a.1 ", "c w "));
}

TEST_F(WorldsTest, AnUpdateChangesAllThatItNamesOrNothing) {
  const auto update = [&](const std::string& text) {
    return Call<v1::UpdateWorldRequest>("world: 'w' " + text);
  };
  Must(update("settings { tick_rate: 30 substeps: 2 }"));
  const v1::World world =
      Must(update("clock: CLOCK_REAL_TIME update_mask { paths: 'settings.tick_rate' }")).world();
  EXPECT_EQ(world.settings().tick_rate(), 60);
  EXPECT_EQ(world.settings().substeps(), 2);
  EXPECT_EQ(world.version().revision(), 2);

  EXPECT_TRUE(Refused(update("clock: CLOCK_REAL_TIME settings { substeps: 0 }"),
                      Code::kInvalidArgument, "settings.substeps"));
  for (const std::string path : {"world", "settings.speed"}) {
    EXPECT_TRUE(Refused(update("update_mask { paths: '" + path + "' }"), Code::kInvalidArgument,
                        "update_mask.paths[0]"));
  }
  EXPECT_EQ(world.clock(), v1::CLOCK_MANUAL);
  EXPECT_TRUE(Equals(Must(client_.GetWorld("w")), world.DebugString()));
}

TEST_F(WorldsTest, EachKindOfObjectIsReadAndListed) {
  Must(Apply("ignore_pair { body_a: 4 body_b: 2 }"));
  Must(Apply("ignore_pair { body_a: 2 body_b: 3 }"));
  const std::string one = "world: 'w' id: 1";
  EXPECT_TRUE(Must(Call<v1::GetShapeRequest>(one)).shape().has_box());
  EXPECT_EQ(Must(Call<v1::GetBodyRequest>(one)).body().body().motion(), v1::MOTION_STATIC);
  EXPECT_EQ(Must(Call<v1::GetConstraintRequest>(one)).constraint().tag(), 77);
  EXPECT_EQ(Must(Call<v1::GetGroupRequest>(one)).group().name(), "rig");
  EXPECT_TRUE(Refused(Call<v1::GetGroupRequest>("world: 'w' id: 2"), Code::kNotFound, "id"));

  const std::string all = "world: 'w'";
  EXPECT_EQ(Must(Call<v1::ListShapesRequest>(all)).shapes_size(), 3);
  EXPECT_EQ(Must(Call<v1::ListBodiesRequest>(all)).bodies_size(), 4);
  EXPECT_EQ(Must(Call<v1::ListConstraintsRequest>(all)).constraints_size(), 1);
  EXPECT_EQ(Must(Call<v1::ListGroupsRequest>(all)).version().revision(), 2);
  std::vector<std::string> pairs;
  Must(client_.ForEachPage(
      Parse<v1::ListIgnoredPairsRequest>("world: 'w' page_size: 1"),
      [&](const auto& page) { pairs.push_back(page.ignored_pairs(0).ShortDebugString()); }));
  EXPECT_THAT(pairs, ElementsAre("body_a: 2 body_b: 3", "body_a: 2 body_b: 4"));
}

TEST_F(WorldsTest, PagingSurvivesDeletionAndRefusesNonsense) {
  auto request = Parse<v1::ListBodiesRequest>("world: 'w' page_size: 2");
  request.set_page_token(Must(client_.Call(request)).next_page_token());
  Must(Apply("delete_body { id: 2 }"));
  const v1::ListBodiesResponse page = Must(client_.Call(request));
  EXPECT_EQ(page.bodies(0).body().id(), 3);
  EXPECT_EQ(page.next_page_token(), "");
  EXPECT_TRUE(Refused(Call<v1::ListBodiesRequest>("world: 'w' page_token: 'x'"),
                      Code::kInvalidArgument, "page_token"));
  EXPECT_TRUE(Refused(Call<v1::ListBodiesRequest>("world: 'w' page_size: 10001"),
                      Code::kInvalidArgument, "page_size"));
}

TEST_F(WorldsTest, AStepAppliesEachBatchByItselfThenTicks) {
  const v1::StepResponse reply = Must(Call<v1::StepRequest>(R"(
    world: 'w' ticks: 60
    batches { commands { delete_body { id: 2 } } commands { wake_body { id: 99 } } }
    batches { commands { create_body { shape: 3 position { z: 9 y: 100 } } }
              commands { delete_body { id: 3 } } })"));
  EXPECT_TRUE(Refused(reply.results(0), Code::kNotFound, "batches[0].commands[1].wake_body.id"));
  EXPECT_TRUE(Equals(reply.results(1), "created_ids: 0x80000000 revision: 1"));
  EXPECT_TRUE(Equals(reply.version(), Version().DebugString()));
  EXPECT_EQ(reply.version().revision(), 61);
  EXPECT_EQ(reply.tick_ms_size(), 60);
  EXPECT_GE(reply.stats().awake_bodies(), 1);

  const v1::Changes& changes = reply.changes();
  EXPECT_THAT(changes.removed_bodies(), ElementsAre(3));
  EXPECT_TRUE(
      Equals(changes.events(0), "kind: EVENT_KIND_CONSTRAINT_REMOVED id: 1 tag: 77 event_id: 1"));
  ASSERT_THAT(changes.bodies().ids(), ElementsAre(2, kFirstAssignedId));
  EXPECT_NEAR(changes.bodies().positions(4), 100 - 9.81 / 2, 0.1);
  EXPECT_NEAR(changes.bodies().linear_velocities(4), -9.81, 1e-3);
  EXPECT_EQ(changes.bodies().rotations(7), 1);
}

TEST_F(WorldsTest, AReportHoldsAllBodiesOrNoneAndAlwaysTheEvents) {
  const v1::Changes full = Must(Call<v1::StepRequest>("world: 'w' report: REPORT_FULL")).changes();
  EXPECT_TRUE(full.full());
  EXPECT_THAT(full.bodies().ids(), ElementsAre(1, 2, 3, 4));
  EXPECT_TRUE(
      Equals(Must(Call<v1::StepRequest>(R"(
    world: 'w' ticks: 200 report: REPORT_EVENTS_ONLY
    batches { commands { create_body { id: 9 tag: 5 shape: 3 position { x: 999999.99 }
                                       linear_velocity { x: 100 } } } })"))
                 .changes(),
             "events { kind: EVENT_KIND_BODY_OUT_OF_BOUNDS id: 9 tag: 5 tick: 1 event_id: 1 }"));
  EXPECT_EQ(Must(client_.GetBody("w", 9)).activity(), v1::ACTIVITY_SET_ASIDE);
}

TEST_F(WorldsTest, AWholeStepIsSafeToRetry) {
  const std::string request = R"(world: 'w' until_tick: 10
    batches { request_id: 'a' commands { create_body { shape: 3 position { y: 5 } } } })";
  const v1::StepResponse first = Must(Call<v1::StepRequest>(request));
  const v1::StepResponse second = Must(Call<v1::StepRequest>(request));
  EXPECT_EQ(first.version().tick(), 10);
  EXPECT_TRUE(Equals(second.version(), first.version().DebugString()));
  EXPECT_TRUE(second.results(0).repeated_request());
  EXPECT_THAT(second.results(0).created_ids(), ElementsAre(kFirstAssignedId));
}

TEST_F(WorldsTest, ARealTimeWorldTicksByItselfUntilItIsPaused) {
  Must(Call<v1::UpdateWorldRequest>("world: 'w' clock: CLOCK_REAL_TIME"));
  ASSERT_TRUE(Eventually([&] { return Version().tick() >= 5; }));
  EXPECT_TRUE(Refused(client_.Step("w", 1), Code::kFailedPrecondition, "ticks"));

  const v1::StepResponse reply = Must(Call<v1::StepRequest>(
      "world: 'w' batches { commands { create_body { id: 9 shape: 3 position { y: 50 } } } }"));
  EXPECT_EQ(reply.version().revision(), reply.results(0).revision() + 1);
  EXPECT_GT(reply.early_ms(), 0);
  EXPECT_NEAR(*(reply.changes().bodies().linear_velocities().end() - 2), -9.81 / 60, 1e-4);

  const v1::Version paused =
      Must(Call<v1::UpdateWorldRequest>("world: 'w' clock: CLOCK_MANUAL")).world().version();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_EQ(Must(client_.Step("w", 1)).version().tick(), paused.tick() + 1);
}

TEST_F(WorldsTest, ARealTimeWorldNeverRunsAheadAndCountsWhatItMisses) {
  const auto start = std::chrono::steady_clock::now();
  Must(client_.CreateWorld("live", {}, v1::CLOCK_REAL_TIME));
  ASSERT_TRUE(Eventually([&] { return Version("live").tick() >= 12; }));
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(199));

  kill(server_.pid(), SIGSTOP);
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  kill(server_.pid(), SIGCONT);
  EXPECT_TRUE(Eventually([&] {
    const v1::World world = Must(client_.GetWorld("live"));
    return world.overruns() > 0 && world.skipped_ticks() > 0;
  }));
}

TEST_F(WorldsTest, AnIdleServerUsesNoProcessorTime) {
  Must(client_.Step("w", 10));
  const auto jiffies = [&] {
    const std::vector<std::string> fields = absl::StrSplit(ServerProcFile("stat"), ' ');
    return fields[13] + " " + fields[14];
  };
  EXPECT_TRUE(Eventually([&] {
    const std::string before = jiffies();
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    return jiffies() == before;
  }));
}

TEST_F(WorldsTest, ADeadlineStopsALongStep) {
  Must(client_.CreateWorld("rain", RainScene(20'000)));
  EXPECT_EQ(client_.WithTimeout(absl::Milliseconds(200)).Step("rain", 100'000).status().code(),
            Code::kDeadlineExceeded);
  EXPECT_LT(Must(client_.Step("rain", 1)).version().tick(), 100'000);
}

TEST_F(WorldsTest, AGroupsQualityChangesWhileItRuns) {
  v1::Scene scene = Must(client::LoadScene(kExampleScene));
  scene.mutable_bodies(1)->set_mass(500);
  scene.mutable_settings()->set_tolerance(0);
  // The ball is too heavy for its chain, and hangs lower the more the joints give.
  const auto reach = [&](const std::string& world, int multiplier) {
    Must(client_.CreateWorld(world, scene));
    Must(client_.Step(world, 10));
    Must(client_.Apply(
        world,
        BatchOf({absl::StrCat("update_group { group { id: 1 multiplier: ", multiplier, " } }")})));
    Must(client_.Step(world, 40));
    const v1::Vec3 ball = Must(client_.GetBody(world, 2)).body().position();
    return std::hypot(ball.x(), ball.y() - 5);
  };
  EXPECT_LT(reach("boosted", 32), reach("plain", 1));
}

TEST(DeterminismTest, EveryThreadCountAndSimdLevelGivesTheLibrarysHash) {
  // Enough touching cubes that the solve is split between threads.
  v1::Scene scene = SmallScene();
  for (int i = 0; i < 1500; ++i) {
    const int level = i / 500;
    const int row = i / 20 % 25;
    *scene.add_bodies() =
        Parse<v1::Body>(absl::StrCat("shape: 2 position { x: ", i % 20 * 1.2 + level * 0.3,
                                     " y: ", 0.6 + level * 1.1, " z: ", 3 + row * 1.2, " }"));
  }
  const v1::Batch kick = BatchOf({"apply_impulse { id: 3 impulse { x: 2 } }"});
  auto local = Must(simulation::Simulation::Create(scene));
  local.Apply(kick);
  simulation::Report changes;
  for (int i = 0; i < 40; ++i) local.Step(changes);

  for (const SimdLevel level : SupportedSimdLevels()) {
    for (const int threads : {1, 3, 8}) {
      const std::string simd(SimdLevelName(level));
      const auto server = Must(client::PrivateServer::Start({.threads = threads, .simd = simd}));
      const client::Client client = Connect(server.address());
      const v1::GetServerResponse about = Must(client.Call(v1::GetServerRequest()));
      EXPECT_EQ(about.threads(), threads);
      EXPECT_EQ(about.simd(), simd);
      Must(client.CreateWorld("w", scene));
      Must(client.Apply("w", kick));
      const v1::StepResponse reply = Must(client.Step("w", 40));
      EXPECT_EQ(reply.version().hash(), local.version().hash()) << simd << " " << threads;
      EXPECT_LE(reply.stats().threads(), threads);
    }
  }
}

}  // namespace
}  // namespace taut::test

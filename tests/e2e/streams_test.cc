// The snapshot stream and the step stream.
#include <csignal>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using testing::ElementsAre;
using StreamsTest = ServerFixture;

v1::WatchWorldResponse Next(client::Watch& watch) {
  auto next = Must(watch.Next());
  if (!next) throw std::runtime_error("the stream ended");
  return *std::move(next);
}

// Each body's height, as a reader would keep it.
struct Mirror {
  void Apply(const v1::Changes& changes) {
    if (changes.full()) heights.clear();
    for (const uint32_t id : changes.removed_bodies()) heights.erase(id);
    for (int i = 0; i < changes.bodies().ids_size(); ++i) {
      heights[changes.bodies().ids(i)] = changes.bodies().positions(3 * i + 1);
    }
    events += changes.events_size();
  }

  std::map<uint32_t, double> heights;
  int events = 0;
};

std::map<uint32_t, double> Heights(const client::Client& client, const std::string& world) {
  Mirror mirror;
  const auto request = Parse<v1::StepRequest>("report: REPORT_FULL world: '" + world + "'");
  mirror.Apply(Must(client.Call(request)).changes());
  return mirror.heights;
}

TEST_F(StreamsTest, AWatchGivesAFullStateThenEditsAndTicksThenACleanEnd) {
  Must(client_.Step("w", 2));
  client::Watch watch = client_.WatchWorld("w");
  const v1::WatchWorldResponse first = Next(watch);
  EXPECT_TRUE(first.changes().full());
  EXPECT_THAT(first.changes().bodies().ids(), ElementsAre(1, 2, 3, 4));
  EXPECT_TRUE(Equals(first.version(), Version().DebugString()));

  Must(Apply("delete_body { id: 3 }"));
  const v1::WatchWorldResponse edit = Next(watch);
  EXPECT_EQ(edit.version().tick(), 2);
  EXPECT_TRUE(Equals(edit.changes(), R"(
    removed_bodies: 3 removed_constraints: 1
    events { kind: EVENT_KIND_CONSTRAINT_REMOVED id: 1 tag: 77 tick: 2 event_id: 1 })"));

  const v1::StepResponse step = Must(client_.Step("w", 1));
  Must(client_.DeleteWorld("w"));
  const v1::WatchWorldResponse tick = Next(watch);
  EXPECT_TRUE(Equals(tick.version(), step.version().DebugString()));
  EXPECT_TRUE(Equals(tick.changes(), step.changes().DebugString()));
  EXPECT_FALSE(Must(watch.Next()).has_value());
  EXPECT_TRUE(Refused(client_.WatchWorld("w").Next(), Code::kNotFound, "world"));
}

TEST_F(StreamsTest, AStalledReaderCostsLittleMemoryAndCatchesUp) {
  Must(client_.CreateWorld("rain", RainScene(3000)));
  client::Watch watch = Connect(server_.address()).WatchWorld("rain");
  Mirror mirror;
  mirror.Apply(Next(watch).changes());

  // Each round is 20 MB of snapshots, with one body removed and one event.
  const auto run = [&](int first, int last) {
    for (int round = first; round <= last; ++round) {
      Must(Call<v1::StepRequest>(
          absl::StrCat("world: 'rain' ticks: 100 report: REPORT_EVENTS_ONLY batches {",
                       "commands { create_constraint { body_b: ", round, " ball_socket {} } }",
                       "commands { delete_body { id: ", round, " } } }")));
    }
    return ServerMemoryKib();
  };
  const int64_t warm = run(1, 3);
  EXPECT_LT(run(4, 15), warm + 40 * 1024);

  int snapshots = 0;
  for (uint64_t tick = 0; tick < 1500; ++snapshots) {
    const v1::WatchWorldResponse snapshot = Next(watch);
    mirror.Apply(snapshot.changes());
    ASSERT_GT(snapshot.version().tick(), tick);
    tick = snapshot.version().tick();
  }
  EXPECT_LT(snapshots, 500);
  EXPECT_EQ(mirror.heights, Heights(client_, "rain"));
  EXPECT_EQ(mirror.events, 15);
}

TEST_F(StreamsTest, FrozenAndDeadReadersHoldUpNeitherTicksNorOtherReadersNorShutdown) {
  Must(client_.CreateWorld("rain", RainScene(3000)));
  Process frozen({kTaut, "watch", "rain", "--server", server_.address()});
  Process dead({kTaut, "watch", "rain", "--server", server_.address()});
  frozen.ReadLine();
  dead.ReadLine();
  frozen.Signal(SIGSTOP);
  dead.Signal(SIGKILL);

  client::Watch healthy = client_.WatchWorld("rain");
  Next(healthy);
  for (int tick = 1; tick <= 200; ++tick) {
    Must(client_.Step("rain", 1));
    ASSERT_EQ(Next(healthy).version().tick(), tick);
  }
  EXPECT_EQ(server_.Stop(), absl::OkStatus());
}

TEST_F(StreamsTest, ReadersThatLeaveFreeTheirPlaces) {
  for (int i = 0; i < 600; ++i) {
    client::Watch watch = client_.WatchWorld("w");
    Next(watch);
    watch.Cancel();
    ASSERT_EQ(watch.Next().status().code(), Code::kCancelled);
  }
}

TEST_F(StreamsTest, ALargeWorldGetsThroughEveryWay) {
  Must(client_.CreateWorld("big", RainScene(70'000)));
  client::Watch watch = client_.WatchWorld("big");
  Mirror mirror;
  mirror.Apply(Next(watch).changes());
  EXPECT_EQ(mirror.heights.size(), 70'000);
  EXPECT_GT(Must(client_.Step("big", 1)).ByteSizeLong(), 4 << 20);
  mirror.Apply(Next(watch).changes());
  EXPECT_EQ(mirror.heights, Heights(client_, "big"));

  int listed = 0;
  Must(client_.ForEachPage(Parse<v1::ListBodiesRequest>("world: 'big' page_size: 10000"),
                           [&](const v1::ListBodiesResponse& page) {
                             EXPECT_LT(page.ByteSizeLong(), 4 << 20);
                             listed += page.bodies_size();
                           }));
  EXPECT_EQ(listed, 70'000);
}

TEST_F(StreamsTest, AStepStreamRepliesAsStepDoesAndOutlivesABadBatch) {
  Must(client_.CreateWorld("twin", SmallScene()));
  client::StepStream stream = client_.OpenStepStream();
  for (int id = 1; id <= 20; ++id) {
    auto request = Parse<v1::StepRequest>(
        absl::StrCat("world: 'w' ticks: 2 batches { commands { apply_force { id: ", id,
                     " force { x: 9 } } } }"));
    const v1::StepResponse streamed = Must(stream.Step(request));
    request.set_world("twin");
    const v1::StepResponse unary = Must(client_.Call(request));
    EXPECT_EQ(streamed.version().hash(), unary.version().hash());
    EXPECT_TRUE(Equals(streamed.changes(), unary.changes().DebugString()));
    EXPECT_EQ(streamed.results(0).has_error(), id != 2 && id != 3);
  }
  for (int i = 0; i < 2; ++i) {
    EXPECT_TRUE(Refused(stream.Step(Parse<v1::StepRequest>("world: 'twin'")),
                        Code::kFailedPrecondition, "world"));
  }
}

TEST_F(StreamsTest, AStepStreamMissesNothingBetweenItsReplies) {
  Must(Call<v1::UpdateWorldRequest>("world: 'w' clock: CLOCK_REAL_TIME"));
  client::StepStream stream = client_.OpenStepStream();
  Mirror mirror;
  mirror.Apply(
      Must(stream.Step(Parse<v1::StepRequest>("world: 'w' report: REPORT_FULL"))).changes());
  Must(Apply("delete_body { id: 3 }"));
  Must(Apply("teleport { id: 4 position { x: -5 y: 7 } }"));
  const uint64_t tick = Version().tick();
  ASSERT_TRUE(Eventually([&] { return Version().tick() > tick + 10; }));
  Must(Call<v1::UpdateWorldRequest>("world: 'w' clock: CLOCK_MANUAL"));

  mirror.Apply(Must(stream.Step(Parse<v1::StepRequest>("world: 'w'"))).changes());
  EXPECT_EQ(mirror.heights, Heights(client_, "w"));
  EXPECT_EQ(mirror.events, 1);

  Must(client_.DeleteWorld("w"));
  EXPECT_TRUE(Refused(stream.Step(Parse<v1::StepRequest>("world: 'w'")), Code::kNotFound, "world"));
}

TEST_F(StreamsTest, ManyClientsShareOneWorldAndLoseNoCommand) {
  std::vector<std::jthread> players(8);
  for (std::jthread& player : players) {
    player = std::jthread([&] {
      client::StepStream stream = Connect(server_.address()).OpenStepStream();
      const auto request =
          Parse<v1::StepRequest>("world: 'w' ticks: 1 batches { commands { create_group {} } }");
      for (int i = 0; i < 100; ++i) EXPECT_EQ(stream.Step(request).status(), absl::OkStatus());
    });
  }
  players.clear();
  const v1::World world = Must(client_.GetWorld("w"));
  EXPECT_EQ(world.counts().groups(), 801);
  EXPECT_EQ(world.version().tick(), 800);
}

// One call of any kind on the world "churn", abandoned early if it is long or a stream.
absl::Status CallAtRandom(const client::Client& client, std::mt19937& random) {
  switch (random() % 7) {
    case 0:
      return client.CreateWorld("churn", SmallScene()).status();
    case 1:
      return random() % 4 == 0 ? client.DeleteWorld("churn") : client.GetBody("churn", 2).status();
    case 2:
      return client.WithTimeout(absl::Milliseconds(2)).Step("churn", 100'000).status();
    case 3:
      return client.WatchWorld("churn").Next().status();
    case 4:
      return client.OpenStepStream().Step(Parse<v1::StepRequest>("world: 'churn'")).status();
    case 5:
      return client.Apply("churn", BatchOf({"wake_body { id: 2 }"})).status();
    default:
      return client
          .Call(Parse<v1::UpdateWorldRequest>(absl::StrCat(
              "world: 'churn' settings { tick_rate: 1000 } clock: ", 1 + random() % 2)))
          .status();
  }
}

TEST_F(StreamsTest, EveryCallIsAnsweredWhileWorldsAndClientsComeAndGo) {
  std::vector<std::jthread> callers(6);
  for (size_t seed = 0; seed < callers.size(); ++seed) {
    callers[seed] = std::jthread([&, seed] {
      std::mt19937 random(seed);
      const client::Client client = Connect(server_.address());
      for (int i = 0; i < 300; ++i) {
        const absl::Status status = CallAtRandom(client, random);
        EXPECT_THAT(status.code(),
                    testing::AnyOf(Code::kOk, Code::kNotFound, Code::kAlreadyExists, Code::kAborted,
                                   Code::kFailedPrecondition, Code::kDeadlineExceeded))
            << status;
      }
    });
  }
  callers.clear();
  EXPECT_EQ(Must(client_.Step("w", 1)).version().tick(), 1);
}

}  // namespace
}  // namespace taut::test

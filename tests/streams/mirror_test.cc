// The client's watch and mirror, and `taut watch`, against a real server.
#include "taut/client/mirror.h"

#include <sys/wait.h>

#include <csignal>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/e2e/server_fixture.h"
#include "tests/streams/oracle.h"
#include "tests/streams/relay.h"

namespace taut::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using Response = v1::WatchWorldResponse;
using WatchTest = ServerFixture;
using MirrorTest = ServerFixture;

client::WatchOptions OptionsOf(const v1::WatchWorldRequest& wanted) {
  return {wanted.rate(), wanted.has_interest() ? std::optional(wanted.interest()) : std::nullopt,
          wanted.precision()};
}

client::WatchOptions Options(const std::string& text) {
  return OptionsOf(Parse<v1::WatchWorldRequest>(text));
}

Response Next(client::Watch& watch) { return Must(watch.Next()).value_or(Response()); }

// Returns the snapshots that came before `done` held.
std::vector<Response> UpdateUntil(client::Mirror& mirror, const std::function<bool()>& done) {
  std::vector<Response> snapshots;
  EXPECT_TRUE(Eventually([&] {
    return !Must(mirror.Update([&](const Response& each) { snapshots.push_back(each); })) || done();
  }));
  return snapshots;
}

std::vector<Response> CatchUp(client::Mirror& mirror, const v1::Version& version) {
  return UpdateUntil(mirror, [&] {
    const std::optional<v1::Version>& held = mirror.world().version();
    return held && held->epoch() == version.epoch() && held->revision() == version.revision();
  });
}

absl::Status EndOf(client::Mirror& mirror) {
  absl::StatusOr<bool> exists = true;
  while (exists.value_or(false)) exists = mirror.Update(nullptr, absl::InfiniteDuration());
  return exists.status();
}

TEST_F(WatchTest, AnInterestChangesMidStreamWithNotices) {
  client::Watch watch = client_.WatchWorld("w", Options("interest { bodies: [3, 2] }"));
  const Response first = Next(watch);
  EXPECT_THAT(first.entered_bodies(), ElementsAre(2, 3));
  EXPECT_EQ(first.request_number(), 1);

  EXPECT_EQ(watch.Change(Options("interest { bodies: [2, 4] }")), 2);
  const Response second = Next(watch);
  EXPECT_EQ(second.request_number(), 2);
  EXPECT_THAT(second.changes().bodies().ids(), ElementsAre(4));
  EXPECT_THAT(second.entered_bodies(), ElementsAre(4));
  EXPECT_THAT(second.left_bodies(), ElementsAre(3));

  uint64_t last = 0;
  for (int id = 1; id <= 1000; ++id) {
    last = watch.Change(Options(absl::StrCat("interest { bodies: ", 1 + id % 4, " }")));
  }
  client::WorldCopy copy;
  Must(copy.Apply(first));
  for (Response snapshot = second;; snapshot = Next(watch)) {
    Must(copy.Apply(snapshot));
    if (snapshot.request_number() == last) break;
  }
  EXPECT_THAT(BodiesOf(copy), ElementsAre(1));
}

TEST_F(WatchTest, ARateThinsARealTimeWorldAndStillShowsWhereItStopped) {
  client::Watch watch = client_.WatchWorld("w", Options("rate: 10 precision: 0.001"));
  EXPECT_EQ(Next(watch).tick_rate(), 60);
  Must(Call<v1::UpdateWorldRequest>("world: 'w' clock: CLOCK_REAL_TIME"));
  int snapshots = 1;
  while (Next(watch).version().tick() < 30) ++snapshots;
  EXPECT_LT(snapshots, 15);
  Must(Call<v1::UpdateWorldRequest>("world: 'w' clock: CLOCK_MANUAL"));
  Must(Apply("delete_body { id: 3 }"));
  const uint64_t revision = Version().revision();
  Response last = Next(watch);
  while (last.version().revision() < revision) last = Next(watch);
  EXPECT_THAT(last.changes().removed_bodies(), ElementsAre(3));
}

TEST_F(WatchTest, ABadRequestEndsTheStreamAndNamesItsField) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"rate: -1", "rate"},
      {"rate: nan", "rate"},
      {"rate: 1001", "rate"},
      {"precision: 1e-7", "precision"},
      {"precision: inf", "precision"},
      {"interest { margin: -1 }", "interest.margin"},
      {"interest { bodies: [1, 0] }", "interest.bodies[1]"},
      {"interest { areas {} areas { radius: nan } }", "interest.areas[1].radius"},
      {"interest { areas { half_extents { y: -1 } } }", "interest.areas[0].half_extents.y"},
      {"interest { areas { radius: 1 center { z: 1e9 } } }", "interest.areas[0].center.z"},
      {"interest { areas { follow: 2 } }", "interest.areas[0].follow"}};
  for (const auto& [text, field] : cases) {
    EXPECT_TRUE(
        Refused(client_.WatchWorld("w", Options(text)).Next(), Code::kInvalidArgument, field));
    client::Watch watch = client_.WatchWorld("w");
    Next(watch);
    watch.Change(Options(text));
    EXPECT_TRUE(Refused(watch.Next(), Code::kInvalidArgument, field));
  }
  for (const auto& [text, field] : {std::pair{"", "resume.version"},
                                    {"version {} bodies: 1", "resume.filtered"},
                                    {"version {} filtered: true bodies: 0", "resume.bodies[0]"}}) {
    EXPECT_TRUE(Refused(client_.WatchWorld("w", {}, Parse<v1::Resume>(text)).Next(),
                        Code::kInvalidArgument, field));
  }
  v1::Interest interest;
  for (int i = 0; i <= 1 << 16; ++i) interest.add_bodies(1);
  EXPECT_TRUE(Refused(client_.WatchWorld("w", {.interest = interest}).Next(),
                      Code::kResourceExhausted, "interest.bodies"));
  for (int i = 0; i <= 16; ++i) interest.add_areas();
  EXPECT_TRUE(Refused(client_.WatchWorld("w", {.interest = interest}).Next(),
                      Code::kResourceExhausted, "interest.areas"));
}

TEST_F(MirrorTest, ResumesAfterACutWithTheEventsThatItMissed) {
  Relay relay(server_.address());
  client::Mirror mirror(Connect(relay.address()), "w");
  CatchUp(mirror, Version());
  relay.Cut();
  UpdateUntil(mirror, [&] { return !mirror.connection().ok(); });
  Must(Apply("delete_body { id: 3 }"));
  Must(client_.Step("w", 5));
  relay.Mend();

  const std::vector<Response> missed = CatchUp(mirror, Version());
  ASSERT_EQ(missed.size(), 1);
  EXPECT_FALSE(missed[0].history_gone() || missed[0].changes().full());
  EXPECT_EQ(missed[0].changes().events_size(), 1);
  EXPECT_THAT(BodiesOf(mirror.world()), ElementsAre(1, 2, 4));
  EXPECT_EQ(mirror.connection(), absl::OkStatus());
}

TEST_F(MirrorTest, DrawsAFallingBodyBetweenItsSnapshots) {
  Must(client_.CreateWorld("rain", RainScene(1), v1::CLOCK_REAL_TIME));
  client::Mirror mirror(client_, "rain", {.watch = {.rate = 10, .precision = 0.001}});
  std::set<double> heights;
  size_t snapshots = 0;
  // Without interpolation there would be no more heights than snapshots.
  EXPECT_TRUE(Eventually([&] {
    Must(mirror.Update([&](const Response&) { ++snapshots; }));
    const std::optional<client::Pose> pose = mirror.PoseOf(1);
    if (!pose) return false;
    heights.insert(pose->position[1]);
    EXPECT_EQ(*heights.begin(), pose->position[1]);
    return heights.size() > snapshots + 20;
  }));
}

TEST_F(MirrorTest, FollowsAReplacementAndEndsWithADeletionOrARefusal) {
  client::Mirror mirror(client_, "w");
  CatchUp(mirror, Version());
  Must(client_.CreateWorld("rain", RainScene(9)));
  Must(client_.LoadWorld("w", Must(client_.SaveWorld("rain")).data(), v1::CLOCK_MANUAL, true));
  CatchUp(mirror, Version());
  EXPECT_EQ(mirror.world().bodies().size(), 9);
  Must(client_.DeleteWorld("w"));
  EXPECT_EQ(EndOf(mirror), absl::OkStatus());

  client::Mirror absent(client_, "w");
  EXPECT_TRUE(Refused(EndOf(absent), Code::kNotFound, "world"));
  client::Mirror wrong(client_, "rain", {.watch = {.rate = -1}});
  EXPECT_TRUE(Refused(EndOf(wrong), Code::kInvalidArgument, "rate"));
}

TEST_F(MirrorTest, NeverBlocksOnASilentServerAndGivesUpOnAMissingOne) {
  kill(server_.pid(), SIGSTOP);
  ASSERT_EQ(waitpid(server_.pid(), nullptr, WUNTRACED), server_.pid());  // it stops a little later
  {
    client::Mirror mirror(client::Client(server_.address()), "w");
    v1::Interest large;
    for (int id = 1; id <= 1 << 16; ++id) large.add_bodies(id);
    for (int i = 0; i < 100; ++i) {
      mirror.Change({.interest = large});
      EXPECT_TRUE(mirror.Update(nullptr, absl::Milliseconds(1)).value_or(false));
    }
    EXPECT_FALSE(mirror.connection().ok());
  }
  kill(server_.pid(), SIGCONT);

  Relay relay(server_.address());
  relay.Cut();
  client::Mirror mirror(Connect(relay.address()), "w", {.patience = absl::Milliseconds(100)});
  EXPECT_EQ(EndOf(mirror).code(), Code::kUnavailable);
}

TEST_F(MirrorTest, CanBeDestroyedWhileAWriteIsStuckOnAServerThatFroze) {
  {
    client::Mirror mirror(client::Client(server_.address()), "w");
    UpdateUntil(mirror, [&] { return mirror.world().version().has_value(); });
    kill(server_.pid(), SIGSTOP);
    ASSERT_EQ(waitpid(server_.pid(), nullptr, WUNTRACED), server_.pid());
    v1::Interest large;  // more than a socket's buffer
    for (uint32_t id = 1; id <= 1 << 16; ++id) large.add_bodies(~id);
    for (int i = 0; i < 50; ++i) {
      mirror.Change({.interest = large});
      EXPECT_TRUE(mirror.Update(nullptr, absl::Milliseconds(1)).value_or(false));
    }
  }
  kill(server_.pid(), SIGCONT);
}

TEST(MirrorRestartTest, GetsAFullStateFromAServerThatWasKilled) {
  const ScratchDirectory directory;
  const std::string address = "unix:" + (directory.path() / "socket").string();
  const std::vector<std::string> words = {kTautd, "--listen", address, "--data-dir",
                                          directory.path() / "data"};
  Process first(words);
  first.ReadAddress();
  const v1::World world = Must(Connect(address).CreateWorld("w", SmallScene()));
  client::Mirror mirror(Connect(address), "w", {.watch = Options("interest { bodies: [2, 3] }")});
  CatchUp(mirror, world.version());
  first.Signal(SIGKILL);
  first.Wait();

  Process second(words);
  second.ReadAddress();
  Must(Connect(address).Apply("w", BatchOf({"delete_body { id: 3 }"})));
  const auto snapshots = CatchUp(mirror, Must(Connect(address).GetWorld("w")).version());
  EXPECT_TRUE(snapshots.at(0).history_gone() && snapshots.at(0).changes().full());
  EXPECT_THAT(BodiesOf(mirror.world()), ElementsAre(2));
}

// A twin in this process gets the same batches, and so tells what the server's world must be.
TEST_F(MirrorTest, EqualsTheWorldThroughRandomEditsRewindsInterestsAndCuts) {
  constexpr uint32_t kHistoryTicks = 20;
  for (const uint32_t seed : {1, 2, 3}) {
    RandomCommands random(seed);
    const std::string name = absl::StrCat("seed", seed);
    Must(client_.CreateWorld(name, {}, v1::CLOCK_MANUAL, kHistoryTicks));
    auto twin = Must(simulation::Simulation::Create({}, 0, std::nullopt, {}, kHistoryTicks));
    simulation::Report report;
    const auto apply = [&](const v1::Batch& batch) {
      EXPECT_EQ(client_.Apply(name, batch).ok(), !twin.Apply(batch).has_error());
    };
    apply(RandomCommands::NewLevel());

    Relay relay(server_.address());
    v1::WatchWorldRequest wanted;
    client::Mirror mirror(Connect(relay.address()), name);
    for (int round = 1; round <= 200; ++round) {
      const uint32_t choice = random.Below(100);
      if (choice < 45) {
        apply(random.Next(/*for_stamp=*/false));
      } else if (choice < 80) {
        Must(client_.Step(name, 2));
        for (int i = 0; i < 2; ++i) twin.Step(report);
      } else if (choice < 84) {
        v1::Rewind rewind;
        rewind.set_tick((twin.oldest_tick() + twin.version().tick()) / 2);
        Must(client_.Rewind(name, rewind.tick()));
        Must(twin.Rewind(rewind));
      } else if (choice < 95) {
        mirror.Change(OptionsOf(wanted = RandomRequest(random)));
      } else {
        relay.Cut();
      }
      twin.Flush(report);
      Must(mirror.Update([](const Response& each) { EXPECT_FALSE(each.history_gone()); }));
      if (round % 25 != 0) continue;
      relay.Mend();
      CatchUp(mirror, Version(name));
      UpdateUntil(mirror, [&] { return !!Matches(mirror.world(), twin, wanted, nullptr); });
      ASSERT_TRUE(Matches(mirror.world(), twin, wanted, nullptr)) << seed << ", round " << round;
    }
  }
}

TEST_F(WatchTest, TheCommandFiltersRoundsAndReconnects) {
  Relay relay(server_.address());
  Process watch({kTaut, "watch", "w", "--server", relay.address(), "--radius", "1", "--body", "4",
                 "--only", "3,9", "--precision", "0.01", "--rate", "20", "--reconnect", "100"});
  EXPECT_EQ(watch.ReadLine(), "tick 0: entered: 3 4");
  EXPECT_THAT(watch.ReadLine(), HasSubstr("bodies 2 "));
  relay.Cut();
  Must(Apply("teleport { id: 2 position { x: -5 y: 4.2 } }"));
  relay.Mend();
  EXPECT_EQ(watch.ReadLine(), "tick 0: entered: 2");
  EXPECT_THAT(watch.ReadLine(), HasSubstr("bodies 3 "));
  Must(Apply("teleport { id: 4 position { y: 30 } }"));
  EXPECT_EQ(watch.ReadLine(), "tick 0: left: 2");

  const auto run = [&](std::vector<std::string> words) {
    words.insert(words.begin(),
                 {kTaut, "watch", "w", "--server", server_.address(), "--ticks", "0"});
    const Exit exit = RunToEnd(words);
    return exit.status == 0 ? exit.out : "failed: " + exit.err;
  };
  EXPECT_THAT(run({"--radius", "0.1", "--center", "5,2,0"}), StartsWith("tick 0: entered: 3\n"));
  EXPECT_THAT(run({"--layers", "2"}), HasSubstr("bodies 0 "));
  EXPECT_THAT(run({"--rate", "-3"}), testing::ContainsRegex("^failed: .*rate: must be from"));
  EXPECT_THAT(run({"--radius", "1", "--center", "1,2"}), StartsWith("failed: "));

  Must(client_.DeleteWorld("w"));
  const Exit exit = watch.Wait();
  EXPECT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.out, testing::EndsWith("the world was deleted\n"));
}

}  // namespace
}  // namespace taut::test

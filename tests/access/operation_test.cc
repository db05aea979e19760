// What an operator sets and sees: flags, scenes, metrics, the log, readiness and draining.
#include <sys/stat.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "nlohmann/json.hpp"
#include "server/base/log.h"
#include "tests/access/fixture.h"

namespace taut::test {
namespace {

using client::Client;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using OperationTest = DaemonTest;

std::string Scene(const std::string& world) { return absl::StrCat(world, "=", kExampleScene); }

TEST_F(OperationTest, AVariableStandsForAFlagThatIsNotGiven) {
  Start({"--max-worlds", "3"},
        {"TAUT_THREADS=3", "TAUT_MAX_WORLDS=1", "TAUT_SCENE=" + Scene("a") + "," + Scene("b"),
         "TAUT_SCENE_CLOCK=real-time", "TAUT_SALVAGE=false", "TAUT_DATA_DIR=", "TAUT_LISTEN=bad",
         "TAUT_MAX_REQUEST_BYTES=2Mi"});
  const Client client = Connect(address_);
  EXPECT_EQ(Must(client.Call(v1::GetServerRequest())).threads(), 3);
  EXPECT_EQ(Must(client.GetWorld("b")).clock(), v1::CLOCK_REAL_TIME);
  Must(client.CreateWorld("c"));
  EXPECT_EQ(client.CreateWorld("d").status().code(), Code::kResourceExhausted);
  EXPECT_EQ(client.GetWorld(std::string(1 << 20, 'x')).status().code(), Code::kInvalidArgument);
  EXPECT_EQ(client.GetWorld(std::string(3 << 20, 'x')).status().code(), Code::kResourceExhausted);
}

TEST_F(OperationTest, BadValuesAreRefused) {
  for (const std::string variable : {"TAUT_THREADS=many", "TAUT_INSECURE=perhaps"}) {
    const Exit exit = RunToEnd({"env", variable, kTautd, "--listen", "127.0.0.1:0"});
    EXPECT_EQ(exit.status, 2);
    EXPECT_THAT(exit.err, HasSubstr(variable.substr(0, variable.find('='))));
  }
  ExpectNoStart({"--max-worlds", "-1"}, 2, "--max-worlds");
  ExpectNoStart({"--max-worlds", "1Ki"}, 2, "--max-worlds");
  ExpectNoStart({"--max-memory", "16777216Ti"}, 2, "--max-memory");
  ExpectNoStart({"--log-format", "xml"}, 2, "--log-format");
  ExpectNoStart({"--data-dir=", "--insecure"}, 2, "--data-dir: it is empty");
  ExpectNoStart({"--salvage"}, 2, "--data-dir");
  ExpectNoStart({"--metrics-listen", "unix:" + PathOf("socket")}, 1, "expected IP:PORT");
  Start();
  ExpectNoStart({"--metrics-listen", metrics_}, 1, "Address already in use");
}

TEST_F(OperationTest, TheCommandsFlagsOverrideItsVariables) {
  Start({"--scene", Scene("w")});
  Must(Connect(address_).Call(Parse<v1::UpdateWorldRequest>("world: 'w' hold: 'for a test'")));
  const Words worlds = {kTaut, "worlds"};
  EXPECT_THAT(RunToEnd(Words{"env", "TAUT_SERVER=" + address_} + worlds).out,
              HasSubstr("\n  held: for a test\n"));
  const Exit exit =
      RunToEnd(Words{"env", "TAUT_SERVER=unix:" + PathOf("none"), "TAUT_CLIENT_TLS=true"} + worlds +
               Words{"--server", address_, "--tls=false"});
  EXPECT_EQ(exit.status, 0) << exit.err;
}

TEST_F(OperationTest, APrivateServerIgnoresTheEnvironment) {
  const Exit exit = RunToEnd({"env", "TAUT_LISTEN=bad", "TAUT_DATA_DIR=" + PathOf("data"), kTaut,
                              "run", kExampleScene, "--ticks", "1"});
  EXPECT_EQ(exit.status, 0);
  EXPECT_EQ(exit.err, "");
  EXPECT_FALSE(std::filesystem::exists(PathOf("data")));
}

TEST_F(OperationTest, TheDocsNameEveryFlagAndMetric) {
  const std::string docs = ReadFile(TAUT_SOURCE_DIR "/docs/operations.md");
  const std::string help = RunToEnd({kTautd, "--help"}).out;
  Start({"--scene", Scene("w"), "--scene-clock", "real-time"});
  int checked = 0;
  // The limits have a page of their own.
  for (const auto& [text, lead] : {std::pair(help.substr(0, help.find("Limits:")), "  --"),
                                   std::pair(Get("/metrics").body, "# TYPE ")}) {
    for (absl::string_view line : absl::StrSplit(text, '\n')) {
      if (!absl::ConsumePrefix(&line, lead)) continue;
      const absl::string_view name = line.substr(0, line.find(' '));
      EXPECT_TRUE(absl::StrContains(docs, absl::StrCat(name, "`"))) << name;
      ++checked;
    }
  }
  EXPECT_GT(checked, 40);
}

TEST_F(OperationTest, ScenesAreLoadedAllOrNoneAndNeverOverARecoveredWorld) {
  const Words flags = {"--data-dir", PathOf("data"), "--scene", Scene("lobby")};
  const std::string bad = scratch_.Write("a,b=c.json", R"({"bodies": [{"shape": 7}]})");
  ExpectNoStart(flags + Words{"--scene", "x=" + bad}, 1, "line 1: bodies[0].shape");
  ExpectNoStart(flags + Words{"--scene", "x=" + PathOf("none")}, 1, "No such file");
  ExpectNoStart(flags + Words{"--scene", Scene("../x")}, 1, "world: ");
  ExpectNoStart(flags + Words{"--scene", Scene("lobby")}, 1, "given twice");
  EXPECT_FALSE(std::filesystem::exists(PathOf("data/lobby.world")));

  Start(flags);
  const uint64_t hash = Must(Connect(address_).Step("lobby", 5)).version().hash();
  Stop();
  Start(flags);
  EXPECT_EQ(Must(Connect(address_).GetWorld("lobby")).version().hash(), hash);
}

TEST_F(OperationTest, ItIsAliveButNotReadyUntilItsScenesAreLoaded) {
  Start();  // only to find a free port
  Stop();
  const std::string pipe = PathOf("scene");
  const std::string socket = "unix:" + PathOf("socket");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  server_.emplace(
      Words{kTautd, "--listen", socket, "--metrics-listen", metrics_, "--scene", "w=" + pipe});
  ASSERT_TRUE(Eventually([&] { return Get("/healthz").code == 200; }));
  EXPECT_EQ(Get("/readyz").code, 503);
  EXPECT_EQ(Get("/metrics").code, 503);
  const Exit early = RunToEnd({kTaut, "wait", "--server", socket, "--timeout", "1"});
  EXPECT_EQ(early.status, 1);
  EXPECT_THAT(early.err, HasSubstr("cannot reach " + socket));

  Process wait({kTaut, "wait", "later", "--server", socket, "--timeout", "120"});
  std::ofstream(pipe) << "{}";
  const Client client = Connect(socket);
  Must(client.WaitUntilReady());
  Must(client.GetWorld("w"));
  EXPECT_EQ(Get("/readyz").code, 200);
  EXPECT_EQ(RunToEnd({kTaut, "wait", "later", "--server", socket, "--timeout", "1"}).status, 1);
  Must(client.CreateWorld("later"));
  EXPECT_EQ(wait.Wait().status, 0);
}

TEST_F(OperationTest, ADrainingServerTakesNoNewWorldsAndEndsWithItsLast) {
  Start({"--drain-seconds", "3600", "--scene", Scene("w")});
  const Client client = Connect(address_);
  server_->Signal(SIGTERM);
  ASSERT_TRUE(Eventually([&] { return Get("/readyz").code == 503; }));
  EXPECT_EQ(Get("/healthz").code, 200);
  EXPECT_EQ(Metric("taut_draining"), 1);
  EXPECT_EQ(RunToEnd({kTaut, "wait", "--server", address_, "--timeout", "1"}).status, 1);
  EXPECT_EQ(client.CreateWorld("new").status().code(), Code::kUnavailable);
  Must(client.Step("w", 1));
  Must(Connect(address_).SaveWorld("w"));
  Must(client.DeleteWorld("w"));
  EXPECT_THAT(WaitForEnd(), HasSubstr("stopping: its worlds end worlds=0"));
}

TEST_F(OperationTest, DrainingEndsAtItsDeadlineOrASecondSignal) {
  Start({"--drain-seconds", "1", "--scene", Scene("w")});
  EXPECT_THAT(Stop(), HasSubstr("stopping: its worlds end worlds=1"));
  Start({"--drain-seconds", "3600", "--scene", Scene("w")});
  server_->Signal(SIGTERM);
  ASSERT_TRUE(Eventually([&] { return Get("/readyz").code == 503; }));
  EXPECT_THAT(Stop(), HasSubstr("stopping: its worlds end worlds=1"));
}

TEST_F(OperationTest, MetricsFollowTheWorldsAndTheCalls) {
  Start({"--max-calls", "2"});
  const Client client = Connect(address_);
  Must(client.CreateWorld("w", SmallScene()));
  Must(client.Step("w", 10));
  client::Watch watch = client.WatchWorld("w");
  Must(watch.Next());
  ASSERT_TRUE(Eventually([&] { return absl::IsNotFound(client.GetWorld("none").status()); }));

  const std::string page = Get("/metrics").body;
  EXPECT_EQ(ValueIn(page, "taut_worlds"), 1);
  EXPECT_EQ(ValueIn(page, R"(taut_world_bodies{world="w"})"), 4);
  EXPECT_EQ(ValueIn(page, R"(taut_world_ticks_total{world="w"})"), 10);
  EXPECT_EQ(ValueIn(page, R"(taut_world_streams{world="w"})"), 1);
  EXPECT_EQ(ValueIn(page, R"(taut_tick_seconds_bucket{le="+Inf"})"), 10);
  EXPECT_EQ(ValueIn(page, R"(taut_calls_total{method="GetWorld",code="NOT_FOUND"})"), 1);
  EXPECT_EQ(ValueIn(page, R"(taut_open_calls{method="WatchWorld"})"), 1);
  EXPECT_GT(ValueIn(page, "process_resident_memory_bytes"), 1e6);
  for (const std::string stage : {"pairs", "contacts", "islands", "solve", "finish", "report"}) {
    const double seconds = ValueIn(page, "taut_tick_stage_seconds_total{stage=\"" + stage + "\"}");
    EXPECT_GT(seconds, 0) << stage;
    EXPECT_LT(seconds, ValueIn(page, "taut_tick_seconds_sum")) << stage;
  }

  Must(client.DeleteWorld("w"));
  EXPECT_THAT(Get("/metrics").body, Not(HasSubstr(R"(world="w")")));
  EXPECT_TRUE(Eventually([&] { return Metric("taut_tick_seconds_count") == 10; }));
  EXPECT_EQ(Get("/other").code, 404);
}

TEST_F(OperationTest, MetricsCountTheRigsThatTheToleranceRaised) {
  Start({});
  const Client client = Connect(address_);
  Must(client.CreateWorld("w", Parse<v1::Scene>(R"(
      shapes { id: 1 sphere { radius: 0.1 } }
      bodies { id: 1 shape: 1 mass: 1 position { y: -0.5 } }
      bodies { id: 2 shape: 1 mass: 5000 position { y: -1.5 } }
      constraints { body_b: 1 ball_socket {} }
      constraints { body_a: 1 body_b: 2 ball_socket { anchor { y: -1 } } })")));
  Must(client.Step("w", 3));
  EXPECT_TRUE(
      Eventually([&] { return Metric(R"(taut_world_raised_rigs{world="w",cause="load"})") == 1; }));
  EXPECT_GT(Metric(R"(taut_world_raised_work_total{world="w"})"), 0);
}

TEST_F(OperationTest, MetricsShowAGroupsErrorAStalledReaderAndLateTicks) {
  Start({"--scene", Scene("w")});
  const Client client = Connect(address_);
  EXPECT_TRUE(Eventually([&] {
    Must(client.Step("w", 1));
    const double gap =
        Must(client.Call(Parse<v1::GetGroupRequest>("world: 'w' id: 1"))).state().linear_error();
    return gap > 0 &&
           std::fabs(Metric(R"(taut_world_group_error_meters{world="w"})") / gap - 1) < 1e-3;
  }));

  const std::string lag = R"(taut_world_stream_lag_ticks{world="rain"})";
  Must(client.CreateWorld("rain", RainScene(5000)));
  client::Watch stalled = Connect(address_).WatchWorld("rain");
  Must(stalled.Next());
  uint64_t tick = 0;
  ASSERT_TRUE(Eventually([&] {
    tick = Must(client.Step("rain", 1)).version().tick();
    return Metric(lag) >= 10;
  }));
  while (Must(stalled.Next())->version().tick() < tick) {
  }
  EXPECT_TRUE(Eventually([&] { return Metric(lag) == 0; }));

  EXPECT_EQ(Metric("taut_overruns_total"), 0);
  Must(client.Call(Parse<v1::UpdateWorldRequest>("world: 'w' clock: CLOCK_REAL_TIME")));
  server_->Signal(SIGSTOP);
  absl::SleepFor(absl::Milliseconds(300));
  server_->Signal(SIGCONT);
  ASSERT_TRUE(Eventually([&] { return Metric("taut_overruns_total") > 0; }));
  Must(client.Call(Parse<v1::UpdateWorldRequest>("world: 'w' clock: CLOCK_MANUAL")));
  const v1::World world = Must(client.GetWorld("w"));
  EXPECT_GT(world.skipped_ticks(), 0);
  EXPECT_EQ(Metric("taut_skipped_ticks_total"), world.skipped_ticks());
  EXPECT_EQ(Metric(R"(taut_world_overruns_total{world="w"})"), world.overruns());
}

TEST_F(OperationTest, TheProbesAnswerOnBothFamilies) {
  server_.emplace(
      Words{kTautd, "--listen", "127.0.0.1:0", "--metrics-listen", "[::]:0", "--metrics-insecure"});
  server_->ReadAddress();
  const std::string line = server_->ReadLine();
  const std::string port = line.substr(line.rfind(':'));
  metrics_ = "127.0.0.1" + port;
  EXPECT_EQ(Get("/readyz").code, 200);
  if (!absl::StrContains(ReadFile("/proc/net/if_inet6"), " lo\n")) return;
  metrics_ = "[::1]" + port;
  EXPECT_EQ(Get("/readyz").code, 200);
}

TEST_F(OperationTest, OpenCallsAreLimited) {
  Start({"--max-calls", "1", "--scene", Scene("w")});
  const Client client = Connect(address_);
  client::Watch watch = client.WatchWorld("w");
  Must(watch.Next());
  EXPECT_EQ(client.GetWorld("w").status(),
            absl::ResourceExhaustedError("the server is at its limit of 1 open calls"));
  Must(client.WaitUntilReady());
  watch.Cancel();
  EXPECT_TRUE(Eventually([&] { return client.GetWorld("w").ok(); }));
}

TEST_F(OperationTest, EveryLineOfTheLogIsJsonAndAFloodIsHeldBack) {
  const std::string stray = "a\n\"b\x1b\xff";
  std::filesystem::create_directory(PathOf("data"));
  scratch_.Write("data/" + stray + ".world", "");
  Start({"--log-format", "json", "--log-level", "debug", "--data-dir", PathOf("data")});
  constexpr size_t kFlood = 500;
  {
    const Client client = Connect(address_);
    Must(client.CreateWorld("w"));
    for (size_t i = 0; i < kFlood; ++i) ASSERT_FALSE(client.CreateWorld("x\n{\"y").ok());
  }
  std::multiset<std::string> events;
  const std::string log = Stop();
  for (const absl::string_view line : absl::StrSplit(log, '\n', absl::SkipEmpty())) {
    const auto record = nlohmann::json::parse(line);
    EXPECT_TRUE(record.contains("time") && record.contains("level") && record.contains("message"));
    events.insert(record.at("event").get<std::string>());
  }
  EXPECT_THAT(events, testing::IsSupersetOf({"storage", "ready", "world_created", "stopping"}));
  EXPECT_THAT(events.count("call_failed"),
              AllOf(testing::Ge(logging::RateLimiter::kBurst), testing::Lt(kFlood / 2)));
}

TEST_F(OperationTest, ALogThatNobodyReadsHoldsUpNoCallAndCountsItsLosses) {
  Start();
  const Client client = Connect(address_);
  const std::string world(63, 'w');
  // The test reads no line until the end.
  ASSERT_TRUE(Eventually([&] {
    for (int i = 0; i < 500; ++i) {
      Must(client.CreateWorld(world));
      Must(client.DeleteWorld(world));
    }
    return Metric("taut_log_dropped_lines_total") > 0;
  }));
  EXPECT_THAT(Stop(), HasSubstr("log_dropped"));
}

TEST(LogTest, AnyTextStaysOnItsLine) {
  using logging::LogFormat;
  const logging::Record record = {logging::Level::kWarn,
                                  "event",
                                  "a\nb",
                                  {{"world", "x=\"\xC3\xA9\xF0\x9F\x99\x82\xFF"}, {"n", 7U}}};
  const std::string world = R"("x=\"\u00e9\ud83d\ude42\ufffd")";
  EXPECT_EQ(FormatRecord(record, LogFormat::kText, absl::UnixEpoch()),
            "1970-01-01T00:00:00.000Z warn event: a\\nb world=" + world + " n=7\n");
  EXPECT_THAT(FormatRecord(record, LogFormat::kJson, absl::UnixEpoch()),
              testing::EndsWith(R"("message":"a\nb","world":)" + world + ",\"n\":7}\n"));
}

TEST(LogTest, TheRateLimiterCountsWhatItSuppressed) {
  logging::RateLimiter limiter;
  const auto now = logging::RateLimiter::Clock::now();
  for (int i = 0; i < logging::RateLimiter::kBurst; ++i) EXPECT_EQ(limiter.Admit(now), 0);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(limiter.Admit(now), std::nullopt);
  EXPECT_EQ(limiter.Admit(now + std::chrono::seconds(1)), 3);
}

}  // namespace
}  // namespace taut::test

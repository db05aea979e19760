// How tautd starts, listens and ends.
#include <csignal>
#include <filesystem>
#include <future>
#include <string>
#include <vector>

#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

namespace fs = std::filesystem;
using client::PrivateServer;
using testing::HasSubstr;

void ExpectFailure(std::vector<std::string> flags, int status, const std::string& message) {
  flags.insert(flags.begin(), kTautd);
  const Exit exit = RunToEnd(flags);
  EXPECT_EQ(exit.status, status) << flags.back();
  EXPECT_THAT(exit.err, HasSubstr(message));
  EXPECT_EQ(exit.out, "");
}

fs::path SocketOf(const PrivateServer& server) {
  return server.address().substr(std::string("unix://").size());
}

TEST(TautdTest, ServesTheSameWorldsOnEachAddressAndSharesNone) {
  const ScratchDirectory scratch;
  const std::string socket = scratch.path() / "socket";
  Process server({kTautd, "--listen", "localhost:0", "--listen", "unix:" + socket});
  const std::string tcp = server.ReadAddress();
  EXPECT_THAT(tcp, testing::MatchesRegex(R"(127\.0\.0\.1:[1-9][0-9]*)"));
  EXPECT_EQ(server.ReadAddress(), "unix://" + socket);

  ExpectFailure({"--listen", tcp}, 1, "cannot listen on " + tcp);
  ExpectFailure({"--listen", "unix:" + socket}, 1, "it is in use");
  Must(Connect(tcp).CreateWorld("w"));
  Must(Connect("unix:" + socket).GetWorld("w"));
  server.Signal(SIGINT);
  EXPECT_EQ(server.Wait().status, 0);
  EXPECT_FALSE(fs::exists(socket));
}

TEST(TautdTest, ReplacesADeadServersSocketButNoOtherFile) {
  const ScratchDirectory scratch;
  const std::string address = "unix:" + (scratch.path() / "socket").string();
  for (int run = 0; run < 2; ++run) {
    Process killed({kTautd, "--listen", address});
    Must(Connect(killed.ReadAddress()).CreateWorld("w"));
  }
  const std::string file = scratch.Write("notes", "keep");
  ExpectFailure({"--listen", "unix:" + file}, 1, "not a socket");
  EXPECT_EQ(ReadFile(file), "keep");
}

TEST(TautdTest, RefusesBadFlags) {
  ExpectFailure({"--private", "--threads", "0"}, 2, "--threads");
  ExpectFailure({"--private", "--simd", "mmx"}, 1, "--simd");
  ExpectFailure({"--listen", "127.0.0.1"}, 1, "IP:PORT");
  ExpectFailure({"--listen", "127.0.0.1:65536"}, 1, "IP:PORT");
  ExpectFailure({"--listen", "::1:0"}, 1, "brackets");
  ExpectFailure({"--listen", "unix:"}, 1, "missing");
  ExpectFailure({"--listen", "unix:" + std::string(200, 'x')}, 1, "under 108 bytes");
  ExpectFailure({"--listen", "0.0.0.0:0"}, 1, "--insecure");
  EXPECT_THAT(RunToEnd({kTautd, "--help"}).out, HasSubstr(client::kDefaultAddress));
}

TEST(TautdTest, SigtermEndsEveryCallAndStreamWithItsReason) {
  Process server({kTautd, "--listen", "127.0.0.1:0", "--log-level", "warn"});
  const client::Client client = Connect(server.ReadAddress());
  Must(client.CreateWorld("live", SmallScene(), v1::CLOCK_REAL_TIME));
  Must(client.CreateWorld("busy", RainScene(20'000)));
  client::Watch watch = client.WatchWorld("live");
  Must(watch.Next());
  client::StepStream stream = client.OpenStepStream();
  Must(stream.Step(Parse<v1::StepRequest>("world: 'live'")));
  auto long_step = std::async(std::launch::async, [&] { return client.Step("busy", 100'000); });
  ASSERT_TRUE(Eventually([&] { return Must(client.GetWorld("busy")).version().tick() > 0; }));

  server.Signal(SIGTERM);
  const absl::Status expected = absl::UnavailableError("the server is shutting down");
  EXPECT_EQ(long_step.get().status(), expected);
  absl::Status end;
  while (end.ok()) end = watch.Next().status();
  EXPECT_EQ(end, expected);
  EXPECT_EQ(stream.Step(Parse<v1::StepRequest>("world: 'live'")).status(), expected);
  const Exit exit = server.Wait();
  EXPECT_EQ(exit.status, 0);
  EXPECT_EQ(exit.err, "");
}

TEST(TautdTest, AFrozenTcpReaderCannotKeepItRunning) {
  Process server({kTautd, "--listen", "127.0.0.1:0"});
  const std::string address = server.ReadAddress();
  Must(Connect(address).CreateWorld("rain", RainScene(20'000)));
  Process frozen({kTaut, "watch", "rain", "--server", address});
  frozen.ReadLine();
  frozen.Signal(SIGSTOP);
  Must(Connect(address).Step("rain", 30));
  server.Signal(SIGTERM);
  EXPECT_EQ(server.Wait().status, 0);
}

TEST(PrivateServerTest, OutlivesTheThreadThatStartedItAndCleansUp) {
  auto server = Must(std::async(std::launch::async, [] { return PrivateServer::Start(); }).get());
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  Must(Connect(server.address()).CreateWorld("w"));
  const fs::path directory = SocketOf(server).parent_path();
  EXPECT_EQ(fs::status(directory).permissions(), fs::perms::owner_all);
  Must(server.Stop());
  EXPECT_FALSE(fs::exists(directory));
}

TEST(PrivateServerTest, EndsAndCleansUpWhenItsParentIsKilled) {
  const ScratchDirectory scratch;
  Process parent({"env", "TMPDIR=" + scratch.path().string(), kTaut, "run", kExampleScene,
                  "--ticks", "100000000", "--poses", "/dev/stdout"});
  parent.ReadLine();
  EXPECT_FALSE(fs::is_empty(scratch.path()));
  parent.Signal(SIGKILL);
  EXPECT_EQ(parent.Wait().status, 128 + SIGKILL);  // the server shares its standard error
  EXPECT_TRUE(fs::is_empty(scratch.path()));
}

TEST(PrivateServerTest, ReportsAServerThatDiedOrNeverStarted) {
  auto server = Must(PrivateServer::Start());
  kill(server.pid(), SIGKILL);
  EXPECT_EQ(server.Stop(), absl::InternalError("tautd was ended by signal 9"));
  EXPECT_FALSE(fs::exists(SocketOf(server).parent_path()));

  EXPECT_THAT(PrivateServer::Start({.executable = "./no-tautd"}).status().ToString(),
              HasSubstr("cannot run ./no-tautd"));
  EXPECT_THAT(PrivateServer::Start({.threads = 0}).status().ToString(),
              HasSubstr("exited with status 2"));
}

}  // namespace
}  // namespace taut::test

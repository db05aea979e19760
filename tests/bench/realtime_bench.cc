// Real-time worlds on a real tautd with two threads: what their clocks cost, and whether a small
// one keeps time beside requests that are meant to stop it.
#include <chrono>
#include <cstdio>
#include <ctime>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "grpcpp/grpcpp.h"
#include "taut/v1/world_service.grpc.pb.h"
#include "tests/e2e/server_fixture.h"
#include "tests/limits/scenes.h"
#include "tests/support/levels.h"

namespace taut::test {
namespace {

using client::Client;
using std::chrono::seconds;

constexpr double kSecondsOfRuin = 6;

double SecondsNow() { return absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch()); }

struct Server {
  double CpuSeconds() const {
    clockid_t clock = 0;
    timespec time{};
    if (clock_getcpuclockid(process.pid(), &clock) != 0 || clock_gettime(clock, &time) != 0)
      throw std::runtime_error("cannot read the server's processor time");
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }

  Process process{{kReleaseTautd, "--listen=127.0.0.1:0", "--threads=2", "--max-memory=512Mi",
                   "--log-level=error"}};
  std::string address = process.ReadAddress();
  Client client = Connect(address);
};

// Of all the real-time worlds.
struct Ticks {
  explicit Ticks(const Client& client) {
    const auto list = Must(client.Call(Parse<v1::ListWorldsRequest>("page_size: 10000")));
    for (const v1::World& world : list.worlds()) {
      if (world.clock() != v1::CLOCK_REAL_TIME) continue;
      all += static_cast<double>(world.version().tick() + world.skipped_ticks());
      late += static_cast<double>(world.overruns() + world.skipped_ticks());
    }
  }
  double PercentLateSince(const Ticks& before) const {
    return 100 * (late - before.late) / (all - before.all);
  }

  double all = 0, late = 0;
};

// Ten stacks of two.
v1::Scene TwentyCrates(bool awake) {
  auto scene = Parse<v1::Scene>(R"(
    shapes { id: 1 box { half_extents { x: 100 y: 1 z: 100 } } }
    shapes { id: 2 box { half_extents { x: 0.5 y: 0.5 z: 0.5 } } }
    bodies { shape: 1 motion: MOTION_STATIC position { y: -1 } })");
  scene.mutable_settings()->set_allow_sleep(!awake);
  for (int i = 0; i < 20; ++i) {
    *scene.add_bodies() = Parse<v1::Body>(
        absl::StrCat("shape: 2 position { x: ", i / 2 * 2, " y: ", i % 2 + 0.5, " }"));
  }
  return scene;
}

void TimeClocks(int worlds, bool awake) {
  const Server server;
  const v1::Scene scene = TwentyCrates(awake);
  for (int i = 0; i < worlds; ++i)
    Must(server.client.CreateWorld(absl::StrCat("w", i), scene, v1::CLOCK_REAL_TIME));
  std::this_thread::sleep_for(seconds(2));
  const Ticks before(server.client);
  const double start = SecondsNow(), cpu = server.CpuSeconds();
  std::this_thread::sleep_for(seconds(4));
  const double cores = (server.CpuSeconds() - cpu) / (SecondsNow() - start);
  std::printf("%4d worlds of 20 %s bodies: %.4f cores, %.2f%% of ticks late\n", worlds,
              awake ? "awake" : "sleeping", cores, Ticks(server.client).PercentLateSince(before));
}

// Repeats `ruin`, whose calls give up after a second.
void TimeBeside(const char* name, const std::function<void(const Server&, const Client&)>& ruin) {
  const Server server;
  Must(server.client.CreateWorld("small", TwentyCrates(/*awake=*/true), v1::CLOCK_REAL_TIME));
  const Ticks before(server.client);
  int rounds = 0;
  for (const double end = SecondsNow() + kSecondsOfRuin; SecondsNow() < end; ++rounds) {
    ruin(server, server.client.WithTimeout(absl::Seconds(1)));
    server.client.DeleteWorld("w").IgnoreError();
  }
  const Ticks after(server.client);
  std::printf("%-40s %3d times: %.2f%% of %.0f ticks late, peak %d MiB\n", name, rounds,
              after.PercentLateSince(before), after.all - before.all,
              static_cast<int>(MemoryKib(server.process.pid(), "VmHWM:") >> 10));
}

void CreateTangle(const Client& client, const std::string& world) {
  Must(client.CreateWorld(world, SceneForTangles()));
  Must(client.Apply(world, TangleBatch()));
}

void DeleteTanglesInTurn(const Server& server, const Client& /*impatient*/) {
  for (int i = 0; i < 33; ++i) {
    CreateTangle(server.client, "w");
    const auto step = std::async(std::launch::async, [&] { return server.client.Step("w", 1); });
    step.wait_for(std::chrono::milliseconds(50));
    Must(server.client.DeleteWorld("w"));
  }
}

void StallWatchers(const Server& server, const Client& /*impatient*/) {
  Must(server.client.CreateWorld("w", RainScene(100'000)));
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  v1::WorldService::Stub stub(
      grpc::CreateCustomChannel(server.address, grpc::InsecureChannelCredentials(), arguments));
  std::deque<grpc::ClientContext> contexts;
  std::vector<decltype(stub.WatchWorld(nullptr))> stalled;
  for (int i = 0; i < 100; ++i) {
    stalled.emplace_back(stub.WatchWorld(&contexts.emplace_back()))
        ->Write(Parse<v1::WatchWorldRequest>(
            absl::StrCat("world: 'w' interest { areas { radius: ", 1000 + i, " } }")));
  }
  std::this_thread::sleep_for(seconds(3));
}

void TimeRuins() {
  const auto stepping = [](const v1::Scene& scene) {
    return [scene](const Server& server, const Client& impatient) {
      server.client.CreateWorld("w", scene).IgnoreError();
      impatient.Call(Parse<v1::StepRequest>("world: 'w' ticks: 30 report: REPORT_EVENTS_ONLY"))
          .IgnoreError();
    };
  };
  TimeBeside("two compounds of 4,096 boxes", [](const Server& server, const Client& impatient) {
    CreateTangle(server.client, "w");
    impatient.Step("w", 1).IgnoreError();
  });
  TimeBeside("33 of those, deleted in turn", DeleteTanglesInTurn);
  TimeBeside("2,048 overlaps of a whole level", [](const Server& server, const Client& impatient) {
    Must(server.client.CreateWorld("w", SceneOn(GroundField(256))));
    impatient.Call(EndlessQueries("w")).IgnoreError();
  });
  TimeBeside("10,000 rafts of 256 materials", stepping(RaftScene(10'000)));
  TimeBeside("2,000 bodies in 500 sensors", stepping(SensorFloodScene()));
  TimeBeside("100 stalled watchers of 100,000 bodies", StallWatchers);
  TimeBeside("a batch that never ends",
             [batch = EndlessBatch()](const Server& server, const Client& impatient) {
               Must(server.client.CreateWorld("w", RainScene(kManyBodies)));
               impatient.Apply("w", batch).IgnoreError();
             });
}

}  // namespace
}  // namespace taut::test

int main(int argc, char** argv) try {
  const std::string_view only = argc > 1 ? argv[1] : "";
  if (argc > 2 || (argc == 2 && only != "clocks" && only != "ruin")) {
    std::fprintf(stderr, "usage: realtime_bench [clocks|ruin]\n");
    return 2;
  }
  if (only != "ruin") {
    taut::test::TimeClocks(1, /*awake=*/false);
    taut::test::TimeClocks(100, /*awake=*/false);
    taut::test::TimeClocks(1000, /*awake=*/true);
  }
  if (only != "clocks") taut::test::TimeRuins();
} catch (const std::exception& error) {
  std::fprintf(stderr, "realtime_bench: %s\n", error.what());
  return 1;
}

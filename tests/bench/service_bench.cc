// What ticks cost through a real tautd with one solver thread, on a Unix socket. Cases take turns.
#include <chrono>
#include <cstdio>
#include <ctime>
#include <exception>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "client/examples/large_scenes/scenes.h"
#include "grpcpp/grpcpp.h"
#include "server/simulation/state_machine/simulation.h"
#include "taut/client/client.h"
#include "taut/client/private_server.h"
#include "taut/v1/world_service.grpc.pb.h"
#include "tests/bench/match.h"
#include "tests/bench/timing.h"
#include "tests/e2e/process.h"
#include "tests/solver/support/threads.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

using examples::AddBody;
using examples::Vector;
using testing::Median;
using testing::Milliseconds;
using testing::Percentile;

struct Server {
  client::PrivateServer process =
      Must(client::PrivateServer::Start({.executable = kReleaseTautd, .threads = 1}));
  client::Client client{process.address()};

  double CpuSeconds() const {
    clockid_t clock = 0;
    timespec time{};
    if (clock_getcpuclockid(process.pid(), &clock) != 0 || clock_gettime(clock, &time) != 0) {
      throw std::runtime_error("cannot read the server's processor time");
    }
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }
};

// Ticks one world on a stream, with its changes returned.
struct Stepper {
  Stepper(const client::Client& client, const std::string& world)
      : stream(client.OpenStepStream()) {
    request.set_world(world);
    request.set_ticks(1);
  }
  void Time(int ticks) {
    for (int tick = -2; tick < ticks; ++tick) {
      const double time = Milliseconds([&] { reply = Must(stream.Step(request)); });
      if (tick >= 0) times.push_back(time);
    }
  }

  client::StepStream stream;
  v1::StepRequest request;
  v1::StepResponse reply;
  std::vector<double> times;
};

// Awake cubes in walls of ten.
v1::Scene Walls(int cubes) {
  auto scene = Parse<v1::Scene>(R"(
    shapes { id: 1 box { half_extents { x: 1000 y: 1 z: 1000 } } }
    shapes { id: 2 box { half_extents { x: 0.5 y: 0.5 z: 0.5 } } }
    bodies { id: 1 shape: 1 motion: MOTION_STATIC position { y: -1 } })");
  for (int wall = 0; wall < cubes / 10; ++wall) {
    const int row = wall / 50;
    for (int level = 0; level < 4; ++level) {
      for (int i = 0; i < 4 - level; ++i) {
        const v1::Vec3 at = Vector(6 * (wall % 50) + i + 0.5 * level, 0.5 + level, 3 * row);
        AddBody(scene, scene.bodies_size() + 1, 2, at).set_allow_sleep(false);
      }
    }
  }
  return scene;
}

// Answers with as many bytes as the request has ticks, in one array. For the world "ticking" it
// first runs a tick, on the thread that read the request: the least that any server could do.
class BareService : public v1::WorldService::Service {
  using Stream = grpc::ServerReaderWriter<v1::StepStreamResponse, v1::StepStreamRequest>;

  grpc::Status StepStream(grpc::ServerContext* /*context*/, Stream* stream) override {
    auto world = Must(simulation::Simulation::Create(Walls(1000)));
    simulation::Report report;
    v1::StepStreamResponse response;
    testing::WithThreads(1, [&] {
      for (v1::StepStreamRequest request; stream->Read(&request); stream->Write(response)) {
        if (request.step().world() == "ticking") world.Step(report);
        const auto floats = static_cast<int>(request.step().ticks() / sizeof(float));
        response.mutable_step()->mutable_tick_ms()->Resize(floats, 1);
      }
    });
    return grpc::Status::OK;
  }
};

void ServeBare(const std::string& address) {
  BareService service;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort(address, grpc::InsecureServerCredentials())
                          .RegisterService(&service)
                          .BuildAndStart();
  if (server == nullptr) throw std::runtime_error("cannot listen on " + address);
  std::puts("listening");
  std::fflush(stdout);
  server->Wait();
}

void RoundTrip() {
  const Server server;
  const ScratchDirectory directory;
  const std::string bare_address = "unix:" + (directory.path() / "bare").string();
  Process bare_server({TAUT_BIN_DIR "/service_bench", "bare", bare_address});
  bare_server.ReadLine();

  const v1::Scene scene = Walls(1000);
  Must(server.client.CreateWorld("walls", scene));
  Stepper served(server.client, "walls");
  Stepper bare(client::Client(bare_address), "walls");
  Stepper least(client::Client(bare_address), "ticking");
  auto local = Must(simulation::Simulation::Create(scene));
  simulation::Report report;
  std::vector<double> ticks;
  for (int round = 0; round < 100; ++round) {
    served.Time(20);
    for (Stepper* other : {&bare, &least}) {
      other->request.set_ticks(served.reply.ByteSizeLong());
      other->Time(20);
    }
    testing::WithThreads(1, [&] {
      for (int i = 0; i < 22; ++i) ticks.push_back(Milliseconds([&] { local.Step(report); }));
    });
  }
  std::printf("%u awake bodies, a reply of %zu bytes: %.3f ms (p99 %.3f)\n",
              served.reply.stats().awake_bodies(), served.reply.ByteSizeLong(),
              Median(served.times), Percentile(served.times, 99));
  std::printf("  the tick in process %.3f ms, a bare exchange %.3f ms\n", Median(ticks),
              Median(bare.times));
  std::printf("  %.2f times their sum, and %.2f times a bare server that also ticks\n",
              Median(served.times) / (Median(ticks) + Median(bare.times)),
              Median(served.times) / Median(least.times));
}

// The server's processor time for a tick of each, in ms, while they run on their own clocks.
double RunInRealTime(const Server& server, const std::vector<std::string>& worlds) {
  const auto set_clocks = [&](v1::Clock clock) {
    double ticks = 0;
    for (const std::string& world : worlds) {
      v1::UpdateWorldRequest request;
      request.set_world(world);
      request.set_clock(clock);
      ticks += static_cast<double>(Must(server.client.Call(request)).world().version().tick());
    }
    return ticks / static_cast<double>(worlds.size());
  };
  const double before = server.CpuSeconds();
  const double first_tick = set_clocks(v1::CLOCK_REAL_TIME);
  std::this_thread::sleep_for(std::chrono::seconds(2));
  const double ticks = set_clocks(v1::CLOCK_MANUAL) - first_tick;
  return 1000 * (server.CpuSeconds() - before) / ticks;
}

void Worlds() {
  const Server server;
  Must(server.client.CreateWorld("whole", Walls(20'000)));
  std::vector<std::string> names;
  for (int i = 0; i < 200; ++i) {
    Must(server.client.CreateWorld(names.emplace_back(std::to_string(i)), Walls(100)));
  }
  std::vector<double> whole, parts, whole_cpu, parts_cpu;
  for (int round = 0; round < 30; ++round) {
    whole.push_back(Must(server.client.Step("whole", 2)).tick_ms(1));
    parts.push_back(0);
    for (const std::string& name : names)
      parts.back() += Must(server.client.Step(name, 1)).tick_ms(0);
  }
  for (int round = 0; round < 3; ++round) {
    whole_cpu.push_back(RunInRealTime(server, {"whole"}));
    parts_cpu.push_back(RunInRealTime(server, names));
  }
  std::printf("200 worlds of 100 awake bodies, a tick each: %.2f ms, %.2f times one of 20,000\n",
              Median(parts), Median(parts) / Median(whole));
  std::printf("  all of the server's processor time, in real time: %.2f ms, %.2f times\n",
              Median(parts_cpu), Median(parts_cpu) / Median(whole_cpu));
}

void Idle() {
  const Server server;
  std::vector<Stepper> worlds;
  for (const std::string name : {"alone", "asleep", "static"}) {
    v1::Scene scene = Walls(100);
    for (int i = 0; i < (name == "alone" ? 0 : 100'000); ++i) {
      const int row = i / 400;
      v1::Body& body = AddBody(scene, 1000 + i, 2, Vector(2 * (i % 400) - 400, 0.5, 3 + 2 * row));
      body.set_motion(name == "static" ? v1::MOTION_STATIC : v1::MOTION_DYNAMIC);
      body.set_asleep(name == "asleep");
    }
    Must(server.client.CreateWorld(name, std::move(scene)));
    worlds.emplace_back(server.client, name);
  }
  for (int round = 0; round < 50; ++round) {
    for (Stepper& world : worlds) world.Time(40);
  }
  const double alone = Median(worlds[0].times);
  std::printf("100 awake bodies alone: %.3f ms\n", alone);
  for (const int i : {1, 2}) {
    std::printf("  %u beside 100,000 %s: %.2f times that\n", worlds[i].reply.stats().awake_bodies(),
                worlds[i].request.world().c_str(), Median(worlds[i].times) / alone);
  }
}

void PlayMatch() {
  constexpr uint32_t kTicks = 1200;
  const Server server;
  Must(server.client.CreateWorld("match", Match::Scene(), v1::CLOCK_MANUAL, Match::kHistoryTicks));
  client::StepStream stream = server.client.OpenStepStream();
  Match match;
  std::vector<double> times, awake;
  for (uint32_t tick = 0; tick < kTicks; ++tick) {
    v1::StepRequest request = match.NextRequest();
    request.set_world("match");
    v1::StepResponse reply;
    times.push_back(Milliseconds([&] { reply = Must(stream.Step(std::move(request))); }));
    match.Observe(reply);
    awake.push_back(reply.stats().awake_bodies());
  }
  const std::vector<double> calm(times.begin(), times.begin() + Match::kCollapseTick);
  std::printf(
      "a match of %u ticks: median %.2f ms, p99 %.2f ms; before the collapse, median %.2f\n",
      kTicks, Median(times), Percentile(times, 99), Median(calm));
  std::printf("  up to %.0f bodies awake, %d welds broken, %d shots that hit\n",
              Percentile(awake, 100), match.broken_welds(), match.hits());
}

int Main(const std::vector<std::string>& arguments) {
  if (arguments.size() == 2 && arguments[0] == "bare") {
    ServeBare(arguments[1]);
    return 0;
  }
  bool known = false;
  for (const auto& [name, run] : {std::pair("exchange", &RoundTrip), std::pair("worlds", &Worlds),
                                  std::pair("idle", &Idle), std::pair("match", &PlayMatch)}) {
    if (!arguments.empty() && arguments != std::vector<std::string>{name}) continue;
    run();
    known = true;
  }
  if (!known) std::fprintf(stderr, "usage: service_bench [exchange|worlds|idle|match]\n");
  return known ? 0 : 2;
}

}  // namespace
}  // namespace taut::test

int main(int argc, char** argv) try {
  return taut::test::Main({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "service_bench: %s\n", error.what());
  return 1;
}

// Holds a tautd on loopback under the load that docs/streams.md describes, for a fixed time. It
// fails if a target is missed.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <deque>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/connection.h"
#include "tests/e2e/server_fixture.h"

ABSL_FLAG(int, seconds, 600, "How long to measure, from 1 to 3600");
ABSL_FLAG(int, worlds, 100, "From 1 to 400");
ABSL_FLAG(int, threads, 0, "The server's; default: its own choice");

namespace taut::test {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::seconds;

constexpr int kTickRate = 60, kReaderRate = 20, kReadersPerWorld = 2;
constexpr int kPyramidBase = 10, kBoxesPerWorld = kPyramidBase * (kPyramidBase + 1);
constexpr int kBadRequestsPerSecond = 1000, kBadCallers = 4;
constexpr seconds kWarmUp(2), kSampleInterval(30);
// Until then each world is still filling the minute that it keeps for readers that resume.
constexpr seconds kMemorySettled(90);
constexpr double kMostLatePercent = 1, kMostGrowthPercent = 2, kLeastLoadPercent = 99;

std::string NameOf(int world) { return absl::StrCat("load", world); }

v1::Scene TwoPyramids() {
  auto scene = Parse<v1::Scene>(R"(
    settings { allow_sleep: false }
    shapes { id: 1 box { half_extents { x: 50 y: 1 z: 50 } } }
    shapes { id: 2 box { half_extents { x: 0.5 y: 0.5 z: 0.5 } } }
    bodies { id: 1 shape: 1 motion: MOTION_STATIC position { y: -1 } })");
  for (const int z : {-3, 3}) {
    for (int row = 0; row < kPyramidBase; ++row) {
      for (int i = 0; i < kPyramidBase - row; ++i) {
        *scene.add_bodies() = Parse<v1::Body>(absl::StrCat(
            "id: ", scene.bodies_size() + 1, " shape: 2 position { x: ", 1.05 * (i + 0.5 * row),
            " y: ", row + 0.5, " z: ", z, " }"));
      }
    }
  }
  return scene;
}

// Each has a connection of its own. They share one thread, to leave the processors to the server.
class Readers {
 public:
  Readers(const std::string& address, int worlds) {
    auto request =
        Parse<v1::WatchWorldRequest>(absl::StrCat("precision: 0.001 rate: ", kReaderRate));
    for (int i = 0; i < kReadersPerWorld * worlds; ++i) {
      request.set_world(NameOf(i % worlds));
      Reader& reader = readers_.emplace_back();
      reader.context.set_initial_metadata_corked(true);
      const client::Client client(address);
      reader.stream = client::Connection::Prepare(client, request.world(), reader.context)
                          .AsyncWatchWorld(&reader.context, &queue_, nullptr);
      reader.stream->Write(request, &reader);
    }
    thread_ = std::thread([this] { Read(); });
  }

  ~Readers() {
    for (Reader& reader : readers_) reader.context.TryCancel();
    thread_.join();
  }

  std::atomic<uint64_t> snapshots = 0, bytes = 0, bodies = 0;

 private:
  struct Reader {
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::WatchWorldRequest, v1::WatchWorldResponse>>
        stream;
    v1::WatchWorldResponse snapshot;
  };

  void Read() {
    void* tag = nullptr;
    bool ok = false;
    for (size_t open = readers_.size(); open > 0 && queue_.Next(&tag, &ok); open -= ok ? 0 : 1) {
      if (!ok) continue;
      Reader& reader = *static_cast<Reader*>(tag);
      for (const v1::MovingBodies& moving : reader.snapshot.moving_bodies()) {
        ++snapshots;
        bytes += reader.snapshot.ByteSizeLong();
        bodies += moving.id_deltas_size();
      }
      reader.stream->Read(&reader.snapshot, tag);
    }
  }

  grpc::CompletionQueue queue_;
  std::deque<Reader> readers_;
  std::thread thread_;
};

// Refused by the host, by a worker, by a world's task, and as a stream.
void SendBadRequests(const client::Client& client, int worlds, std::atomic<uint64_t>& refused,
                     const std::stop_token& stop) {
  const auto scene = Parse<v1::Scene>("bodies { id: 1 shape: 7 }");
  const std::vector<std::function<absl::Status(const std::string&)>> calls = {
      [&](const std::string& world) { return client.GetWorld(world + "x").status(); },
      [&](const std::string& world) { return client.Step(world, ~0U).status(); },
      [&](const std::string& world) { return client.CreateWorld(world + "y", scene).status(); },
      [&](const std::string& world) { return client.GetBody(world, 999).status(); },
      [&](const std::string& world) {
        return client.WatchWorld(world, {.rate = -1}).Next().status();
      }};
  constexpr std::chrono::microseconds kInterval(1'000'000 * kBadCallers / kBadRequestsPerSecond);
  const Clock::time_point start = Clock::now();
  for (size_t i = 0; !stop.stop_requested(); ++i) {
    std::this_thread::sleep_until(start + i * kInterval);
    const absl::Status status = calls[i % calls.size()](NameOf(i / calls.size() % worlds));
    if (!status.ok() && !absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status))
      ++refused;
  }
}

double ProcessorSeconds(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0) {
    throw std::runtime_error("the server has died");
  }
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

struct Sample {
  Clock::time_point time = Clock::now();
  double ticks = 0, late = 0, skipped = 0;
  double snapshots = 0, refused = 0;
  double server_seconds = 0, client_seconds = 0, mib = 0;
};

double SecondsBetween(const Sample& from, const Sample& to) {
  return std::chrono::duration<double>(to.time - from.time).count();
}

// A tick that was given up counts as late.
double LatePercent(const Sample& from, const Sample& to) {
  const double skipped = to.skipped - from.skipped;
  return 100 * (to.late - from.late + skipped) / (to.ticks - from.ticks + skipped);
}

void PrintRow(const Sample& first, const Sample& from, const Sample& to) {
  const auto rate = [&](double Sample::*count) {
    return (to.*count - from.*count) / SecondsBetween(from, to);
  };
  std::printf("%7.0f %8.0f %7.3f %12.0f %10.0f %13.2f %13.2f %7.1f\n", SecondsBetween(first, to),
              rate(&Sample::ticks), LatePercent(from, to), rate(&Sample::snapshots),
              rate(&Sample::refused), rate(&Sample::server_seconds), rate(&Sample::client_seconds),
              to.mib);
  std::fflush(stdout);
}

bool Judge(const char* what, double value, const char* relation, double target) {
  const bool met = relation[0] == '<' ? value < target : value > target;
  std::printf("%-48s %8.3f  %s %-3g %s\n", what, value, relation, target, met ? "met" : "MISSED");
  return met;
}

bool JudgeRun(const std::vector<Sample>& samples, int worlds, const Readers& readers) {
  const Sample& first = samples.front();
  const Sample& last = samples.back();
  const auto percent = [&](double Sample::*count, double per_second) {
    return 100 * (last.*count - first.*count) / (per_second * SecondsBetween(first, last));
  };
  bool met = Judge("ticks that ended after the next was due, %", LatePercent(first, last), "<",
                   kMostLatePercent);
  met &= Judge("ticks run, % of the load", percent(&Sample::ticks, kTickRate * worlds), ">",
               kLeastLoadPercent);
  met &= Judge("snapshots read, % of the load",
               percent(&Sample::snapshots, kReaderRate * kReadersPerWorld * worlds), ">",
               kLeastLoadPercent);
  met &= Judge("bad requests refused, % of the load",
               percent(&Sample::refused, kBadRequestsPerSecond), ">", kLeastLoadPercent);
  met &=
      Judge("boxes in a snapshot, % of all",
            100.0 * readers.bodies / (kBoxesPerWorld * readers.snapshots), ">", kLeastLoadPercent);
  met &= Judge("bytes of a snapshot for each box", 1.0 * readers.bytes / readers.bodies, "<", 16);

  const size_t settled = kMemorySettled / kSampleInterval;
  if (samples.size() <= settled + 1) {
    std::puts("The run is too short to judge memory.");
    return met;
  }
  double most = 0;
  for (size_t i = settled; i < samples.size(); ++i) most = std::max(most, samples[i].mib);
  return Judge("growth of memory after 90 s, %", 100 * (most / samples[settled].mib - 1), "<",
               kMostGrowthPercent) &&
         met;
}

void CatchUp(client::Watch& stalled, uint64_t from, uint64_t to) {
  int snapshots = 0;
  uint64_t tick = from;
  for (; tick < to; ++snapshots) tick = Must(stalled.Next()).value().version().tick();
  std::printf("The stalled reader caught up on %.0f ticks in %d snapshots.\n", 1.0 * (tick - from),
              snapshots);
}

bool Run(seconds duration, int worlds, int threads) {
  std::vector<std::string> words = {kTautd, "--listen", "127.0.0.1:0"};
  if (threads != 0) words.insert(words.end(), {"--threads", absl::StrCat(threads)});
  Process server(words, STDERR_FILENO);
  const std::string address = server.ReadAddress();
  const client::Client client = Connect(address);
  const v1::Scene scene = TwoPyramids();
  for (int i = 0; i < worlds; ++i) Must(client.CreateWorld(NameOf(i), scene, v1::CLOCK_REAL_TIME));

  const Readers readers(address, worlds);
  client::Watch stalled = client::Client(address).WatchWorld(NameOf(0));
  const uint64_t stalled_at = Must(stalled.Next()).value().version().tick();
  std::atomic<uint64_t> refused = 0;
  std::vector<std::jthread> callers(kBadCallers);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&, bad = Connect(address)](const std::stop_token& stop) {
      SendBadRequests(bad, worlds, refused, stop);
    });
  }

  const auto measure = [&] {
    Sample sample{.snapshots = 1.0 * readers.snapshots,
                  .refused = 1.0 * refused,
                  .server_seconds = ProcessorSeconds(server.pid()),
                  .client_seconds = ProcessorSeconds(getpid()),
                  .mib = MemoryKib(server.pid()) / 1024.0};
    Must(client.ForEachPage(v1::ListWorldsRequest(), [&](const v1::ListWorldsResponse& page) {
      for (const v1::World& world : page.worlds()) {
        sample.ticks += world.version().tick();
        sample.late += world.overruns();
        sample.skipped += world.skipped_ticks();
      }
    }));
    return sample;
  };
  std::this_thread::sleep_for(kWarmUp);
  std::puts("seconds  ticks/s  late %  snapshots/s  refused/s  server cores  client cores     MiB");
  std::vector<Sample> samples = {measure()};
  for (seconds elapsed(0); elapsed < duration;) {
    elapsed = std::min(elapsed + kSampleInterval, duration);
    std::this_thread::sleep_until(samples.front().time + elapsed);
    samples.push_back(measure());
    PrintRow(samples.front(), samples.end()[-2], samples.back());
  }
  callers.clear();
  CatchUp(stalled, stalled_at, Must(client.GetWorld(NameOf(0))).version().tick());
  return JudgeRun(samples, worlds, readers);
}

}  // namespace
}  // namespace taut::test

int main(int argc, char** argv) try {
  const size_t words = absl::ParseCommandLine(argc, argv).size();
  const int seconds = absl::GetFlag(FLAGS_seconds);
  const int worlds = absl::GetFlag(FLAGS_worlds);
  if (words != 1 || seconds < 1 || seconds > 3600 || worlds < 1 || worlds > 400) {
    throw std::invalid_argument(
        "usage: load_bench [--seconds 1..3600] [--worlds 1..400] [--threads N]");
  }
  return taut::test::Run(std::chrono::seconds(seconds), worlds, absl::GetFlag(FLAGS_threads)) ? 0
                                                                                              : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

// Holds a tautd on loopback under the load that docs/streams.md describes, for a fixed time. It
// fails if a target is missed.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <deque>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "client/cpp/connection.h"
#include "grpcpp/generic/generic_stub.h"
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
constexpr int kBadRequestsPerSecond = 1000, kMostUnanswered = 500;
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

// The method and the request. Refused by the host, by a worker, by a world's task, and as a stream.
using BadRequest = std::pair<std::string, grpc::ByteBuffer>;

template <typename Request>
BadRequest Bad(const char* method, const std::string& world, const std::string& fields) {
  auto request = Parse<Request>(fields);
  request.set_world(world);
  const grpc::Slice bytes(request.SerializeAsString());
  return {absl::StrCat("/taut.v1.WorldService/", method), grpc::ByteBuffer(&bytes, 1)};
}

std::vector<BadRequest> BadRequestsFor(int worlds) {
  std::vector<BadRequest> all;
  for (int i = 0; i < worlds; ++i) {
    const std::string world = NameOf(i);
    all.insert(all.end(), {Bad<v1::GetWorldRequest>("GetWorld", "absent", ""),
                           Bad<v1::StepRequest>("Step", world, "ticks: 4000000000"),
                           Bad<v1::CreateWorldRequest>("CreateWorld", world + "x",
                                                       "scene { bodies { shape: 7 } }"),
                           Bad<v1::GetBodyRequest>("GetBody", world, "id: 999"),
                           Bad<v1::WatchWorldRequest>("WatchWorld", world, "rate: -1")});
  }
  return all;
}

// The readers, and the sender of bad requests. Each has a connection of its own, but they share one
// thread, to leave the processors to the server.
class Clients {
 public:
  Clients(const std::string& address, int worlds)
      : bad_requests_(BadRequestsFor(worlds)),
        bad_stub_((*client::Connection::Open(address, {}))->channel()) {
    v1::WatchWorldRequest request;
    request.set_rate(kReaderRate);
    request.set_precision(0.001);
    for (int i = 0; i < kReadersPerWorld * worlds; ++i) {
      request.set_world(NameOf(i % worlds));
      Call& reader = readers_.emplace_back();
      reader.context.set_initial_metadata_corked(true);
      const client::Client client(address);
      reader.stream = client::Connection::Prepare(client, request.world(), reader.context)
                          .AsyncWatchWorld(&reader.context, &queue_, nullptr);
      reader.stream->Write(request, &reader);
    }
    thread_ = std::thread([this] { Run(); });
  }

  ~Clients() {
    for (Call& reader : readers_) reader.context.TryCancel();
    thread_.join();
  }

  std::atomic<uint64_t> snapshots = 0, bytes = 0, bodies = 0, refused = 0;

 private:
  struct Call {
    grpc::ClientContext context;
    // For a reader.
    std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::WatchWorldRequest, v1::WatchWorldResponse>>
        stream;
    v1::WatchWorldResponse snapshot;
    // For a bad request.
    grpc::ByteBuffer reply;
    grpc::Status status;
  };

  void Run() {
    constexpr std::chrono::microseconds kInterval(1'000'000 / kBadRequestsPerSecond);
    auto due = std::chrono::system_clock::now();
    size_t sent = 0;
    for (size_t reading = readers_.size(); reading > 0 || unanswered_ > 0;) {
      for (; due <= std::chrono::system_clock::now(); due += kInterval) {
        if (reading > 0) Send(bad_requests_[sent++ % bad_requests_.size()]);
      }
      void* tag = nullptr;
      bool ok = false;
      if (queue_.AsyncNext(&tag, &ok, due) != grpc::CompletionQueue::GOT_EVENT) continue;
      Call* call = static_cast<Call*>(tag);
      if (call->stream == nullptr) {
        CountReply(std::unique_ptr<Call>(call)->status.error_code());
      } else if (ok) {
        ReadOn(*call);
      } else {
        --reading;
      }
    }
  }

  void Send(const BadRequest& request) {
    if (unanswered_ == kMostUnanswered) return;
    ++unanswered_;
    Call* call = new Call;
    const auto sent =
        bad_stub_.PrepareUnaryCall(&call->context, request.first, request.second, &queue_);
    sent->StartCall();
    sent->Finish(&call->reply, &call->status, call);
  }

  void CountReply(grpc::StatusCode code) {
    --unanswered_;
    if (code == grpc::NOT_FOUND || code == grpc::INVALID_ARGUMENT ||
        code == grpc::RESOURCE_EXHAUSTED) {
      ++refused;
    }
  }

  void ReadOn(Call& reader) {
    for (const v1::MovingBodies& moving : reader.snapshot.moving_bodies()) {
      ++snapshots;
      bytes += reader.snapshot.ByteSizeLong();
      bodies += moving.id_deltas_size();
    }
    reader.stream->Read(&reader.snapshot, &reader);
  }

  const std::vector<BadRequest> bad_requests_;
  grpc::GenericStub bad_stub_;
  int unanswered_ = 0;
  grpc::CompletionQueue queue_;
  std::deque<Call> readers_;
  std::thread thread_;
};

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

bool JudgeRun(const std::vector<Sample>& samples, int worlds, const Clients& clients) {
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
            100.0 * clients.bodies / (kBoxesPerWorld * clients.snapshots), ">", kLeastLoadPercent);
  met &= Judge("bytes of a snapshot for each box", 1.0 * clients.bytes / clients.bodies, "<", 16);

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
  std::vector<std::string> words = {kReleaseTautd, "--listen", "127.0.0.1:0", "--log-level",
                                    "warn"};
  if (threads != 0) words.insert(words.end(), {"--threads", absl::StrCat(threads)});
  Process server(words, STDERR_FILENO);
  const std::string address = server.ReadAddress();
  const client::Client client = Connect(address);
  const v1::Scene scene = TwoPyramids();
  for (int i = 0; i < worlds; ++i) Must(client.CreateWorld(NameOf(i), scene, v1::CLOCK_REAL_TIME));

  const Clients clients(address, worlds);
  client::Watch stalled = client::Client(address).WatchWorld(NameOf(0));
  const uint64_t stalled_at = Must(stalled.Next()).value().version().tick();

  const auto measure = [&] {
    Sample sample{.snapshots = 1.0 * clients.snapshots,
                  .refused = 1.0 * clients.refused,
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
  CatchUp(stalled, stalled_at, Must(client.GetWorld(NameOf(0))).version().tick());
  return JudgeRun(samples, worlds, clients);
}

}  // namespace
}  // namespace taut::test

int main(int argc, char** argv) try {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);  // as in tautd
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

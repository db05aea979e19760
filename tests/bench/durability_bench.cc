// Measures what a journal adds to the thread that ticks a pile of 1,000 awake bodies.
//
//   durability_bench DIRECTORY
#include <chrono>
#include <cstdio>
#include <ctime>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>

#include "server/scheduler/scheduler.h"
#include "server/storage/journal_store.h"
#include "server/storage/limits.h"
#include "server/worlds/world_runner.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

constexpr int kTicks = 3 * storage::kTicksPerCheckpoint;
constexpr int kSide = 10;
constexpr int kPlayers = 8;
constexpr char kName[] = "durability-bench";

double ThreadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

simulation::Simulation Pile(uint32_t history_ticks) {
  auto scene = Parse<v1::Scene>(R"(
    settings { allow_sleep: false }
    shapes { id: 1 box { half_extents { x: 200 y: 1 z: 200 } } }
    shapes { id: 2 box { half_extents { x: 0.5 y: 0.5 z: 0.5 } } }
    bodies { id: 1 shape: 1 motion: MOTION_STATIC position { y: -1 } })");
  for (int i = 0; i < kSide * kSide * kSide; ++i) {
    const int row = i / kSide % kSide;
    const int layer = i / (kSide * kSide);
    v1::Body& body = *scene.add_bodies();
    body.set_id(2 + i);
    body.set_shape(2);
    body.mutable_position()->set_x(1.05 * (i % kSide) + 0.3 * (layer % 2));
    body.mutable_position()->set_y(0.5 + layer);
    body.mutable_position()->set_z(1.05 * row + 0.3 * (layer % 2));
  }
  return Must(simulation::Simulation::Create(scene, 0, std::nullopt, {}, history_ticks));
}

v1::StepRequest Request(int tick) {
  auto request = Parse<v1::StepRequest>("ticks: 1 report: REPORT_EVENTS_ONLY");
  for (int player = 0; player < kPlayers; ++player) {
    v1::Batch& batch = *request.add_batches() = BatchOf({"apply_force { force { x: 1 } }"});
    batch.mutable_commands(0)->mutable_apply_force()->set_id(2 + player);
    batch.set_request_id(std::to_string(tick * kPlayers + player));
  }
  return request;
}

class Subject {
 public:
  // Without `journals` the world lives in memory.
  Subject(uint32_t history_ticks, storage::JournalStore* journals, const worlds::Services& services)
      : memory_(services.memory), runner_(kName, {}, Pile(history_ticks), services) {
    if (journals == nullptr) return;
    std::promise<absl::StatusOr<std::shared_ptr<storage::Journal>>> made;
    journals->RunOnWriter(kName, [&, image = runner_.Capture(true)] {
      made.set_value(journals->Create(kName, image, {}, absl::CancelledError()));
    });
    journal_ = Must(made.get_future().get());
    runner_.AddObserver(journal_);
  }

  // One exchange, whose reply waits for the disk.
  void Tick(v1::StepRequest request) {
    const auto replied = std::make_shared<std::promise<absl::Status>>();
    const auto reply = [&](const absl::StatusOr<v1::StepResponse>& response) {
      if (journal_ == nullptr || !response.ok()) return replied->set_value(response.status());
      journal_->WhenDurable([replied](const auto& done) { replied->set_value(done.status()); });
    };
    const auto feed = std::make_shared<watch::Subscription>(watch::Subscription::Kind::kOneReply,
                                                            fanout_thread_, memory_, nullptr);
    const double start = ThreadSeconds();
    runner_.Enqueue({std::move(request), {}, {reply}, feed});
    runner_.Advance();
    thread_seconds += ThreadSeconds() - start;
    const Time ticked = Now();
    Must(replied->get_future().get());
    waited_seconds += std::chrono::duration<double>(Now() - ticked).count();
  }

  double thread_seconds = 0;
  double waited_seconds = 0;

 private:
  scheduler::MemoryBudget& memory_;
  TaskThread fanout_thread_;
  worlds::WorldRunner runner_;
  std::shared_ptr<storage::Journal> journal_;
};

// The two take turns to go first, so that cold caches and a change of speed hit them alike.
void Compare(uint32_t history_ticks, storage::JournalStore& journals,
             const worlds::Services& services) {
  Subject plain(history_ticks, nullptr, services);
  Subject durable(history_ticks, &journals, services);
  for (int tick = 0; tick < kTicks; ++tick) {
    const bool plain_first = tick / 2 % 2 == 0;
    (plain_first ? plain : durable).Tick(Request(tick));
    (plain_first ? durable : plain).Tick(Request(tick));
  }
  constexpr double kMsPerTick = 1e3 / kTicks;
  std::printf("%7u %12.3f %10.3f %+7.1f%% %14.3f\n", history_ticks,
              kMsPerTick * plain.thread_seconds, kMsPerTick * durable.thread_seconds,
              100 * (durable.thread_seconds / plain.thread_seconds - 1),
              kMsPerTick * durable.waited_seconds);
}

void Run(const std::string& directory) {
  storage::JournalStore journals(Must(storage::DataDirectory::Open(directory)),
                                 [](const std::string& line) { std::puts(line.c_str()); });
  std::puts("history in memory ms durable ms    added reply waits ms");
  {
    const worlds::Limits limits;
    scheduler::MemoryBudget memory(limits.max_memory);
    TaskThread timers;
    scheduler::Scheduler one_thread(1);
    one_thread.Post([&] {
      const worlds::Services services{limits, memory, one_thread, timers};
      for (const uint32_t history_ticks : {0, 60}) Compare(history_ticks, journals, services);
    });
  }
  journals.RunOnWriter(kName, [&] { Must(journals.Remove(kName, absl::CancelledError())); });
}

}  // namespace
}  // namespace taut::test

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: durability_bench DIRECTORY");
  taut::test::Run(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

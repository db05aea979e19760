// Measures each scene's serial share and longest chain of tasks, and predicts its speed-up on more
// cores than the machine has.
//
// It defines the functions of solver/core/parallel.h itself, so the linker leaves out the real
// ones. They run each task alone, on one thread, and time it. The prediction knows nothing of
// caches or of the speed of memory.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <vector>

#include "solver/core/parallel.h"
#include "tests/bench/bench_scenes.h"
#include "tests/bench/timing.h"

namespace taut {
namespace {

constexpr int kTicks = 300;
constexpr std::array<uint32_t, 3> kCores = {2, 8, 32};
// To start and join a loop, for each doubling of the cores. Two cores take about this long.
constexpr double kSecondsPerFork = 1e-6;

// All in seconds.
struct Cost {
  double work = 0;    // on one core
  double serial = 0;  // of it, with no other task beside it
  double chain = 0;   // on any number of cores
  std::array<double, kCores.size()> predicted = {};

  void Append(const Cost& next) {
    work += next.work;
    serial += next.serial;
    chain += next.chain;
    for (size_t i = 0; i < kCores.size(); ++i) predicted[i] += next.predicted[i];
  }
};

// The task that is running, and when it last began work of its own.
struct Task {
  Cost cost;
  double since = testing::SecondsNow();

  void Pause() {
    const double own = testing::SecondsNow() - since;
    cost.Append({own, own, own, {own, own, own}});
  }
};
Task* running = nullptr;

Cost Measure(absl::FunctionRef<void()> work) {
  Task task;
  Task* const outer = std::exchange(running, &task);
  work();
  task.Pause();
  running = outer;
  return task.cost;
}

// Each task goes to the core that is free first. One that has loops of its own can use several.
Cost SideBySide(const std::vector<Cost>& tasks) {
  if (tasks.size() == 1) return tasks[0];
  Cost all;
  for (const Cost& task : tasks) {
    all.work += task.work;
    all.chain = std::max(all.chain, task.chain);
  }
  for (size_t i = 0; i < kCores.size(); ++i) {
    std::vector<double> busy(kCores[i]);
    for (const Cost& task : tasks) *std::ranges::min_element(busy) += task.predicted[i];
    all.predicted[i] = std::max(std::ranges::max(busy), all.work / kCores[i]) +
                       kSecondsPerFork * std::countr_zero(kCores[i]);
  }
  return all;
}

void Split(uint32_t begin, uint32_t end, uint32_t grain,
           absl::FunctionRef<void(uint32_t, uint32_t)> work, std::vector<Cost>& tasks) {
  if (end - begin <= grain) return tasks.push_back(Measure([&] { work(begin, end); }));
  Split(begin, begin + (end - begin) / 2, grain, work, tasks);
  Split(begin + (end - begin) / 2, end, grain, work, tasks);
}

void Report(const testing::BenchScene& scene) {
  testing::Builder builder({.allow_sleep = false});
  scene.build(builder);
  Changes changes;
  Cost total;
  for (int tick = 0; tick < kTicks; ++tick) {
    total.Append(Measure([&] { builder.world.Step(&changes); }));
  }
  std::printf("%-12s %8.3f %7.1f%% %9.3f", std::string(scene.name).c_str(),
              1000 * total.work / kTicks, 100 * total.serial / total.work,
              1000 * total.chain / kTicks);
  for (const double seconds : total.predicted) std::printf(" %8.2f", total.work / seconds);
  std::printf("\n");
}

}  // namespace

void ParallelFor(uint32_t count, uint32_t grain, absl::FunctionRef<void(uint32_t, uint32_t)> work) {
  if (count == 0) return;
  if (running == nullptr) return work(0, count);
  running->Pause();
  std::vector<Cost> tasks;
  Split(0, count, grain, work, tasks);
  running->cost.Append(SideBySide(tasks));
  running->since = testing::SecondsNow();
}

void ParallelForEven(uint32_t count, absl::FunctionRef<void(uint32_t, uint32_t)> work) {
  ParallelFor(count, 1, work);
}

uint32_t ThreadCount() { return kCores.back(); }
uint32_t WorkerCount() { return 1; }
uint32_t WorkerIndex() { return 0; }

}  // namespace taut

int main(int argc, char** argv) {
  const auto scenes = taut::testing::ChooseScenes(std::span(argv, argc).subspan(1));
  if (scenes.empty()) {
    std::fprintf(stderr, "usage: span_bench %s\n", taut::testing::kSceneNames);
    return 2;
  }
  std::printf("scene         work ms   serial  chain ms   speed-up predicted on 2, 8, 32 cores\n");
  for (const taut::testing::BenchScene& scene : scenes) taut::Report(scene);
}

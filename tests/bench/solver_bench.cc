// Times whole ticks of the solver, and gives a figure of accuracy beside each time.
#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "tests/bench/bench_scenes.h"
#include "tests/bench/timing.h"
#include "tests/solver/support/allocations.h"
#include "tests/solver/support/threads.h"

ABSL_FLAG(int, ticks, 300, "ticks to run each scene for");
ABSL_FLAG(int, threads, 1, "threads to run on");
ABSL_FLAG(std::string, simd, "", "scalar, avx2, avx512 or neon; the default is the best there is");

namespace taut::testing {
namespace {

void PrintHeading() {
  std::printf("%-12s %6s %7s %7s", "scene", "bodies", "mean ms", "p99 ms");
  for (const std::string_view stage : kTickStageNames) {
    std::printf(" %8s", std::string(stage).c_str());
  }
  std::printf(" %10s  %-16s  accuracy\n", "allocating", "hash");
}

void Run(const BenchScene& scene, int ticks, std::optional<SimdLevel> simd) {
  Builder builder({.allow_sleep = false}, simd);
  scene.build(builder);
  World& world = builder.world;
  world.SetClock(SecondsNow);
  const States start = world.BodyStates();
  Changes changes;
  std::vector<double> times(ticks);
  std::array<double, kTickStageNames.size()> stages = {};
  int allocating_ticks = 0;
  for (double& time : times) {
    const uint64_t allocations = AllocationCount();
    time = Milliseconds([&] { world.Step(&changes); });
    allocating_ticks += AllocationCount() > allocations ? 1 : 0;
    for (size_t i = 0; i < stages.size(); ++i) stages[i] += world.stats().seconds[i];
  }
  std::printf("%-12s %6zu %7.3f %7.3f", std::string(scene.name).c_str(), start.size(), Mean(times),
              Percentile(times, 99));
  for (const double seconds : stages) std::printf(" %8.3f", 1000 * seconds / ticks);
  std::printf(" %10d  %016llx  %.3g %s\n", allocating_ticks,
              static_cast<unsigned long long>(world.hash()), scene.measure(builder, start),
              scene.figure);
}

int Refuse(const char* reason) {
  std::fprintf(stderr, "taut_bench: %s\n", reason);
  return 2;
}

int Main(std::span<char* const> names) {
  const int ticks = absl::GetFlag(FLAGS_ticks);
  const int threads = absl::GetFlag(FLAGS_threads);
  const std::optional<SimdLevel> simd = ParseSimdLevel(absl::GetFlag(FLAGS_simd));
  if (ticks < 1 || ticks > 1000000) return Refuse("--ticks must be from 1 to 1000000");
  if (threads < 1 || threads > 256) return Refuse("--threads must be from 1 to 256");
  if (!absl::GetFlag(FLAGS_simd).empty() && !(simd && World::Create({}, simd).ok())) {
    return Refuse("--simd names no level that this CPU has");
  }
  const std::vector<BenchScene> chosen = ChooseScenes(names);
  if (chosen.empty()) return Refuse("unknown scene; --help lists them");
  PrintHeading();
  WithThreads(threads, [&] {
    for (const BenchScene& scene : chosen) Run(scene, ticks, simd);
  });
  return 0;
}

}  // namespace
}  // namespace taut::testing

int main(int argc, char** argv) {
  absl::SetProgramUsageMessage(std::string("[flags] ") + taut::testing::kSceneNames);
  const std::vector<char*> arguments = absl::ParseCommandLine(argc, argv);
  return taut::testing::Main(std::span(arguments).subspan(1));
}

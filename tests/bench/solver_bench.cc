// Times whole ticks of the solver, and gives a figure of accuracy beside each time.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "tests/solver/support/scenes.h"
#include "tests/solver/support/threads.h"

ABSL_FLAG(int, ticks, 300, "ticks to run each scene for");
ABSL_FLAG(int, threads, 1, "threads to run on");
ABSL_FLAG(std::string, simd, "", "scalar, avx2, avx512 or neon; the default is the best there is");

namespace taut::testing {
namespace {

using States = std::vector<BodyState>;
constexpr float kDrumHalfSize = 9;

float DriftMillimeters(const Builder& builder, const States& start) {
  float worst = 0;
  for (const BodyState& body : start)
    worst = Max(worst, Length(builder[body.id].position - body.position));
  return 1000 * worst;
}

float GapMillimeters(const Builder& builder, const States& /*start*/) {
  return 1000 * builder.MeanGap();
}

float UnderDish(const Builder& builder, const States& start) {
  return std::count_if(start.begin() + 1, start.end(), [&](const BodyState& body) {
    const Vec3 at = builder[body.id].position - Position{};
    return at.y < DishHeight(at.x, at.z) - 0.3F;
  });
}

float OutsideDrum(const Builder& builder, const States& start) {
  return std::ranges::count_if(start, [&](const BodyState& body) {
    return Length(builder[body.id].position - Position{}) > 1.74F * kDrumHalfSize;
  });
}

struct Scene {
  std::string_view name;
  void (*build)(Builder&);
  const char* figure;
  float (*measure)(const Builder&, const States& start);
};

constexpr std::array<Scene, 6> kScenes = {{
    {"walls",
     [](Builder& builder) {
       builder.Floor();
       const ShapeId cube = builder.Cube();
       for (int x = -4; x < 4; ++x) {
         for (int z = -4; z < 4; ++z) AddWall(builder, cube, 1, 12, {15.0 * x, 0, 5.0 * z});
       }
     },
     "mm worst drift", DriftMillimeters},
    {"pyramid",
     [](Builder& builder) {
       builder.Floor();
       AddPyramid(builder, 21);
     },
     "mm worst drift", DriftMillimeters},
    {"puppets",
     [](Builder& builder) {
       AddDish(builder, 60);
       AddPuppets(builder, 360, 6, {0, 2, 0});
     },
     "mm mean gap", GapMillimeters},
    {"sheet", [](Builder& builder) { AddSheet(builder, 60); }, "mm mean gap", GapMillimeters},
    {"rubble",
     [](Builder& builder) {
       AddDish(builder, 100);
       AddRubble(builder, 4000, 24, {0, 4, 0});
     },
     "under the ground", UnderDish},
    {"drum",
     [](Builder& builder) {
       AddDrum(builder, kDrumHalfSize);
       AddRubble(builder, 2000, 13, {0, -8, 0});
     },
     "escaped", OutsideDrum},
}};

void Run(const Scene& scene, int ticks, std::optional<SimdLevel> simd) {
  Builder builder({.allow_sleep = false}, simd);
  scene.build(builder);
  const States start = builder.world.BodyStates();
  Changes changes;
  std::vector<double> times;
  for (int tick = 0; tick < ticks; ++tick) {
    const auto begin = std::chrono::steady_clock::now();
    builder.world.Step(&changes);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - begin;
    times.push_back(time.count());
  }
  std::ranges::sort(times);
  std::printf("%-8s %6zu %9.3f %9.3f  %016llx  %.3g %s\n", std::string(scene.name).c_str(),
              start.size(), std::accumulate(times.begin(), times.end(), 0.0) / ticks,
              times[ticks * 99 / 100], static_cast<unsigned long long>(builder.world.hash()),
              scene.measure(builder, start), scene.figure);
}

int Refuse(const char* reason) {
  std::fprintf(stderr, "taut_bench: %s\n", reason);
  return 2;
}

int Main(const std::vector<std::string_view>& names) {
  const int ticks = absl::GetFlag(FLAGS_ticks);
  const int threads = absl::GetFlag(FLAGS_threads);
  const std::optional<SimdLevel> simd = ParseSimdLevel(absl::GetFlag(FLAGS_simd));
  if (ticks < 1 || ticks > 1000000) return Refuse("--ticks must be from 1 to 1000000");
  if (threads < 1 || threads > 256) return Refuse("--threads must be from 1 to 256");
  if (!absl::GetFlag(FLAGS_simd).empty() && !(simd && World::Create({}, simd).ok())) {
    return Refuse("--simd names no level that this CPU has");
  }
  std::vector<Scene> chosen;
  for (const std::string_view name : names) {
    const auto* scene = std::ranges::find(kScenes, name, &Scene::name);
    if (scene == kScenes.end()) return Refuse("unknown scene; --help lists them");
    chosen.push_back(*scene);
  }
  if (chosen.empty()) chosen.assign(kScenes.begin(), kScenes.end());
  std::printf("scene    bodies   mean ms    p99 ms  hash              accuracy\n");
  WithThreads(threads, [&] {
    for (const Scene& scene : chosen) Run(scene, ticks, simd);
  });
  return 0;
}

}  // namespace
}  // namespace taut::testing

int main(int argc, char** argv) {
  absl::SetProgramUsageMessage("[flags] [walls|pyramid|puppets|sheet|rubble|drum]...");
  const std::vector<char*> arguments = absl::ParseCommandLine(argc, argv);
  return taut::testing::Main({arguments.begin() + 1, arguments.end()});
}

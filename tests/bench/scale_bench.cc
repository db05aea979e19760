// How the solver's time and memory follow the size of a world, on one thread. Cases take turns.
#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <vector>

#include "tests/bench/timing.h"
#include "tests/solver/support/scenes.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

// Room that is reserved but never touched counts too.
double HeapBytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

// A world with the list of changes that its ticks fill.
struct Ticker : Builder {
  using Builder::Builder;
  double Tick() {
    return Milliseconds([&] { world.Step(&changes); });
  }
  // Two more ticks first bring its data back into the caches.
  void Time(int ticks) {
    for (int tick = -2; tick < ticks; ++tick) {
      const double time = Tick();
      if (tick >= 0) times.push_back(time);
    }
  }

  Changes changes;
  std::vector<double> times;
};

void AddWalls(Builder& builder, int walls) {
  builder.Static(builder.Box(500, 1, 500), {0, -1, 0});
  const ShapeId cube = builder.Cube();
  for (int i = 0; i < walls; ++i) {
    const int row = i / 25;
    AddWall(builder, cube, 1, 10, {13.0 * (i % 25), 0, 4.0 * row});
  }
}

void Growth() {
  std::vector<Ticker> worlds;
  std::vector<double> bytes;
  worlds.reserve(2);
  for (const int walls : {100, 1000}) {
    const double before = HeapBytes();
    Ticker& ticker = worlds.emplace_back(WorldSettings{.allow_sleep = false});
    AddWalls(ticker, walls);
    for (int tick = 0; tick < 20; ++tick) ticker.Tick();
    bytes.push_back(HeapBytes() - before);
  }
  for (int round = 0; round < 6; ++round) {
    for (Ticker& ticker : worlds) ticker.Time(10);
  }
  for (size_t i = 0; i < worlds.size(); ++i) {
    const size_t bodies = worlds[i].world.counts().bodies - 1;
    std::printf("%6zu boxes in walls: %7.3f ms, %4.0f bytes a body\n", bodies,
                Median(worlds[i].times), bytes[i] / static_cast<double>(bodies));
  }
  std::printf("  %.1f times the time, %.1f times the memory\n",
              Median(worlds[1].times) / Median(worlds[0].times), bytes[1] / bytes[0]);
}

// The awake bodies tumble in a drum, in a clearing among the others.
void AddCrowd(Builder& builder, Motion motion) {
  constexpr int kSide = 317;
  const ShapeId cube = builder.Cube();
  builder.Static(builder.Box(500, 1, 500), {0, -1, 0});
  for (int i = 0, added = 0; added < 100'000; ++i) {
    const int row = i / kSide;
    const Position at = {2.0 * (i % kSide) - kSide, 0.5, 2.0 * row - kSide};
    if (Length(at - Position{}) < 9) continue;
    builder.Add({.properties = {.shape = cube, .motion = motion}, .position = at, .asleep = true});
    ++added;
  }
}

void Idle() {
  std::vector<Ticker> worlds(3);
  AddCrowd(worlds[1], Motion::kDynamic);
  AddCrowd(worlds[2], Motion::kStatic);
  for (Ticker& ticker : worlds) {
    AddDrum(ticker, 3.5F, {0, 7, 0});
    AddRubble(ticker, 94, 5, {0, 5, 0});
  }
  for (int round = 0; round < 30; ++round) {
    for (Ticker& ticker : worlds) ticker.Time(40);
  }
  const double alone = Mean(worlds[0].times);
  std::printf("%u awake bodies alone: %.4f ms\n", worlds[0].world.stats().awake_bodies, alone);
  for (const int i : {1, 2}) {
    std::printf("  %u beside 100,000 %s: %.2f times that\n", worlds[i].world.stats().awake_bodies,
                i == 1 ? "asleep" : "static", Mean(worlds[i].times) / alone);
  }
}

// 20 slabs of 10 x 10 fragments, each welded to its neighbours, standing on the floor.
void Shatter(World& world, ShapeId cube) {
  for (BodyId i = 0; i < 2000; ++i) {
    const BodyId column = i % 10;
    const BodyId row = i / 10 % 10;
    const BodyId slab = i / 100;
    const Position center = {0.5 * column - 20, 0.25 + 0.5 * row, 2.0 * slab};
    Must(world.CreateBody({.id = i + 1, .properties = {.shape = cube}, .position = center}));
    const auto weld = [&](BodyId other, const Vec3& offset) {
      Must(world.CreateConstraint(
          {.body_a = other, .body_b = i + 1, .joint = WeldDef{center + offset}}));
    };
    if (column > 0) weld(i, {-0.25F, 0, 0});
    if (row > 0) weld(i - 9, {0, -0.25F, 0});
  }
}

void Burst() {
  std::vector<double> creation, first, second, later;
  for (int round = 0; round < 15; ++round) {
    Ticker ticker({.allow_sleep = false});
    AddWalls(ticker, 2);
    const ShapeId cube = ticker.Cube(0.25F);
    ticker.Time(5);
    creation.push_back(Milliseconds([&] { Shatter(ticker.world, cube); }));
    first.push_back(creation.back() + ticker.Tick());
    second.push_back(ticker.Tick());
    for (int tick = 0; tick < 10; ++tick) later.push_back(ticker.Tick());
  }
  std::printf("2,000 fragments and 3,600 welds at once: %.2f ms, of which %.2f to create them\n",
              Median(first), Median(creation));
  std::printf("  the next tick %.2f ms, later ones %.2f ms\n", Median(second), Median(later));
}

}  // namespace
}  // namespace taut::testing

int main(int argc, char** argv) {
  const std::string_view only = argc > 1 ? argv[1] : "";
  if (argc > 2 || (argc == 2 && only != "growth" && only != "idle" && only != "burst")) {
    std::fprintf(stderr, "usage: scale_bench [growth|idle|burst]\n");
    return 2;
  }
  taut::testing::WithThreads(1, [&] {
    if (only.empty() || only == "growth") taut::testing::Growth();
    if (only.empty() || only == "idle") taut::testing::Idle();
    if (only.empty() || only == "burst") taut::testing::Burst();
  });
}

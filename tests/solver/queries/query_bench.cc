// Times World::Ask on one thread: each kind of query in a heap of 4,000 bodies at rest on a mesh,
// what a few queries add to a tick of a large level, and what the past costs to keep and to ask.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

#include "taut/pose_history.h"
#include "tests/solver/support/scenes.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

constexpr Vec3 kDown = {0, -1, 0};
constexpr int kBatch = 1000;
constexpr float kHeapReach = 18;  // m from the middle

double Seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Each query is drawn by itself and asked once, so no two in a row are alike.
void Measure(const World& world, const char* name, int batches,
             const std::function<Query()>& draw) {
  const BodyId ground = world.BodyIds()[0];
  std::vector<Query> queries(kBatch);
  Answers answers;
  double seconds = 0;
  double answered = 0;
  double on_ground = 0;
  double hits = 0;
  double distance = 0;
  for (int batch = 0; batch < batches; ++batch) {
    std::ranges::generate(queries, draw);
    seconds += Seconds([&] { world.Ask(queries, answers); });
    hits += static_cast<double>(answers.hits.size());
    for (int i = 0; i < kBatch; ++i) {
      Must(answers.statuses[i]);
      if (answers.HitsOf(i).empty()) continue;
      const Hit& first = answers.HitsOf(i)[0];
      ++answered;
      on_ground += first.body == ground ? 1 : 0;
      distance += first.distance;
    }
  }
  const double count = kBatch * batches;
  std::printf("%-34s %10.0f %6.0f%% %6.0f%% %7.2f %9.2f\n", name, count / seconds,
              100 * answered / count, 100 * on_ground / count, hits / count, distance / answered);
}

void MeasureHeap() {
  Builder builder({.allow_sleep = false});
  AddDish(builder, 96);
  AddRubble(builder, 4000, 25, {0, 4, 0});
  builder.Step(600);
  const World& world = builder.world;

  Random random(1);
  const auto over_ground = [&](float reach, float low, float high) {
    const Vec3 at = random.Within(reach);
    return Position{at.x, DishHeight(at.x, at.z) + random.Between(low, high), at.z};
  };
  const auto any_way = [&] {
    for (;;) {
      if (const Vec3 v = random.Within(1); LengthSquared(v) <= 1) return v;
    }
  };
  const auto level_ray = [&] {
    const Position target = over_ground(kHeapReach, 0, 0);
    const Vec3 way = Normalized(Scale(any_way(), {1, 0, 1}));
    const Position from = {-30 * way.x, random.Between(4, 5), -30 * way.z};
    return RayQuery{
        from,
        {static_cast<float>(target.x - from.x), 0, static_cast<float>(target.z - from.z)},
        100};
  };
  const auto ball = Must(Shape::Create(SphereDef{0.3F}));
  const auto capsule = Must(Shape::Create(CapsuleDef{0.3F, 0.6F}));
  const auto box = Must(Shape::Create(BoxDef{{0.5F, 0.5F, 0.5F}}));

  std::printf("%-34s %10s %7s %7s %7s %9s\n", "query", "a second", "hit", "ground", "hits",
              "distance");
  Measure(world, "rays down on the heap", 300, [&] {
    return Query{RayQuery{over_ground(kHeapReach, 20, 20), kDown, 100}};
  });
  Measure(world, "rays down on the whole mesh", 300, [&] {
    return Query{RayQuery{over_ground(48, 20, 20), kDown, 100}};
  });
  Measure(world, "level rays over the heap", 300, [&] { return Query{level_ray()}; });
  Measure(world, "level rays into the heap", 300, [&] {
    RayQuery ray = level_ray();
    ray.origin = {ray.origin.x * 0.75, random.Between(2.4F, 3), ray.origin.z * 0.75};
    return Query{ray};
  });
  Measure(world, "random rays in and over the heap", 300, [&] {
    return Query{RayQuery{over_ground(kHeapReach, 0, 6), any_way(), 100}};
  });
  Measure(world, "slanting rays across the heap", 300, [&] {
    const Position from = over_ground(40, 2, 6);
    return Query{RayQuery{from, over_ground(kHeapReach, 0, 1) - from, 100}};
  });
  Measure(world, "rays through the heap, every hit", 30, [&] {
    const Position from = over_ground(kHeapReach, 0.5F, 1);
    return Query{RayQuery{from, over_ground(kHeapReach, 0.5F, 1) - from, 100}, {}, 100};
  });
  for (const auto& [name, shape] : {std::pair{"sphere casts down", ball},
                                    {"capsule casts down", capsule},
                                    {"box casts down", box}}) {
    Measure(world, name, 30, [&, &shape = shape] {
      return Query{
          CastQuery{shape, over_ground(kHeapReach, 20, 20), random.Rotation(), kDown, 100}};
    });
  }
  for (const auto& [name, shape] :
       {std::pair{"sphere overlaps, every hit", ball}, {"box overlaps, every hit", box}}) {
    Measure(world, name, 30, [&, &shape = shape] {
      return Query{OverlapQuery{shape, over_ground(kHeapReach, 0, 2), random.Rotation()}, {}, 100};
    });
  }
  Measure(world, "closest points", 30, [&] {
    return Query{ClosestQuery{over_ground(kHeapReach, 0, 6), 10}};
  });

  const Query ray = {RayQuery{{0, 20, 0}, kDown, 100}};
  Answers answers;
  std::vector<double> first;
  std::vector<double> second;
  for (int tick = 0; tick < 31; ++tick) {
    builder.Step();
    first.push_back(Seconds([&] { world.Ask({&ray, 1}, answers); }));
    second.push_back(Seconds([&] { world.Ask({&ray, 1}, answers); }));
  }
  std::printf("\none ray after a tick of the heap: %.0f us, and another: %.0f us\n",
              1e6 * Median(first), 1e6 * Median(second));
}

void MeasureLevel() {
  Builder builder;
  Random random(2);
  const auto somewhere = [&] { return Position{} + Scale(random.Within(500), {1, 0.002F, 1}); };
  const ShapeId cube = builder.Cube();
  for (int i = 0; i < 100000; ++i) builder.Static(cube, somewhere());
  const BodyProperties hitbox = {.shape = builder.Capsule(0.1F, 0.2F),
                                 .motion = Motion::kKinematic,
                                 .presence = Presence::kQueryOnly};
  std::vector<BodyId> ids;
  std::vector<Position> positions;
  for (int i = 0; i < 512; ++i) {
    positions.push_back(i % 16 == 0 ? somewhere() : positions.back() + random.Within(0.3F));
    ids.push_back(builder.Add({.properties = hitbox, .position = positions.back()}));
  }
  std::vector<Quat> rotations(ids.size());
  std::vector<Query> rays(8);
  Answers answers;
  std::vector<double> seconds;
  for (int tick = 0; tick < 201; ++tick) {
    builder.Step();
    for (Position& position : positions) position.x += 0.1;
    std::ranges::generate(rotations, [&] { return random.Rotation(); });
    Must(builder.world.SetPoses(ids, positions, rotations));
    for (Query& ray : rays) {
      const Position from = somewhere() + Vec3{0, 5, 0};
      ray.kind = RayQuery{from, positions[random.Below(ids.size())] - from, 2000};
    }
    seconds.push_back(Seconds([&] { builder.world.Ask(rays, answers); }));
  }
  std::printf("8 rays after posing 512 hitboxes among 100,000 static bodies: %.0f us\n",
              1e6 * Median(seconds));
}

// The heap is still settling. Each request asks about its own moments of the last second.
void MeasurePast(int static_bodies) {
  constexpr int kWindow = 60;
  Builder builder({.allow_sleep = false});
  AddDish(builder, 48);
  AddRubble(builder, 1000, 12, {0, 2, 0});
  Random random(3);
  const ShapeId cube = builder.Cube();
  for (int i = 0; i < static_bodies; ++i) {
    builder.Static(cube, Position{0, -5, 0} + Scale(random.Within(500), {1, 0.002F, 1}));
  }
  builder.Step(60);
  World& world = builder.world;
  PoseHistory history(world);
  Changes changes;
  Answers answers;
  std::vector<Query> rays(32);
  std::vector<double> moments(rays.size());
  std::array<std::vector<double>, 5> seconds;
  for (int tick = 0; tick < 4 * kWindow; ++tick) {
    seconds[0].push_back(Seconds([&] { world.Step(&changes); }));
    seconds[1].push_back(Seconds([&] {
      history.Note(world, changes);
      history.ForgetBefore(world.tick() - kWindow);
    }));
    if (tick < kWindow) continue;
    const auto aim = [&] {
      for (size_t i = 0; i < rays.size(); ++i) {
        const Position from = Position{0, 6, 0} + Scale(random.Within(20), {1, 0.1F, 1});
        rays[i].kind = RayQuery{from, Position{} + Scale(random.Within(8), {1, 0, 1}) - from, 100};
        moments[i] = static_cast<double>(world.tick()) - random.Between(0, kWindow);
      }
    };
    for (const int request : {2, 3}) {
      aim();
      seconds[request].push_back(Seconds([&] { history.Ask(moments, rays, answers); }));
    }
    seconds[4].push_back(Seconds([&] { world.Ask(rays, answers); }));
  }
  std::printf(
      "1,000 awake and %d static bodies: a tick %.0f us, noting it %.0f us; 32 rays into the past "
      "%.0f us, 32 more %.0f us; 32 now %.0f us\n",
      static_bodies, 1e6 * Median(seconds[0]), 1e6 * Median(seconds[1]), 1e6 * Median(seconds[2]),
      1e6 * Median(seconds[3]), 1e6 * Median(seconds[4]));
}

}  // namespace
}  // namespace taut::testing

int main() {
  taut::testing::WithThreads(1, [] {
    taut::testing::MeasureHeap();
    taut::testing::MeasureLevel();
    taut::testing::MeasurePast(0);
    taut::testing::MeasurePast(100000);
  });
}

// What going back in time costs, in ticks of a pile of 1,000 awake bodies on one thread. The cases
// take turns, so that a change in the machine's speed touches all alike.
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <vector>

#include "server/simulation/state_machine/simulation.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

using simulation::Report;
using simulation::Simulation;

constexpr int kBodies = 1000, kSide = 10;
constexpr int kSettlingTicks = 180, kTicks = 240, kHistoryTicks = 60, kLateness = 8;

v1::Scene Pile() {
  v1::Scene scene;
  scene.mutable_settings()->set_allow_sleep(false);
  const auto set = [](v1::Vec3* v, double x, double y, double z) {
    v->set_x(x);
    v->set_y(y);
    v->set_z(z);
  };
  for (int id = 1; id <= 4; ++id) scene.add_shapes()->set_id(id);
  set(scene.mutable_shapes(0)->mutable_box()->mutable_half_extents(), 20, 20, 20);
  set(scene.mutable_shapes(1)->mutable_box()->mutable_half_extents(), 0.4, 0.3, 0.35);
  scene.mutable_shapes(2)->mutable_sphere()->set_radius(0.4);
  scene.mutable_shapes(3)->mutable_capsule()->set_radius(0.25);
  scene.mutable_shapes(3)->mutable_capsule()->set_half_height(0.2);
  for (int i = 0; i < kBodies; ++i) {
    const int row = i / kSide % kSide, layer = i / (kSide * kSide);
    v1::Body& body = *scene.add_bodies();
    body.set_id(i + 1);
    body.set_shape(2 + i % 3);
    set(body.mutable_position(), i % kSide - 4.5, layer + 0.5, row - 4.5);
    set(body.mutable_angular_velocity(), i % 5 - 2, i % 3 - 1, i % 7 - 3);
  }
  // A pit, 10 m wide.
  for (const Vec3& at : {Vec3{0, -20, 0}, {25, 0, 0}, {-25, 0, 0}, {0, 0, 25}, {0, 0, -25}}) {
    v1::Body& wall = *scene.add_bodies();
    wall.set_shape(1);
    wall.set_motion(v1::MOTION_STATIC);
    set(wall.mutable_position(), at.x, at.y, at.z);
  }
  return scene;
}

v1::Batch Push(uint64_t tick) {
  v1::Batch batch;
  batch.set_tick(tick);
  batch.set_source("player");
  v1::ApplyImpulse& push = *batch.add_commands()->mutable_apply_impulse();
  push.set_id(1 + tick * 37 % kBodies);
  push.mutable_impulse()->set_y(500);
  return batch;
}

struct Times {
  void Add(auto&& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const auto end = std::chrono::steady_clock::now();
    ms.push_back(std::chrono::duration<double, std::milli>(end - start).count());
  }
  double Mean() const { return std::accumulate(ms.begin(), ms.end(), 0.0) / ms.size(); }

  std::vector<double> ms;
};

double Megabytes(uint32_t history_ticks) {
  const auto heap = [] { return (mallinfo2().uordblks + mallinfo2().hblkhd) / 1e6; };
  const double before = heap();
  Simulation sim = *Simulation::Create(Pile(), 0, std::nullopt, {}, history_ticks);
  Report report;
  double most = 0;
  for (int tick = 0; tick < kSettlingTicks + kHistoryTicks; ++tick) {
    sim.Step(report);
    most = std::max(most, heap() - before);
  }
  return most;
}

// The cost of a correction depends on how far its tick is from a checkpoint.
double WorstMedian(const std::vector<double>& ratios) {
  constexpr size_t kPhases = 4;
  double worst = 0;
  for (size_t phase = 0; phase < kPhases; ++phase) {
    std::vector<double> alike;
    for (size_t i = phase; i < ratios.size(); i += kPhases) alike.push_back(ratios[i]);
    std::ranges::sort(alike);
    worst = std::max(worst, alike[alike.size() / 2]);
  }
  return worst;
}

void Run() {
  Report report;
  Simulation plain = *Simulation::Create(Pile());
  for (int tick = 0; tick < kSettlingTicks; ++tick) plain.Step(report);
  const simulation::SaveContents start = plain.Capture(/*with_history=*/false)();
  Simulation kept = *Simulation::Open(start), late = *Simulation::Open(start);
  kept.SetHistory(kHistoryTicks).IgnoreError();
  late.SetHistory(kHistoryTicks).IgnoreError();
  World bare = *World::Create();
  bare.Restore(*start.present.world);

  Times tick, with_history, correction, save, restore;
  std::vector<double> correction_ticks;
  std::shared_ptr<const SavedWorld> saved;
  for (uint64_t now = kSettlingTicks; now < kSettlingTicks + kTicks; ++now) {
    plain.Apply(Push(now));
    kept.Apply(Push(now));
    tick.Add([&] { plain.Step(report); });
    with_history.Add([&] { kept.Step(report); });
    bare.Step();
    save.Add([&] { saved = bare.Save(); });
    bare.Step();
    restore.Add([&] { bare.Restore(*saved); });
    late.Step(report);
    if (now + 1 < kSettlingTicks + kLateness) continue;
    correction.Add([&] {
      late.Apply(Push(now + 1 - kLateness));
      late.Flush(report);
    });
    correction_ticks.push_back(correction.ms.back() / tick.Mean());
  }
  for (int age = 1; age < kLateness; ++age) late.Apply(Push(kSettlingTicks + kTicks - age));
  late.Flush(report);

  const double one = tick.Mean();
  std::printf("a tick                     %.3f ms, %u awake bodies, %u manifolds\n", one,
              plain.world().stats().awake_bodies, plain.world().stats().manifolds);
  std::printf("saving in memory           %.3f ticks\n", save.Mean() / one);
  std::printf("restoring                  %.3f ticks\n", restore.Mean() / one);
  std::printf("a second of history adds   %.1f%% and %.1f MB\n",
              100 * (with_history.Mean() / one - 1), Megabytes(kHistoryTicks) - Megabytes(0));
  std::printf("correcting 8 ticks         %.1f ticks, and %.1f where a checkpoint is furthest\n",
              correction.Mean() / one, WorstMedian(correction_ticks));
  const bool same = late.version().hash() == plain.version().hash();
  std::printf("late and on time           %s\n", same ? "the same hash" : "DIFFERENT HASHES");
}

}  // namespace
}  // namespace taut::testing

int main() { taut::testing::WithThreads(1, taut::testing::Run); }

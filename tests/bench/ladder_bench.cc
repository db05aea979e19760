// Measures error against cost on each level of the quality ladder, and how the costs grow.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <string_view>
#include <vector>

#include "taut/presets.h"
#include "tests/solver/support/rigs.h"
#include "tests/solver/support/scenes.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

constexpr int kTicks = 600;
constexpr WorldSettings kAwake = {.allow_sleep = false};

double TickMicroseconds(Builder& builder) {
  static Changes changes;
  const auto begin = std::chrono::steady_clock::now();
  builder.world.Step(&changes);
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - begin)
      .count();
}

struct Rig {
  const char* name;
  BodyId (*add)(Builder&);
};

constexpr std::array<Rig, 5> kRigs = {{
    {"chain",
     [](Builder& builder) {
       return AddLoadedChain(builder, 20, 1, 1000, {1, 0, 0});
     }},
    {"boom", AddBoom},
    {"bridge", AddBridge},
    {"blast", AddBlast},
    {"tracks", AddTrackedVehicle},
}};

struct Level {
  const char* name;
  GroupDef group;
  Preset preset = Preset::kBalanced;
  bool stabilized = false;
  float tolerance = 0;  // the world's
};

Builder Build(const Rig& rig, const Level& level) {
  Builder builder(WithPreset(level.preset, {.allow_sleep = false, .tolerance = level.tolerance}));
  rig.add(builder);
  Regroup(builder, level.group);
  ChangeEveryJoint(builder, [&](ConstraintDef& def) { def.stabilized = level.stabilized; });
  return builder;
}

// The levels take turns, tick by tick, so that a change in the machine's speed hits them alike.
void CompareLevels() {
  const std::vector<Level> levels = {
      {"iterating"},
      {.name = "defaults", .tolerance = WorldSettings{}.tolerance},
      {"stabilized", {}, Preset::kBalanced, true},
      {"multiplier 4", {.multiplier = 4}},
      {"multiplier 16", {.multiplier = 16}},
      {"preset FIRM", {}, Preset::kFirm},
      {"preset RIGID", {}, Preset::kRigid},
      {"plain projection", {.projection = Projection::kPlain}},
      {"shock projection", {.projection = Projection::kShock}},
      {"direct", {.solver = GroupSolver::kDirect}},
      {"tolerance 1 mm", {.tolerance = 1e-3F}},
  };
  std::printf(
      "rig     level              gap mm  angle deg  us/tick  x iterated   lost J gained J\n");
  for (const Rig& rig : kRigs) {
    std::vector<Builder> worlds;
    worlds.reserve(levels.size());
    for (const Level& level : levels) worlds.push_back(Build(rig, level));
    std::vector<double> totals(levels.size());
    for (int tick = 0; tick < kTicks; ++tick) {
      for (size_t i = 0; i < levels.size(); ++i) totals[i] += TickMicroseconds(worlds[i]);
    }
    for (size_t i = 0; i < levels.size(); ++i) {
      Builder again = Build(rig, levels[i]);
      const Worst worst = Endure(again, kTicks);
      std::printf("%-7s %-16s %8.3g %9.3g %8.0f %10.1f %8.3g %8.3g\n", rig.name, levels[i].name,
                  1000 * worst.gap, worst.angle * 180 / kPi, totals[i] / kTicks,
                  totals[i] / totals[0], worst.lost, worst.gained);
    }
  }
}

void CompareLengths() {
  constexpr std::array kLinks = {20, 200, 2000};
  std::vector<Builder> worlds;
  for (const int links : kLinks) {
    Builder& builder = worlds.emplace_back(kAwake);
    AddLoadedChain(builder, links, 1, 1000, {0.6F, -0.8F, 0});
    Regroup(builder, {.solver = GroupSolver::kDirect});
  }
  std::array<double, kLinks.size()> totals = {};
  for (int tick = 0; tick < kTicks / 3; ++tick) {
    for (size_t i = 0; i < kLinks.size(); ++i) totals[i] += TickMicroseconds(worlds[i]);
  }
  std::printf("links  us/tick  x shorter  gap mm\n");
  for (size_t i = 0; i < kLinks.size(); ++i) {
    std::printf("%5d %8.0f %10.1f %7.3g\n", kLinks[i], totals[i] / (kTicks / 3.0),
                totals[i] / totals[i == 0 ? 0 : i - 1], 1000 * Endure(worlds[i], 10).gap);
  }
}

// Of the puppet that was added first, which lies at the bottom. Returns the group.
GroupId GroupOnePuppet(Builder& builder) {
  const GroupId group = Must(builder.world.CreateGroup({.multiplier = 16}));
  const auto in_puppet = [&](BodyId id) {
    const BodyInfo body = Must(builder.world.GetBody(id));
    return body.properties.no_collide_group == 1 && body.state.position.x < 50;
  };
  for (const BodyId id : builder.world.BodyIds()) {
    if (in_puppet(id)) builder.Update(id, [&](BodyProperties& p) { p.group = group; });
  }
  ChangeEveryJoint(builder,
                   [&](ConstraintDef& def) { def.group = in_puppet(def.body_b) ? group : 0; });
  return group;
}

// Another dish with the same pile, 100 m away.
void AddTwin(Builder& builder) {
  const Vec3 away = {100, 0, 0};
  const BodyId ground = builder.world.BodyIds().front();
  builder.Static(Must(builder.world.GetBody(ground)).properties.shape, Position{} + away);
  AddPuppets(builder, 300, 6, Position{0, 2, 0} + away);
}

// The same three ticks are run again and again, with no group and with a boost that has just begun.
// The difference is small beside the noise, so each keeps its least time.
void CompareBoosts() {
  constexpr int kRepeats = 60;
  std::printf("puppets  rows boosted  us/tick  us added by x16 in ticks 1, 2 and 3\n");
  for (const int piles : {1, 2}) {
    Builder builder({.allow_sleep = false, .tolerance = 0});
    AddDish(builder, 60);
    AddPuppets(builder, 300, 6, {0, 2, 0});
    // The second pile lies apart, so that the boosted puppet has the same contacts in both runs.
    if (piles == 2) AddTwin(builder);
    builder.Step(300);
    const std::shared_ptr<const SavedWorld> plain = builder.world.Save();
    const GroupId group = GroupOnePuppet(builder);
    const std::shared_ptr<const SavedWorld> boosted = builder.world.Save();
    using Times = std::array<double, 3>;
    Times without = {1e9, 1e9, 1e9}, with = without;
    const auto time = [&](const SavedWorld& start, Times& least) {
      builder.world.Restore(start);
      for (double& tick : least) tick = std::min(tick, TickMicroseconds(builder));
    };
    for (int repeat = 0; repeat < kRepeats; ++repeat) {
      time(*plain, without);
      time(*boosted, with);
    }
    std::printf("%7d %13u %8.0f %8.0f %5.0f %5.0f\n", 300 * piles,
                Must(builder.world.GetGroupState(group)).rows, without[1], with[0] - without[0],
                with[1] - without[1], with[2] - without[2]);
  }
}

// A pile of puppets, as it falls and settles.
void CompareTolerances() {
  constexpr int kPileTicks = 300;
  constexpr std::array kTolerances = {0.0F, 0.01F, 0.001F};
  std::vector<Builder> worlds;
  for (const float tolerance : kTolerances) {
    Builder& builder =
        worlds.emplace_back(WorldSettings{.allow_sleep = false, .tolerance = tolerance});
    AddDish(builder, 60);
    AddPuppets(builder, 300, 6, {0, 2, 0});
  }
  std::array<double, kTolerances.size()> totals = {};
  std::array<float, kTolerances.size()> gaps = {};
  for (int tick = 0; tick < kPileTicks; ++tick) {
    for (size_t i = 0; i < worlds.size(); ++i) {
      totals[i] += TickMicroseconds(worlds[i]);
      for (const ConstraintId id : worlds[i].world.ConstraintIds())
        gaps[i] = Max(gaps[i], worlds[i].Read(id).linear_error);
    }
  }
  std::printf("tolerance mm  gap mm  us/tick  x none\n");
  for (size_t i = 0; i < worlds.size(); ++i) {
    std::printf("%12g %7.3g %8.0f %7.2f\n", 1000 * kTolerances[i], 1000 * gaps[i],
                totals[i] / kPileTicks, totals[i] / totals[0]);
  }
}

}  // namespace
}  // namespace taut::testing

int main(int argc, char** argv) {
  const std::string_view which = argc == 2 ? argv[1] : "";
  void (*compare)() = which == "levels"    ? taut::testing::CompareLevels
                      : which == "lengths" ? taut::testing::CompareLengths
                      : which == "pile"    ? taut::testing::CompareTolerances
                      : which == "boost"   ? taut::testing::CompareBoosts
                                           : nullptr;
  if (compare == nullptr) {
    std::fprintf(stderr, "usage: ladder_bench levels|lengths|boost|pile\n");
    return 2;
  }
  taut::testing::WithThreads(1, compare);
  return 0;
}

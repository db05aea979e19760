// Saves of worlds that random edits have put in every state.
#include <string>

#include "gtest/gtest.h"
#include "server/simulation/save/export.h"
#include "server/simulation/save/save_file.h"
#include "taut/embed/record.h"
#include "tests/solver/support/event_ledger.h"
#include "tests/solver/support/random_edits.h"
#include "tests/support/saves.h"

namespace taut::testing {
namespace {

std::string BytesOf(World& world) { return Must(save::Encode({.present = {world.Save()}})); }

// --gtest_random_seed=N --gtest_shuffle tries other seeds.
uint32_t FirstSeed() {
  return GTEST_FLAG_GET(shuffle) ? 10 * ::testing::UnitTest::GetInstance()->random_seed() : 0;
}

// The quiet stretches let bodies fall asleep.
uint32_t EditsAt(int tick, Random& script) { return tick % 200 < 80 ? script.Below(5) : 0; }

void Reload(World& straight, World& reloaded) {
  Changes unreported;
  straight.Flush(unreported);
  const std::string bytes = BytesOf(reloaded);
  ASSERT_TRUE(bytes == BytesOf(straight));
  const auto contents = save::Decode(bytes);
  ASSERT_TRUE(contents.ok()) << contents.status();
  reloaded.Restore(*contents->present.world);
  ASSERT_EQ(reloaded.RecomputeHash(), straight.hash());
  ASSERT_TRUE(bytes == BytesOf(reloaded));
}

void RunReloading(uint32_t seed) {
  World straight = Arena(SupportedSimdLevels().back()).world;
  World reloaded = Arena(SimdLevel::kScalar).world;
  Random script(seed), reloads(~seed);
  Changes expected, changes;
  for (int tick = 0; tick < 600; ++tick) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed << ", tick " << tick);
    for (uint32_t edits = EditsAt(tick, script); edits > 0; --edits) {
      Random copy = script;
      ASSERT_EQ(RandomEdit(straight, script), RandomEdit(reloaded, copy));
      if (reloads.OneIn(6)) {
        ASSERT_NO_FATAL_FAILURE(Reload(straight, reloaded));
      }
    }
    straight.Step(&expected);
    reloaded.Step(&changes);
    ASSERT_EQ(reloaded.hash(), straight.hash());
    ASSERT_EQ(changes.events, expected.events);
    ASSERT_EQ(changes.bodies, expected.bodies);
    ASSERT_EQ(changes.constraints, expected.constraints);
    ASSERT_EQ(changes.characters, expected.characters);
    if (reloads.OneIn(6)) {
      ASSERT_NO_FATAL_FAILURE(Reload(straight, reloaded));
    }
    ASSERT_EQ(reloaded.ReportedGroupStates(), straight.ReportedGroupStates());
  }
}

TEST(RandomSaves, ReloadingAtAnyMomentLeavesNoTrace) {
  for (uint32_t seed = FirstSeed(); seed < FirstSeed() + 5 && !HasFailure(); ++seed) {
    RunReloading(seed);
  }
}

void ExpectExports(World& world) {
  simulation::Uploads uploads;
  const v1::Scene scene = save::Export({world.Save()}, uploads);
  const auto created = simulation::Simulation::Create(scene, 0, std::nullopt, uploads);
  ASSERT_TRUE(created.ok()) << created.status();
  EXPECT_EQ(created->world().counts().bodies, world.counts().bodies);
  EXPECT_EQ(created->world().counts().constraints, world.counts().constraints);
}

void Upgrade(World& world) {
  const WorldRecord before = RecordOf(world);
  const auto contents =
      save::Decode(test::WithSimulationVersion(BytesOf(world), kSimulationVersion - 1));
  ASSERT_TRUE(contents.ok()) << contents.status();
  world.Restore(*contents->present.world);
  ASSERT_EQ(world.hash(), world.RecomputeHash());
  ASSERT_EQ(world.counts().bodies, before.bodies.size());
  for (const BodyRecord& body : before.bodies) {
    const BodyDef& def = body.def;
    const BodyState now = Must(world.GetBody(def.id)).state;
    EXPECT_LT(Length(now.position - def.position), 1e-9);
    EXPECT_EQ(now, (BodyState{def.id, body.activity, now.position, def.rotation,
                              def.linear_velocity, def.angular_velocity}));
  }
  ASSERT_EQ(save::Decode(BytesOf(world)).status(), absl::OkStatus());
}

TEST(RandomSaves, EveryStateExportsAndSurvivesAnUpgradeWithItsEventsPaired) {
  for (uint32_t seed = FirstSeed(); seed < FirstSeed() + 4; ++seed) {
    World world = Arena(SupportedSimdLevels().back()).world;
    Random script(seed);
    EventLedger ledger;
    Changes changes;
    for (int tick = 0; tick < 600; ++tick) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << ", tick " << tick);
      for (uint32_t edits = EditsAt(tick, script); edits > 0; --edits) {
        RandomEdit(world, script).IgnoreError();
      }
      if (tick % 23 == 0) {
        world.Flush(changes);
        ledger.Add(changes.events);
        ASSERT_NO_FATAL_FAILURE(ExpectExports(world));
        ASSERT_NO_FATAL_FAILURE(Upgrade(world));
      }
      world.Step(&changes);
      ledger.Add(changes.events);
    }
    world.Clear();
    world.Flush(changes);
    ledger.Add(changes.events);
    EXPECT_GT(ledger.counts[EventKind::kContactBegan], 20);
    EXPECT_TRUE(ledger.touching.empty() && ledger.inside.empty());
  }
}

// No creation would accept any of these.
TEST(RandomSaves, KeepWhatAWorldHasOutgrown) {
  Builder b;
  const ShapeId ball = b.Sphere(0.5F);
  const BodyId far = b.Dynamic(ball, {5e5, 0, 0}), child = b.Dynamic(ball, {0, 5, 0});
  const BodyId fast = b.Add(
      {.properties = {.shape = ball}, .position = {9, 0, 0}, .angular_velocity = {0, 1e3, 0}});
  const BodyId sleeper = b.Add({.properties = {.shape = ball}, .asleep = true});
  b.Add(ConstraintDef{
      .body_a = far, .body_b = child, .joint = FixedAngleDef{}, .parent_dominates = true});
  b.Update(child, [](BodyProperties& p) { p.motion = Motion::kStatic; });
  b.Update(fast, [](BodyProperties& p) { p.center_of_mass = {50, 0, 0}; });
  Must(b.world.SetSettings({.max_distance = 100}));
  ASSERT_GT(Length(b[fast].linear_velocity), limits::kMaxSpeed);
  ASSERT_EQ(b[sleeper].activity, Activity::kAsleep);

  World copy = Must(World::Create());
  copy.Restore(*b.world.Save());
  for (int tick = 0; tick < 3; ++tick) {
    ASSERT_NO_FATAL_FAILURE(ExpectExports(b.world));
    ASSERT_NO_FATAL_FAILURE(Reload(b.world, copy));
    b.Step();
    copy.Step();
  }
  EXPECT_EQ(b[far].activity, Activity::kSetAside);
}

TEST(RandomSaves, BytesDoNotDependOnSlots) {
  const auto build = [](bool backwards) {
    Builder b;
    b.Floor();
    const ShapeId cube = b.Cube();
    for (uint32_t i = 0; i < 20; ++i) {
      const uint32_t place = backwards ? 19 - i : i;
      if (backwards) b.Add({.id = 99, .properties = {.shape = cube}});
      b.Add({.id = place + 1,
             .properties = {.shape = cube, .report_contacts = true},
             .position = {0.3 * (place % 3), 0.5 + place, 0}});
      if (backwards) Must(b.world.DeleteBody(99));
    }
    b.Step(30);
    return BytesOf(b.world);
  };
  EXPECT_TRUE(build(false) == build(true));
}

}  // namespace
}  // namespace taut::testing

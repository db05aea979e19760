#include "gtest/gtest.h"
#include "tests/solver/support/allocations.h"
#include "tests/solver/support/scenes.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

uint64_t AllocationsIn(int ticks, World& world, Changes& changes) {
  const uint64_t before = AllocationCount();
  for (int tick = 0; tick < ticks; ++tick) world.Step(&changes);
  return AllocationCount() - before;
}

TEST(Allocations, NoneOnceAnAwakeWorldHasSettled) {
  WithThreads(1, [] {
    Builder b({.allow_sleep = false});
    b.Floor();
    AddPyramid(b, 11);
    AddWall(b, b.Cube(), 1, 6, {0, 0, 20});
    Changes changes;
    EXPECT_GT(AllocationsIn(60, b.world, changes), 0);
    EXPECT_EQ(AllocationsIn(60, b.world, changes), 0);
  });
}

// Lists grow when they set a new record, so the world goes through the same ticks again.
TEST(Allocations, NoneWhileContactsComeAndGo) {
  WithThreads(1, [] {
    Builder b;
    AddDrum(b, 4);
    AddRubble(b, 100, 5, {0, -3, 0});
    AddChain(b, 8, {-9, 14, 0}, Must(b.world.CreateGroup({.solver = GroupSolver::kDirect})));
    AddChain(b, 8, {-9, 14, 2}, Must(b.world.CreateGroup({.projection = Projection::kShock})));
    AddChain(b, 8, {-9, 14, 4}, Must(b.world.CreateGroup({.multiplier = 3})));
    for (const BodyId id : b.world.BodyIds()) {
      b.Update(id, [](BodyProperties& p) { p.report_contacts = true; });
    }
    b.Step(60);
    const auto saved = b.world.Save();
    Changes changes;
    AllocationsIn(120, b.world, changes);
    b.world.Restore(*saved);
    EXPECT_EQ(AllocationsIn(120, b.world, changes), 0);
    EXPECT_GT(b.world.stats().collided, 50);
  });
}

}  // namespace
}  // namespace taut::testing

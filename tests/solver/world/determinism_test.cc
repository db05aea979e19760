#include <algorithm>
#include <array>
#include <cfenv>
#include <numeric>

#include "gtest/gtest.h"
#include "tests/solver/support/any_joint.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/scenes.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

// A share of the dynamic bodies gets each option, and a sensor covers part of the scene.
void AddOptions(Builder& b) {
  for (const BodyId id : b.world.BodyIds()) {
    b.Update(id, [&](BodyProperties& p) {
      if (p.motion != Motion::kDynamic) return;
      p.continuous = id % 3 == 0;
      p.report_contacts = id % 4 == 0;
      p.report_sleep = true;
      if (id % 5 == 0) p.report_hit_speed = 0.5F;
      if (id % 7 == 0)
        p.locks = {.linear_z = id % 2 == 0, .angular_x = true, .angular_y = id % 3 == 0};
    });
  }
  b.Add({.id = 1000,
         .properties = {.shape = b.Box(3, 1, 3),
                        .motion = Motion::kKinematic,
                        .presence = Presence::kSensor},
         .position = {0, 2, 0},
         .angular_velocity = {0, 1, 0}});
}

// Every kind of shape, joint and batch, with bodies that leave the world on the way.
Builder Mixed(std::optional<SimdLevel> simd = {}) {
  Builder b({.max_distance = 40}, simd);
  AddDish(b, 24);
  AddRubble(b, 500, 8, {0, 2, 0});
  AddPuppets(b, 4, 2, {0, 13, 0});
  const GroupId boosted = Must(b.world.CreateGroup({.multiplier = 3}));
  const std::array groups = {GroupId{0},
                             boosted,
                             Must(b.world.CreateGroup({.solver = GroupSolver::kDirect})),
                             Must(b.world.CreateGroup({.projection = Projection::kPlain})),
                             Must(b.world.CreateGroup({.projection = Projection::kShock})),
                             Must(b.world.CreateGroup({.tolerance = 0.02F}))};
  for (int i = 0; i < 12; ++i) AddChain(b, 8, {-9, 4, i - 6.0}, groups[i % groups.size()]);
  for (int i = 0; i < 5; ++i) b.Dynamic(b.Cube(), {20, 0, 3.0 * i}, {30, 0, 0});
  b.Join(b.Dynamic(b.Cube(), {8, 3, 0}), b.Dynamic(b.Cube(), {8, 4, 0}), WeldDef{{8, 3.5, 0}});
  b.Add({.properties = {.shape = b.Box(4, 1, 0.2F), .motion = Motion::kKinematic},
         .angular_velocity = {0, 1, 0}});
  AddSheet(b, 30);
  Random random(2);
  const ShapeId brick = b.Box(0.2F, 0.1F, 0.3F);
  for (size_t i = 0; i < 5 * std::variant_size_v<JointDef>; ++i) {
    const Position place = Position{-4, 20, -4} + random.Within(4);
    const BodyId parent = i % 2 == 0 ? kWorldBody : b.Dynamic(brick, place, random.Within(2));
    b.Add({.body_a = parent,
           .body_b = b.Dynamic(brick, place + random.Within(0.5F), random.Within(2)),
           .joint = AnyJoint(i / 5, random, place),
           .group = groups[i % groups.size()],
           .break_force = i % 5 == 0 ? 500 : kInfinity,
           .stabilized = i % 7 < 3,
           .priority = static_cast<int>(i % 3)});
  }
  for (int i = 0; i < 12; ++i)
    b.Dynamic(b.Sphere(0.1F), Position{0, 30, 0} + random.Within(3), {0, -150, 0});
  AddOptions(b);
  return b;
}

struct History {
  std::vector<uint64_t> hashes;
  std::vector<Event> events;
  bool operator==(const History&) const = default;
};

History Record(Builder& b, int ticks, uint32_t* most_threads = nullptr) {
  History history;
  b.events.clear();
  for (int tick = 0; tick < ticks; ++tick) {
    b.Step();
    history.hashes.push_back(b.world.hash());
    if (most_threads != nullptr)
      *most_threads = std::max(*most_threads, b.world.stats().solver_threads);
  }
  history.events = b.events;
  return history;
}

TEST(Determinism, ThreadCountDoesNotMatter) {
  std::optional<History> first;
  for (const int threads : {1, 2, 3, 8}) {
    WithThreads(threads, [&] {
      Builder b = Mixed();
      uint32_t most_threads = 0;
      const History history = Record(b, 150, &most_threads);
      EXPECT_EQ(most_threads > 1, threads > 1);
      EXPECT_GE(history.events.size(), 5);
      if (!first) first = history;
      EXPECT_EQ(history, *first) << threads << " threads";
    });
  }
}

// Bounds, islands and the schedule are shared out only where there is this much to do.
TEST(Determinism, ThreadCountDoesNotMatterInALargeWorld) {
  std::optional<History> first;
  for (const int threads : {1, 2, 3, 8}) {
    WithThreads(threads, [&] {
      Builder b;
      const ShapeId tile = b.Box(1, 1, 30);
      for (int i = -15; i < 15; ++i) b.Static(tile, {2.0 * i, -21, 0});
      AddRubble(b, 3000, 30, {0, -19.4, 0});
      AddSheet(b, 60);
      const History history = Record(b, 40);
      EXPECT_GT(b.world.stats().manifolds + b.world.stats().joints, 8192);
      if (!first) first = history;
      EXPECT_EQ(history, *first) << threads << " threads";
    });
  }
}

TEST(Determinism, SimdLevelDoesNotMatter) {
  Builder best = Mixed();
  const History expected = Record(best, 120);
  for (const SimdLevel level : SupportedSimdLevels()) {
    Builder b = Mixed(level);
    EXPECT_EQ(Record(b, 120), expected) << SimdLevelName(level);
  }
}

TEST(Determinism, HostsRoundingModeDoesNotMatterAndIsLeftAlone) {
  Builder plain = Mixed();
  Builder odd = Mixed();
  const History expected = Record(plain, 30);
  std::fesetround(FE_UPWARD);
  History history;
  WithThreads(2, [&] { history = Record(odd, 30); });
  odd.Step();
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(history, expected);
  EXPECT_EQ(mode, FE_UPWARD);
}

enum class Order { kForwards, kBackwards, kAfterChurn };

Builder BoxesAndChain(Order order) {
  Builder b;
  b.Floor();
  const ShapeId cube = b.Cube(0.3F);
  std::vector<BodyId> ids(40);
  std::iota(ids.begin(), ids.end(), 1);
  if (order == Order::kBackwards) std::ranges::reverse(ids);
  if (order == Order::kAfterChurn) {
    for (BodyId id = 100; id < 300; ++id) b.Add({.id = id, .properties = {.shape = cube}});
    for (BodyId id = 101; id < 300; ++id) b.Join(id - 1, id, BallSocketDef{});
    for (BodyId i = 0; i < 200; ++i) Must(b.world.DeleteBody(100 + i * 37 % 200));
  }
  for (const BodyId id : ids) {
    const Position in_heap = {0.2 * (id % 3), 0.7 * id, 0.15 * (id % 4)};
    const Position in_chain = {0.7 * (id - 30.0) - 4, 6, 0};
    b.Add({.id = id, .properties = {.shape = cube}, .position = id <= 30 ? in_heap : in_chain});
  }
  for (const BodyId id : ids) {
    if (id <= 30) continue;
    Must(b.world.CreateConstraint({.id = id,
                                   .body_a = id == 31 ? kWorldBody : id - 1,
                                   .body_b = id,
                                   .joint = BallSocketDef{{0.7 * (id - 30.5) - 4, 6, 0}}}));
  }
  AddOptions(b);
  return b;
}

TEST(Determinism, OrderOfCreationDoesNotMatter) {
  Builder forwards = BoxesAndChain(Order::kForwards);
  const History expected = Record(forwards, 600);
  for (const Order order : {Order::kBackwards, Order::kAfterChurn}) {
    Builder b = BoxesAndChain(order);
    Changes of_churn;
    b.world.Flush(of_churn);
    EXPECT_EQ(Record(b, 600), expected);
    EXPECT_EQ(b.world.BodyStates(), forwards.world.BodyStates());
  }
}

TEST(Determinism, OrderOfJointsBetweenOldBodiesDoesNotMatter) {
  const auto run = [](ConstraintId first) {
    Builder b;
    b.Floor();
    AddRubble(b, 32, 2, {0, 1, 0});
    b.Step(40);
    for (BodyId body = kFirstAssignedId + 1; body < kFirstAssignedId + 17; ++body) {
      for (const ConstraintId which : {first, 1 - first}) {
        b.Add({.id = 2 * (body - kFirstAssignedId) + which,
               .body_a = body,
               .body_b = body + 16,
               .joint = FixedAngleDef{},
               .collide_connected = which == 0});
      }
    }
    return Record(b, 120);
  };
  EXPECT_EQ(run(0), run(1));
}

TEST(Determinism, SleeperIsNotWokenByWhatWentBeforeItCame) {
  Builder b;
  const BodyDef sleeper = {.properties = {.shape = b.Cube()}, .asleep = true};
  b.Add({.properties = sleeper.properties, .position = {10, 0, 0}, .asleep = true});
  Must(b.world.DeleteBody(b.Add(sleeper)));
  const BodyId late = b.Add(sleeper);
  b.Step();
  EXPECT_EQ(b[late].activity, Activity::kAsleep);
}

TEST(Determinism, EqualShapeChangesNothing) {
  Builder b;
  const ShapeId cube = b.Cube();
  b.Add({.properties = {.shape = cube}, .asleep = true});
  const uint64_t hash = b.world.hash();
  Must(b.world.UpdateShape(cube, Must(Shape::Create(BoxDef{Splat(0.5F)}))));
  EXPECT_EQ(b.world.hash(), hash);
}

TEST(Determinism, RestoreRepeatsTheFutureHereOrInAnotherWorld) {
  Builder b = Mixed();
  b.Step(30);
  const auto saved = b.world.Save();
  const uint64_t hash = b.world.hash();
  const History expected = Record(b, 60);

  b.world.Restore(*saved);
  EXPECT_EQ(b.world.tick(), 30);
  EXPECT_EQ(b.world.hash(), hash);
  EXPECT_EQ(Record(b, 60), expected);

  Builder other = BoxesAndChain(Order::kForwards);
  other.Step(10);
  other.world.Restore(*saved);
  EXPECT_EQ(Record(other, 60), expected);
}

TEST(Determinism, HashSeesEveryKindOfChange) {
  Builder b;
  std::vector<uint64_t> seen = {b.world.hash()};
  const auto expect_new = [&](const char* what) {
    EXPECT_THAT(seen, ::testing::Not(::testing::Contains(b.world.hash()))) << what;
    seen.push_back(b.world.hash());
  };
  const ShapeId cube = b.Cube();
  expect_new("shape");
  const GroupId group = Must(b.world.CreateGroup({}));
  expect_new("group");
  Must(b.world.UpdateGroup({.id = group, .multiplier = 2}));
  expect_new("multiplier");
  const BodyId first = b.Add({.properties = {.shape = cube}, .asleep = true});
  const BodyId second = b.Dynamic(cube, {2, 0, 0});
  expect_new("body");
  Must(b.world.Wake(first));
  expect_new("sleep");
  b.Update(first, [](BodyProperties& p) { p.tag = 1; });
  expect_new("tag");
  for (void (*change)(BodyProperties&) : std::initializer_list<void (*)(BodyProperties&)>{
           [](BodyProperties& p) { p.material = 1; },
           [](BodyProperties& p) { p.presence = Presence::kSensor; },
           [](BodyProperties& p) { p.continuous = true; },
           [](BodyProperties& p) { p.locks.linear_y = true; },
           [](BodyProperties& p) { p.locks.angular_y = true; },
           [](BodyProperties& p) { p.report_contacts = true; },
           [](BodyProperties& p) { p.report_hit_speed = 0; },
           [](BodyProperties& p) { p.report_sleep = true; }}) {
    b.Update(first, change);
    expect_new("option");
  }
  Must(b.world.Teleport(first, {1e-300, 0, 0}, {}));
  expect_new("position");
  Must(b.world.SetVelocity(first, {}, {0, 0, 1e-9F}));
  expect_new("velocity");
  Must(b.world.ApplyForce(first, {.linear = {1, 0, 0}}));
  expect_new("force");
  Must(b.world.SetPairIgnored(first, second, true));
  expect_new("ignored pair");
  b.Join(first, second, WeldDef{});
  expect_new("joint");
  Must(b.world.SetSettings({.substeps = 5}));
  expect_new("settings");
}

}  // namespace
}  // namespace taut::testing

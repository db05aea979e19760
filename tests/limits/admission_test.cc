// Limits decide whether a change is made, and never what it does.
#include "server/simulation/admission/admission.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/simulation/admission/batch_cost.h"
#include "server/simulation/reads/read.h"
#include "server/simulation/state_machine/simulation.h"
#include "taut/client/client.h"
#include "tests/limits/scenes.h"

namespace taut::test {
namespace {

using client::StatusOf;
using simulation::Admission;
using simulation::BatchCost;
using simulation::Simulation;
using simulation::WorldLimits;
using testing::HasSubstr;

constexpr Code kExhausted = Code::kResourceExhausted;

absl::StatusOr<Simulation> Create(const v1::Scene& scene, const WorldLimits& limits,
                                  uint32_t history_ticks = 0) {
  return Simulation::Create(scene, 0, std::nullopt, {}, history_ticks, {Admission(limits)});
}

simulation::Report Step(Simulation& simulation, int ticks = 1) {
  simulation::Report report;
  for (int i = 0; i < ticks; ++i) {
    Must(simulation.CheckTick());
    simulation.Step(report);
  }
  return report;
}

v1::Batch Ball(int id) {
  return BatchOf(
      {absl::StrCat("create_body { id: ", id, " shape: 3 position { y: 9 z: ", id, " } }")});
}

// Lets the work go on for that many polls.
Interrupt After(int polls) {
  return [left = std::make_shared<int>(polls)] {
    return --*left < 0 ? absl::CancelledError("enough") : absl::OkStatus();
  };
}

TEST(AdmissionTest, WhatIsRefusedLeavesNoTraceAndAJournalReplaysWithoutLimits) {
  Simulation limited = Must(Create(SmallScene(), {.max_bodies = 6}, 30));
  Simulation told_less = Must(Simulation::Create(SmallScene(), 0, std::nullopt, {}, 30));
  limited.KeepJournal(true);
  const auto both = [&](const v1::Batch& batch) {
    Must(StatusOf(limited.Apply(batch)));
    Must(StatusOf(told_less.Apply(batch)));
  };
  const auto step = [&](int ticks) {
    Step(told_less, ticks);
    simulation::Report report = Step(limited, ticks);
    EXPECT_EQ(limited.version().hash(), told_less.version().hash());
    return report;
  };

  // The second of these is refused at its tick.
  both(Stamped(Ball(10), 3));
  v1::Batch two = Ball(11);
  two.MergeFrom(Ball(12));
  Must(StatusOf(limited.Apply(Stamped(two, 3, "bob"))));
  const simulation::Report third = step(4);
  ASSERT_EQ(third.dropped_batches.size(), 1);
  EXPECT_EQ(third.dropped_batches[0].source, "bob");
  EXPECT_TRUE(Refused(third.dropped_batches[0].error, kExhausted, "commands"));

  both(Ball(13));
  EXPECT_TRUE(Refused(limited.Apply(Ball(14)), kExhausted, "batches[0].commands"));
  step(5);
  // It had room at tick 1, but the present has none. The refused one stays refused.
  Must(StatusOf(limited.Apply(Stamped(Ball(15), 1, "cy"))));
  EXPECT_EQ(step(1).dropped_batches.size(), 1);
  both(Stamped(BatchOf({"delete_body { id: 2 }"}), 2));
  EXPECT_THAT(step(1).dropped_batches, testing::IsEmpty());
  EXPECT_EQ(limited.world().counts().bodies, 5);

  Simulation replayed = Must(Simulation::Create(SmallScene(), 0, std::nullopt, {}, 30));
  simulation::Report report;
  for (const auto& entry : limited.TakeJournal()) Must(replayed.Replay(entry, report));
  EXPECT_EQ(replayed.version().revision(), limited.version().revision());
  EXPECT_EQ(replayed.version().hash(), limited.version().hash());
  const Simulation loaded = Must(Simulation::Open(limited.Capture(/*with_history=*/true)()));
  EXPECT_EQ(loaded.version().hash(), limited.version().hash());
}

TEST(AdmissionTest, AWorldPastItsLimitsMayDoAllButGrow) {
  Simulation simulation = Must(Simulation::Create(SmallScene()));
  simulation.SetAdmission(Admission({.max_bodies = 2}));
  Step(simulation);
  EXPECT_TRUE(Refused(simulation.Apply(Ball(10)), kExhausted, "batches[0].commands"));
  v1::Batch swap = Ball(10);
  swap.MergeFrom(BatchOf({"delete_body { id: 2 }"}));
  Must(StatusOf(simulation.Apply(swap)));
}

TEST(AdmissionTest, ThePiecesOfABrittleBodyCountAsBodies) {
  const auto scene = Parse<v1::Scene>(R"(
      shapes { id: 1 compound { children { sphere { radius: 1 } }
                                children { sphere { radius: 1 } position { x: 2 } }
                                children { sphere { radius: 1 } position { x: 4 } } } }
      bodies { id: 1 shape: 1 fracture { first_piece_id: 10 impulse: 5 } })");
  EXPECT_FALSE(Create(scene, {.max_bodies = 2}).ok());
  Simulation simulation = Must(Create(scene, {.max_bodies = 3}));
  const v1::Batch one_more = BatchOf({"create_body { id: 2 shape: 1 position { y: 9 } }"});
  EXPECT_TRUE(Refused(simulation.Apply(one_more), kExhausted, "batches[0].commands"));
  Must(StatusOf(simulation.Apply(BatchOf({"shed_children { id: 1 children: 0 }"}))));
  EXPECT_TRUE(Refused(simulation.Apply(one_more), kExhausted, "batches[0].commands"));
  Must(StatusOf(simulation.Apply(BatchOf({"delete_body { id: 10 }"}))));
  Must(StatusOf(simulation.Apply(one_more)));
}

TEST(AdmissionTest, AHeapCannotBeBuiltUpInSmallBatches) {
  Simulation simulation = Must(Create(RainScene(0), {.max_contacts = 1000}));
  int bodies = 0;
  while (bodies < 1000 && !simulation.Apply(CreationOf(HeapScene(1), bodies + 1)).has_error()) {
    ++bodies;
  }
  // 46 bodies make 1,035 pairs, and a forecast comes with each third more.
  EXPECT_GE(bodies, 45);
  EXPECT_LE(bodies, 61);
  EXPECT_EQ(simulation.CheckTick().ok(), bodies == 45);
}

TEST(AdmissionTest, AHeapThatMakesNoPairsIsStillWork) {
  const WorldLimits limits{.max_contacts = 1000, .max_work = 100'000};
  for (const char* body :
       {"no_collide_group: 1", "motion: MOTION_KINEMATIC linear_velocity { x: 1 }"}) {
    EXPECT_THAT(std::string(Create(HeapScene(200, body), limits).status().message()),
                HasSubstr("--max-work"));
  }
  // The parts of a level never look for each other.
  Must(Create(HeapScene(200, "motion: MOTION_STATIC"), limits));
}

TEST(AdmissionTest, BodiesThatFallIntoManySensorsHaltTheWorldBeforehand) {
  v1::Scene scene = RainScene(100);
  ParseInto("id: 2 box { half_extents { x: 1000 y: 1 z: 1000 } }", *scene.add_shapes());
  const auto sensor = Parse<v1::Body>(
      "shape: 2 motion: MOTION_STATIC presence: PRESENCE_SENSOR position { y: -2 }");
  for (int i = 0; i < 600; ++i) *scene.add_bodies() = sensor;
  Simulation simulation = Must(Create(scene, {.max_contacts = 10'000}));
  simulation::Report report;
  while (simulation.world().tick() < 100 && simulation.CheckTick().ok()) simulation.Step(report);
  EXPECT_THAT(std::string(simulation.CheckTick().message()), HasSubstr("--max-contacts"));
  EXPECT_GT(simulation.world().tick(), 10);
  EXPECT_EQ(UsageOf(simulation.world()).pairs, 0);
}

TEST(AdmissionTest, TheBatchesOfOneTickShareTheLimitsOfARequest) {
  struct Case {
    const char* command;
    int most;
  };
  for (const auto& [command, most] : std::vector<Case>{
           {"wake_body { id: 2 }", 2000},
           {"project_group { id: 1 }", BatchCost::kMaxProjections},
           {"apply_radial_impulse { radius: 1 speed: 1 }", BatchCost::kMaxRadialImpulses},
           {"update_shape { id: 3 sphere { radius: 1 } }", BatchCost::kMaxStampedWholeWorld}}) {
    Simulation simulation = Must(Create(SmallScene(), {.max_commands = 2000}));
    Must(StatusOf(simulation.Apply(Stamped(Repeated(command, most), 5))));
    const v1::Batch more = Stamped(BatchOf({command}), 5, "bob");
    EXPECT_TRUE(Refused(simulation.Apply(more), kExhausted, "batches[0].tick")) << command;
    Must(StatusOf(simulation.Apply(Stamped(more, 6, "bob"))));
    // A batch that replaces another takes its share.
    Must(StatusOf(simulation.Apply(Stamped(Repeated(command, most - 1), 5))));
    Must(StatusOf(simulation.Apply(more)));
  }
}

TEST(AdmissionTest, StampedCommandsThatTouchEveryBodyCountAsWork) {
  Simulation simulation = Must(Create(RainScene(100), {.max_work = 1050}));
  const char* blast = "apply_radial_impulse { radius: 1 speed: 1 }";
  Must(StatusOf(simulation.Apply(Stamped(Repeated(blast, 10), 5))));
  EXPECT_TRUE(
      Refused(simulation.Apply(Stamped(Repeated(blast, 11), 6)), kExhausted, "batches[0].tick"));
}

TEST(AdmissionTest, GoingBackIsBoundedByTheWorkThatItRepeats) {
  // A tick is 400 units.
  Simulation simulation = Must(Create(RainScene(100), {.max_work = 8000}, 60));
  Step(simulation, 60);
  const v1::Batch push = BatchOf({"apply_impulse { id: 1 impulse { x: 1 } }"});
  EXPECT_TRUE(Refused(simulation.Apply(Stamped(push, 10)), kExhausted, "batches[0].tick"));
  Must(StatusOf(simulation.Apply(Stamped(push, 55))));
}

TEST(AdmissionTest, ASaveIsHeldToTheLimitsInItsPastToo) {
  Simulation simulation = Must(Simulation::Create(HeapScene(50), 0, std::nullopt, {}, 30));
  Step(simulation, 2);
  Must(StatusOf(simulation.Apply(BatchOf({"clear {}"}))));
  const Simulation::AdmissionOptions vetting{Admission({.max_contacts = 100})};
  Must(Simulation::Open(simulation.Capture(/*with_history=*/false)(), 0, std::nullopt, vetting));
  EXPECT_EQ(Simulation::Open(simulation.Capture(/*with_history=*/true)(), 0, std::nullopt, vetting)
                .status()
                .code(),
            kExhausted);
}

TEST(InterruptTest, StopsABatchQueriesAndAHistoryPartWay) {
  Simulation simulation = Must(Simulation::Create(RainScene(10), 0, std::nullopt, {}, 30));
  Step(simulation, 20);
  const v1::Version before = simulation.version();
  simulation::RequestScope request{.interrupt = After(5)};
  EXPECT_EQ(StatusOf(simulation.Apply(CreationOf(RainScene(10), 100), 0, request)).code(),
            Code::kCancelled);
  EXPECT_TRUE(Equals(simulation.version(), before.DebugString()));

  v1::QueryRequest queries;
  for (int i = 0; i < 1000; ++i) ParseInto("contacts { id: 1 }", *queries.add_queries());
  EXPECT_EQ(simulation::Read(simulation, queries, After(1)).status().code(), Code::kCancelled);

  const auto save = simulation.Capture(/*with_history=*/true)();
  EXPECT_EQ(Simulation::Open(save, 0, std::nullopt, {.interrupt = After(5)}).status().code(),
            Code::kCancelled);
}

}  // namespace
}  // namespace taut::test

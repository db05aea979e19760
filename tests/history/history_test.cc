#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/simulation/changes/encode_changes.h"
#include "server/simulation/rollback/input_buffer.h"
#include "tests/simulation/commands_fixture.h"

namespace taut::test {
namespace {

using simulation::InputBuffer;
using simulation::Report;
using simulation::Simulation;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

v1::Batch Stamped(uint64_t tick, std::initializer_list<std::string> commands,
                  const std::string& source = "s", uint64_t sequence = 0) {
  v1::Batch batch = BatchOf(commands);
  batch.set_tick(tick);
  batch.set_source(source);
  batch.set_sequence(sequence);
  return batch;
}

class HistoryTest : public CommandsTest {
 protected:
  void SetUp() override { Must(sim_.SetHistory(60)); }

  void Accept(const v1::Batch& batch) {
    const v1::BatchResult result = sim_.Apply(batch);
    EXPECT_FALSE(result.has_error()) << result.error().message();
  }

  absl::Status Rewind(uint64_t tick, bool keep_stamped = false) {
    v1::Rewind rewind;
    rewind.set_tick(tick);
    rewind.set_keep_stamped(keep_stamped);
    return sim_.Rewind(rewind, /*epoch=*/7);
  }

  // A flush, as a client gets it.
  v1::Changes Flush() {
    Report report;
    sim_.Flush(report);
    return simulation::Encode(simulation::ListsOf(report));
  }

  uint64_t hash() const { return sim_.version().hash(); }
  BodyState State(BodyId id) const { return Must(sim_.world().GetBody(id)).state; }
};

TEST_F(HistoryTest, ALateImpulseActsFromItsTick) {
  Do("create_body { id: 9 shape: 3 mass: 2 gravity_scale: 0 allow_sleep: false position { y: 9 } "
     "}");
  Step(40);
  const uint64_t epoch = sim_.version().epoch();
  Accept(Stamped(10, {"apply_impulse { id: 9 impulse { x: 6 } }"}));
  const v1::Changes changes = Flush();
  EXPECT_NEAR(State(9).position.x, 3 * 30 / 60.0, 1e-5);
  EXPECT_TRUE(Equals(changes.correction(), "tick: 10 bodies: 9"));
  EXPECT_THAT(changes.bodies().ids(), ElementsAre(9));
  EXPECT_EQ(sim_.version().tick(), 40);
  EXPECT_EQ(sim_.version().epoch(), epoch);
  EXPECT_FALSE(Flush().has_correction());
}

TEST_F(HistoryTest, StampedBatchesRunInOrderOfSourceAndSequenceAfterTheOthers) {
  const auto tag = [](int value) {
    return absl::StrCat("update_body { body { id: 2 tag: ", value, " } }");
  };
  Accept(Stamped(1, {tag(3)}, "b", 10));
  Accept(Stamped(1, {tag(2)}, "b", 9));
  Accept(Stamped(1, {tag(1)}, "a", 11));
  Step(1);
  Do(tag(4));
  EXPECT_EQ(GetBody(2).tag(), 4);
  Step(1);
  EXPECT_EQ(GetBody(2).tag(), 3);
  const std::vector<v1::Source> sources = sim_.sources();
  ASSERT_EQ(sources.size(), 2);
  EXPECT_TRUE(Equals(sources[0], "name: 'a' sequence: 11"));
  EXPECT_TRUE(Equals(sources[1], "name: 'b' sequence: 10"));
}

TEST_F(HistoryTest, ManyLateBatchesShareOneCorrectionAndARepeatCausesNone) {
  Step(20);
  sim_.KeepJournal(true);
  const v1::Batch push = Stamped(12, {"apply_impulse { id: 2 impulse { x: 50 } }"}, "a");
  Accept(push);
  Accept(Stamped(5, {"wake_body { id: 3 }"}, "b"));
  EXPECT_EQ(Flush().correction().tick(), 5);
  const auto journal = sim_.TakeJournal();
  ASSERT_EQ(journal.size(), 3);
  EXPECT_TRUE(journal[2].entry.corrected());

  EXPECT_TRUE(sim_.Apply(push).repeated_request());
  EXPECT_THAT(sim_.TakeJournal(), IsEmpty());
  Accept(Stamped(3, {}, "idle"));
  EXPECT_FALSE(Flush().has_correction());
}

TEST_F(HistoryTest, ALaterBatchThatIsNoLongerValidIsDroppedWholeAndMayComeBack) {
  Step(10);
  v1::Batch later = BatchOf({"create_body { shape: 3 position { y: 20 } }", "wake_body { id: 2 }"});
  later.set_request_id("later");
  const BodyId first = sim_.Apply(later).created_ids(0);
  Step(10);
  const uint64_t original = hash();

  Accept(Stamped(4, {"delete_body { id: 2 }"}));
  v1::Changes changes = Flush();
  EXPECT_THAT(changes.removed_bodies(), ElementsAre(2, first));
  ASSERT_EQ(changes.dropped_batches_size(), 1);
  EXPECT_EQ(changes.dropped_batches(0).request_id(), "later");
  EXPECT_EQ(changes.dropped_batches(0).tick(), 10);
  EXPECT_EQ(changes.dropped_batches(0).error().field(), "commands[1].wake_body.id");
  EXPECT_EQ(sim_.Apply(BatchOf({"create_body { shape: 3 position { y: 40 } }"})).created_ids(0),
            first + 1);
  Do(absl::StrCat("delete_body { id: ", first + 1, " }"));

  Accept(Stamped(4, {}));
  changes = Flush();
  EXPECT_EQ(changes.correction().retracted_drops_size(), 1);
  EXPECT_THAT(changes.correction().bodies(), testing::IsSupersetOf({2U, first}));
  EXPECT_EQ(hash(), original);
}

TEST_F(HistoryTest, ACorrectionRetractsOnlyTheEventsThatItChanges) {
  Do("create_body { id: 8 shape: 3 report_contacts: true position { x: 10 y: 0.5 } }");
  Do("create_body { id: 9 shape: 3 report_contacts: true position { x: 20 y: 0.5 } }");
  Step(30);
  Accept(Stamped(2, {"teleport { id: 9 position { x: 20 y: 0.8 } }"}));
  const v1::Changes changes = Flush();
  ASSERT_EQ(changes.correction().retracted_events_size(), 1);
  ASSERT_EQ(changes.events_size(), 1);
  const v1::Event& retracted = changes.correction().retracted_events(0);
  EXPECT_EQ(retracted.id(), 9);
  EXPECT_EQ(changes.events(0).id(), 9);
  // Falls of 0.25 m from tick 0, and of 0.55 m from tick 2 at the speed that it had by then.
  EXPECT_NEAR(retracted.tick(), 14, 1);
  EXPECT_NEAR(changes.events(0).tick(), 21, 1);
}

TEST_F(HistoryTest, TheSameEditsAfterARewindGiveTheSameIdsEventsAndHashes) {
  Do("update_body { body { id: 2 report_contacts: true } }");
  Step(5);
  const auto live = [&] {
    const v1::BatchResult result = sim_.Apply(BatchOf(
        {"delete_body { id: 3 }", "delete_body { id: 4 }",
         "create_body { shape: 3 position { y: 1.5 } }",
         "create_body { shape: 3 position { y: 3 } }", "create_body { shape: 2 position { y: 4 } }",
         "create_constraint { body_a: 2147483648 body_b: 2147483649 weld {} }",
         "update_body { body { id: 2 friction: 0.1 } }"}));
    EXPECT_EQ(result.created_ids_size(), 4);
    std::vector<uint64_t> numbers(result.created_ids().begin(), result.created_ids().end());
    std::vector<Event> events;
    for (Report report; sim_.version().tick() < 50;) {
      sim_.Step(report);
      numbers.push_back(hash());
      events.insert(events.end(), report.events.begin(), report.events.end());
    }
    return std::pair(numbers, events);
  };
  const uint64_t saved = hash();
  const auto first = live();
  EXPECT_GT(first.second.size(), 1);
  const uint64_t revision = sim_.version().revision();

  Must(Rewind(5));
  EXPECT_EQ(hash(), saved);
  EXPECT_EQ(sim_.version().epoch(), 7);
  EXPECT_EQ(sim_.version().revision(), revision + 1);
  const v1::Changes changes = Flush();
  EXPECT_TRUE(changes.correction().rewound());
  EXPECT_EQ(changes.correction().retracted_events_size(), first.second.size());
  EXPECT_EQ(changes.removed_bodies_size(), 3);
  EXPECT_THAT(changes.removed_constraints(), ElementsAre(kFirstAssignedId));
  EXPECT_EQ(live(), first);
}

TEST_F(HistoryTest, ARewindForgetsTheRequestIdsOfWhatItUndoes) {
  v1::Batch kept = BatchOf({"create_group { id: 5 }"});
  v1::Batch undone = BatchOf({"create_group { id: 6 }"});
  v1::Batch stamped = Stamped(3, {"create_group { id: 7 }"});
  kept.set_request_id("kept");
  undone.set_request_id("undone");
  stamped.set_request_id("stamped");
  Accept(kept);
  Step(2);
  Accept(undone);
  Accept(stamped);
  Step(4);

  Must(Rewind(2, /*keep_stamped=*/true));
  EXPECT_TRUE(sim_.Apply(kept).repeated_request());
  EXPECT_TRUE(sim_.Apply(stamped).repeated_request());
  Step(2);
  EXPECT_THAT(sim_.world().GroupIds(), ElementsAre(1, 5, 7));
  Must(Rewind(2));
  EXPECT_FALSE(sim_.Apply(undone).repeated_request());
  Step(2);
  EXPECT_THAT(sim_.world().GroupIds(), ElementsAre(1, 5, 6));
  EXPECT_FALSE(sim_.Apply(stamped).repeated_request());
}

TEST_F(HistoryTest, EveryTickOfTheLongestHistoryCanBeReached) {
  Must(sim_.SetHistory(Simulation::kMaxHistoryTicks));
  Do("set_velocity { id: 3 linear_velocity { x: 3 } }");
  std::vector<uint64_t> hashes = {0};
  while (hashes.size() <= 2500) {
    Step(1);
    hashes.push_back(hash());
  }
  EXPECT_EQ(sim_.oldest_tick(), 2500 - 1024);
  const simulation::SaveContents contents = sim_.Capture(/*with_history=*/true)();
  EXPECT_LT(contents.inputs.checkpoint_ticks_size(), 22);
  sim_ = Must(Simulation::Open(contents));
  for (const uint64_t tick : {2500, 2499, 2300, 1999, 1477, 1476}) {
    Must(Rewind(tick));
    EXPECT_EQ(hash(), hashes[tick]) << tick;
  }
  EXPECT_TRUE(Refused(Rewind(1475), Code::kOutOfRange, "tick"));
}

TEST_F(HistoryTest, AStampedBatchThatIsSentAgainIsARepeatWhateverRevisionItExpects) {
  v1::Batch batch = Stamped(3, {"wake_body { id: 2 }"});
  batch.set_expected_revision(sim_.version().revision());
  Accept(batch);
  EXPECT_TRUE(sim_.Apply(batch).repeated_request());
}

TEST_F(HistoryTest, EditsToBodiesAtRestCountTowardsTheSizeOfTheHistory) {
  constexpr int kCount = 4096;  // at 256 bytes each, a MiB a tick
  v1::Scene scene = RainScene(kCount);
  for (v1::Body& body : *scene.mutable_bodies()) body.set_motion(v1::MOTION_STATIC);
  sim_ = Must(Simulation::Create(scene, 0, std::nullopt, {}, Simulation::kMaxHistoryTicks));
  for (int tick = 0; tick < 520; ++tick) {
    Do(absl::StrCat("update_shape { id: 1 sphere { radius: 0.2", tick % 2, " } }"));
    if (tick % 100 == 0) Flush();
    Step(1);
  }
  EXPECT_EQ(sim_.oldest_tick(), 128);  // the next checkpoint, once 512 ticks were too many
}

TEST_F(HistoryTest, WhatIsOutsideTheWindowIsRefusedAndChangesNothing) {
  Step(100);
  const std::string before = sim_.version().DebugString();
  const v1::BatchResult late = sim_.Apply(Stamped(39, {"wake_body { id: 2 }"}));
  EXPECT_TRUE(Refused(late, Code::kOutOfRange, "batches[0].tick"));
  EXPECT_THAT(late.error().message(), HasSubstr("covers ticks 40 to 100"));
  EXPECT_TRUE(Refused(sim_.Apply(Stamped(101 + InputBuffer::kMaxTicksAhead, {})), Code::kOutOfRange,
                      "batches[0].tick"));
  EXPECT_TRUE(Refused(Rewind(101), Code::kOutOfRange, "tick"));
  EXPECT_TRUE(Refused(sim_.SetHistory(1025), Code::kInvalidArgument, "history_ticks"));
  EXPECT_TRUE(Refused(sim_.Apply(Stamped(100, {"create_body { shape: 2 }"})),
                      Code::kInvalidArgument, "batches[0].commands[0].create_body.id"));
  EXPECT_TRUE(Refused(sim_.Apply(Stamped(100, {"create_shape { id: 9 upload: 'gone' }"})),
                      Code::kNotFound, "batches[0].commands[0].create_shape.upload"));
  EXPECT_TRUE(Refused(sim_.Apply(Stamped(100, {}, std::string(65, 's'))), Code::kInvalidArgument,
                      "batches[0].source"));
  EXPECT_TRUE(
      Refused(sim_.Apply(Stamped(100, {}, "")), Code::kInvalidArgument, "batches[0].source"));
  EXPECT_EQ(sim_.version().DebugString(), before);

  Must(sim_.SetHistory(0));
  EXPECT_TRUE(Refused(Rewind(100), Code::kFailedPrecondition, "tick"));
  EXPECT_THAT(sim_.Apply(Stamped(99, {})).error().message(), HasSubstr("keeps no history"));
  Accept(Stamped(100, {"delete_body { id: 2 }"}));
  Step(1);
  EXPECT_EQ(sim_.world().counts().bodies, 3);
}

TEST_F(HistoryTest, TheQueueOfStampedBatchesIsBoundedAndDrains) {
  for (size_t i = 0; i < InputBuffer::kMaxWaiting; ++i) {
    Accept(Stamped(i / InputBuffer::kMaxStampedPerTick, {}, "s", i));
  }
  EXPECT_TRUE(Refused(sim_.Apply(Stamped(99, {})), Code::kResourceExhausted, "batches[0].tick"));
  Step(1);
  EXPECT_TRUE(
      Refused(sim_.Apply(Stamped(1, {}, "other")), Code::kResourceExhausted, "batches[0].tick"));
  Accept(Stamped(99, {}));
}

TEST_F(HistoryTest, AHistoryThatWouldHoldTooMuchBecomesShorter) {
  // Each batch that names this upload counts as its 4 MiB.
  const auto field = Must(Shape::Create(
      HeightFieldDef{.columns = 1024, .rows = 1024, .heights = std::vector<float>(1 << 20)}));
  const auto send = [&](int count) {
    const v1::Batch batch =
        BatchOf({"create_shape { id: 9 upload: 'u' }", "delete_shape { id: 9 }"});
    for (int i = 0; i < count; ++i) ASSERT_FALSE(sim_.Apply(batch, 0, {{"u", field}}).has_error());
  };
  for (int tick = 0; tick < 40; ++tick) {
    send(10);
    Step(1);
  }
  EXPECT_GE(sim_.oldest_tick(), 28);
  EXPECT_LE(sim_.oldest_tick(), 32);
  send(130);
  EXPECT_EQ(sim_.oldest_tick(), 40);
  const uint64_t present = hash();
  EXPECT_EQ(Must(Simulation::Open(sim_.Capture(true)())).version().hash(), present);
}

TEST_F(HistoryTest, InputsThatDoNotFitTheirSaveAreRefused) {
  Step(3);
  Do("apply_impulse { id: 2 impulse { x: 50 } }");
  Step(9);
  const auto open = [&](const std::string& change) {
    simulation::SaveContents contents = sim_.Capture(/*with_history=*/true)();
    if (change.empty()) contents.inputs.clear_batches();
    contents.inputs.MergeFrom(Parse<store::v1::Inputs>(change));
    return Simulation::Open(contents).status();
  };
  EXPECT_TRUE(Refused(open(""), Code::kDataLoss, "inputs.batches"));
  for (const auto& [change, field] : std::vector<std::pair<std::string, std::string>>{
           {"history_ticks: 2000", "history_ticks"},
           {"oldest_tick: 13", "oldest_tick"},
           {"checkpoint_ticks: 2", "checkpoint_ticks"},
           {"revision: 18446744073709551615", "revision"},
           {"requests { id: 'a' } requests { id: 'a' }", "requests[1].id"},
           {"batches { tick: 1 next_ids {} }", "batches[1].tick"},
           {"batches { tick: 5 }", "batches[1].batch.tick"},
           {"batches { tick: 5 batch: '\\377' }", "batches[1].batch"},
           {"batches { tick: 5 next_ids { body: 3 } }", "batches[1].next_ids"}}) {
    EXPECT_TRUE(Refused(open(change), Code::kInvalidArgument, "inputs." + field)) << change;
  }
}

TEST(MergeTest, WhatIsRetractedBeforeItIsReadIsNeverHeardOf) {
  const Event read{.tick = 1}, unread{.tick = 5}, stays{.tick = 6}, added{.tick = 4};
  Report older, newer;
  older.events = {unread, stays};
  newer.events = {added};
  newer.correction = {.tick = 0, .retracted_events = {read, unread}};
  Merge(older, newer);
  EXPECT_THAT(older.events, ElementsAre(added, stays));
  EXPECT_THAT(older.correction.value_or(simulation::Correction{}).retracted_events,
              ElementsAre(read));
}

}  // namespace
}  // namespace taut::test

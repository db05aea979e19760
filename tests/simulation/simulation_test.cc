// Batches: atomicity, ids, revisions and retries.
#include "server/simulation/state_machine/simulation.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/state_machine/request_log.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

using simulation::RequestLog;
using simulation::Simulation;
using testing::ElementsAre;

class SimulationTest : public testing::Test {
 protected:
  v1::BatchResult ApplyWithId(const std::string& request_id, const std::string& command) {
    v1::Batch batch = BatchOf({command});
    batch.set_request_id(request_id);
    return sim_.Apply(batch);
  }

  Simulation sim_ = Must(Simulation::Create(SmallScene()));
  simulation::Report changes_;
};

TEST_F(SimulationTest, AFailedBatchLeavesNoTrace) {
  Simulation untouched = Must(Simulation::Create(SmallScene()));
  const v1::BatchResult result =
      sim_.Apply(BatchOf({"create_body { shape: 3 }", "delete_body { id: 3 }",
                          "update_settings { settings { substeps: 2 } }",
                          "create_body { shape: 2 mass: -1 }"}),
                 5);
  EXPECT_TRUE(Refused(result, Code::kInvalidArgument, "batches[5].commands[3].create_body.mass"));
  EXPECT_TRUE(result.created_ids().empty());
  sim_.Flush(changes_);
  EXPECT_TRUE(changes_.bodies.empty() && changes_.removed_bodies.empty());
  EXPECT_TRUE(changes_.events.empty());

  for (Simulation* sim : {&sim_, &untouched}) {
    EXPECT_THAT(sim->Apply(BatchOf({"create_body { shape: 3 position { y: 9 } }"})).created_ids(),
                ElementsAre(kFirstAssignedId));
    for (int i = 0; i < 30; ++i) sim->Step(changes_);
  }
  EXPECT_TRUE(Equals(sim_.version(), untouched.version().DebugString()));
}

TEST_F(SimulationTest, GivesTheIdOfEachCreateCommand) {
  const v1::BatchResult result =
      sim_.Apply(BatchOf({"create_shape { sphere { radius: 1 } }", "wake_body { id: 2 }",
                          "create_body { id: 9 shape: 3 }",
                          "create_constraint { body_b: 9 weld {} }", "create_group { id: 4 }"}));
  EXPECT_THAT(result.created_ids(), ElementsAre(kFirstAssignedId, 9, kFirstAssignedId, 4));
}

TEST_F(SimulationTest, RevisionCountsTicksAndAppliedBatches) {
  EXPECT_EQ(sim_.Apply({}).revision(), 0);
  v1::Batch batch = BatchOf({"wake_body { id: 2 }"});
  batch.set_expected_revision(0);
  EXPECT_TRUE(Equals(sim_.Apply(batch), "revision: 1"));
  EXPECT_TRUE(Refused(sim_.Apply(batch), Code::kAborted, "batches[0].expected_revision"));
  sim_.Step(changes_);
  batch.set_expected_revision(2);
  EXPECT_TRUE(Equals(sim_.Apply(batch), "revision: 3"));
  EXPECT_EQ(sim_.version().tick(), 1);
}

TEST_F(SimulationTest, ARetryIsAnsweredButNotApplied) {
  v1::BatchResult first = ApplyWithId("spawn", "create_body { shape: 3 }");
  sim_.Step(changes_);
  const v1::Version before = sim_.version();
  first.set_repeated_request(true);
  EXPECT_TRUE(Equals(ApplyWithId("spawn", "create_body { shape: 3 }"), first.DebugString()));
  EXPECT_TRUE(Refused(ApplyWithId("spawn", "create_body { shape: 2 }"), Code::kAlreadyExists,
                      "batches[0].request_id"));
  EXPECT_TRUE(Refused(ApplyWithId(std::string(65, 'x'), "wake_body { id: 2 }"),
                      Code::kInvalidArgument, "batches[0].request_id"));
  EXPECT_TRUE(Equals(sim_.version(), before.DebugString()));
}

TEST_F(SimulationTest, TheRetryOfAFailedBatchRuns) {
  EXPECT_TRUE(ApplyWithId("a", "wake_body { id: 9 }").has_error());
  sim_.Apply(BatchOf({"create_body { id: 9 shape: 3 }"}));
  EXPECT_TRUE(Equals(ApplyWithId("a", "wake_body { id: 9 }"), "revision: 2"));
}

TEST(RequestLogTest, ForgetsTheOldestEntriesAtEitherBound) {
  RequestLog log;
  const auto add = [&](const std::string& id, size_t created_ids) {
    RequestLog::Entry entry;
    entry.set_id(id);
    entry.mutable_result()->mutable_created_ids()->Resize(created_ids, 1);
    log.Add(entry);
  };
  for (size_t i = 0; i <= RequestLog::kMaxEntries; ++i) add(absl::StrCat(i), 0);
  EXPECT_EQ(log.Find("0"), nullptr);
  EXPECT_NE(log.Find("1"), nullptr);

  for (const char* id : {"a", "b", "c"}) add(id, RequestLog::kMaxCreatedIds / 2);
  EXPECT_EQ(log.Find("a"), nullptr);
  EXPECT_NE(log.Find("b"), nullptr);
  EXPECT_NE(log.Find("c"), nullptr);
}

TEST_F(SimulationTest, RefusesWhatItDoesNotKnow) {
  v1::Batch batch = BatchOf({"wake_body { id: 2 }", "create_body { shape: 3 position {} }"});
  v1::Body& body = *batch.mutable_commands(1)->mutable_create_body();
  body.set_motion(static_cast<v1::Motion>(9));
  EXPECT_TRUE(Refused(sim_.Apply(batch), Code::kInvalidArgument,
                      "batches[0].commands[1].create_body.motion"));
  body.clear_motion();
  v1::Vec3::GetReflection()->MutableUnknownFields(body.mutable_position())->AddVarint(4, 1);
  EXPECT_TRUE(Refused(sim_.Apply(batch), Code::kInvalidArgument,
                      "batches[0].commands[1].create_body.position"));
  EXPECT_TRUE(
      Refused(sim_.Apply(BatchOf({""})), Code::kInvalidArgument, "batches[0].commands[0].kind"));
  EXPECT_EQ(sim_.version().revision(), 0);
}

TEST(SceneTest, ErrorsNameTheObjectAndItsField) {
  const auto create = [](const std::string& text) {
    return Simulation::Create(Parse<v1::Scene>(text));
  };
  EXPECT_TRUE(
      Refused(create("settings { tick_rate: 0 }"), Code::kInvalidArgument, "settings.tick_rate"));
  EXPECT_TRUE(Refused(create("shapes { id: 1 }"), Code::kInvalidArgument, "shapes[0].kind"));
  EXPECT_TRUE(
      Refused(create("groups { id: 1 } groups { id: 1 }"), Code::kAlreadyExists, "groups[1].id"));
  EXPECT_TRUE(Refused(create("bodies { shape: 4 }"), Code::kNotFound, "bodies[0].shape"));
  EXPECT_TRUE(
      Refused(create("constraints { body_b: 1 }"), Code::kInvalidArgument, "constraints[0].kind"));
  EXPECT_TRUE(Refused(create("ignored_pairs { body_a: 1 body_b: 2 }"), Code::kNotFound,
                      "ignored_pairs[0].body_a"));
}

TEST(ErrorsTest, QuotedTextIsShortAndPrintable) {
  EXPECT_EQ(Quote("a\n\x1b[\""), R"("a\n\x1b[\"")");
  EXPECT_EQ(Quote(std::string(9000, 'x')), '"' + std::string(64, 'x') + "...\"");
}

}  // namespace
}  // namespace taut::test

// Work that no forecast foresees is stopped as it runs, and leaves no trace.
#include <future>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "server/simulation/save/save_file.h"
#include "server/simulation/state_machine/simulation.h"
#include "tests/history/random_commands.h"
#include "tests/limits/scenes.h"
#include "tests/storage/fixture.h"
#include "tests/support/levels.h"
#include "tests/support/saves.h"

namespace taut::test {
namespace {

using simulation::Simulation;
using simulation::WorkGuard;
using testing::HasSubstr;

constexpr char kLowWork[] = "--max-work=2000000";
constexpr char kAnyWork[] = "--max-work=1000000000000";

// Of a world that is stopped twice, against one that never sees the tangle.
class UndoTest : public testing::TestWithParam<uint32_t> {
 protected:
  static Simulation Create(const Simulation::AdmissionOptions& options) {
    return Must(Simulation::Create({}, 0, std::nullopt, {}, GetParam(), options));
  }
  absl::Status TryStep() {
    WorkGuard guard(limited_.admission().value(), WorkGuard::kInATick);
    return limited_.TryStep(report_, guard);
  }
  void ApplyToBoth(const v1::Batch& batch) {
    EXPECT_EQ(limited_.Apply(batch).has_error(), free_.Apply(batch).has_error());
  }
  void StepBoth() {
    simulation::Report expected;
    Must(TryStep());
    free_.Step(expected);
    ASSERT_EQ(limited_.version().hash(), free_.version().hash());
    EXPECT_EQ(report_.bodies, expected.bodies);
    EXPECT_EQ(report_.events, expected.events);
    EXPECT_EQ(report_.removed_groups, expected.removed_groups);
  }

  Simulation limited_ = Create({simulation::Admission({.max_work = 2'000'000})});
  Simulation free_ = Create({});
  simulation::Report report_;
};

TEST_P(UndoTest, AStoppedTickLeavesTheStateAndTheUnreportedEditsAsTheyWere) {
  RandomCommands random(GetParam());
  ApplyToBoth(RandomCommands::NewLevel());
  v1::Batch tangle = TangleBatch();
  v1::Shape& shape = *tangle.add_commands()->mutable_create_shape() = TangleShape(512);
  shape.set_id(9000);
  for (int i = 0; i < 2; ++i) {
    tangle.mutable_commands(i)->mutable_create_body()->set_id(9001 + i);
    tangle.mutable_commands(i)->mutable_create_body()->set_shape(9000);
  }
  tangle.mutable_commands()->SwapElements(0, 2);
  for (int tick = 1; tick <= 120; ++tick) {
    ApplyToBoth(random.Next(/*for_stamp=*/false));
    if (tick % 17 == 0) {
      const uint64_t now = limited_.version().tick(), hash = limited_.version().hash();
      Must(client::StatusOf(limited_.Apply(Stamped(tangle, now))));
      EXPECT_THAT(std::string(TryStep().message()), HasSubstr("--max-work"));
      EXPECT_EQ(limited_.version().tick(), now);
      EXPECT_EQ(limited_.version().hash(), hash);
      EXPECT_EQ(limited_.world().hash(), limited_.world().RecomputeHash());
      Must(client::StatusOf(limited_.Apply(Stamped({}, now))));
    }
    ASSERT_NO_FATAL_FAILURE(StepBoth());
  }
}

INSTANTIATE_TEST_SUITE_P(HistoryTicks, UndoTest, testing::Values(0, 30));

class StoppingTest : public StorageTest {
 protected:
  // World "w", whose next tick is ruinous.
  v1::Version CreateTangle(const std::string& world = "w") {
    Must(client_.CreateWorld(world, SceneForTangles()));
    Must(client_.Step(world, 5));
    Must(client_.Apply(world, TangleBatch()));
    return World(world).version();
  }
  // Returns once the server is at work on it.
  template <typename Request>
  std::future<absl::Status> Begin(const Request& request) {
    const int64_t before = ProcessorTicks();
    auto reply = std::async(std::launch::async,
                            [client = client_, request] { return client.Call(request).status(); });
    EXPECT_TRUE(Eventually([&] { return ProcessorTicks() > before + 20; }));
    return reply;
  }
  int64_t ProcessorTicks() const {
    const std::vector<std::string> fields =
        absl::StrSplit(ReadFile(absl::StrCat("/proc/", server_->pid(), "/stat")), ' ');
    return std::stoll(fields[13]);
  }
  void ExpectSameAfterARestart(const v1::Version& version) {
    Start();
    EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(version));
  }

  const v1::StepRequest step_ = Parse<v1::StepRequest>("world: 'w' ticks: 1");
};

TEST_F(StoppingTest, ATickPastTheLimitHaltsItsWorldUntilABatchMendsIt) {
  Start({kLowWork});
  const v1::Version before = CreateTangle();
  EXPECT_TRUE(Refused(client_.Call(step_), Code::kResourceExhausted, "world"));
  EXPECT_THAT(World().halted(), HasSubstr("--max-work"));
  EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(before));
  Must(client_.SaveWorld("w"));

  Must(client_.Apply("w", BatchOf({"delete_body { id: 92 }"})));
  const v1::Version after = Must(client_.Step("w", 5)).version();
  EXPECT_EQ(World().halted(), "");
  Kill();
  ExpectSameAfterARestart(after);
}

TEST_F(StoppingTest, ARealTimeWorldHaltsAndStillAnswers) {
  Start({kLowWork});
  Must(client_.CreateWorld("w", SceneForTangles(), v1::CLOCK_REAL_TIME));
  Must(client_.Apply("w", TangleBatch()));
  EXPECT_THAT(World().halted(), HasSubstr("--max-work"));
  const uint64_t tick = World().version().tick();
  Must(client_.GetBody("w", 92));
  Must(client_.Apply("w", BatchOf({"delete_body { id: 92 }"})));
  EXPECT_TRUE(Eventually([&] { return World().version().tick() > tick + 3; }));
}

TEST_F(StoppingTest, ADeadlineStopsATick) {
  Start({kAnyWork});
  const v1::Version before = CreateTangle();
  // On a busy machine the deadline may pass before the tick begins.
  EXPECT_TRUE(Eventually([&] {
    EXPECT_EQ(client_.WithTimeout(absl::Milliseconds(300)).Call(step_).status().code(),
              Code::kDeadlineExceeded);
    Must(client_.GetBody("w", 92));  // it waits for the world's task
    return !World().halted().empty();
  }));
  EXPECT_THAT(World().halted(), HasSubstr("outlasted the call"));
  EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(before));
}

TEST_F(StoppingTest, DeletingAWorldStopsItsTick) {
  Start({kAnyWork});
  CreateTangle();
  std::future<absl::Status> reply = Begin(step_);
  Must(client_.DeleteWorld("w"));
  EXPECT_EQ(reply.get().code(), Code::kNotFound);
}

TEST_F(StoppingTest, SigtermStopsATickAndKeepsTheWorld) {
  Start({kAnyWork});
  const v1::Version before = CreateTangle();
  std::future<absl::Status> reply = Begin(step_);
  Stop();
  EXPECT_EQ(reply.get().code(), Code::kUnavailable);
  ExpectSameAfterARestart(before);
}

TEST_F(StoppingTest, ALateBatchThatRuinsACorrectionIsDroppedAndWhatItReplacedStands) {
  Start({kLowWork});
  v1::CreateWorldRequest create = Parse<v1::CreateWorldRequest>("world: 'w' history_ticks: 30");
  *create.mutable_scene() = SceneForTangles();
  Must(client_.Call(create));
  v1::Batch push = Stamped(BatchOf({"apply_impulse { id: 2 impulse { x: 50 } }"}), 3);
  push.set_request_id("push");
  Must(client_.Apply("w", push));
  const v1::Version before = Must(client_.Step("w", 10)).version();

  v1::StepRequest late = Parse<v1::StepRequest>("world: 'w'");
  *late.add_batches() = Stamped(TangleBatch(), 3);
  const v1::StepResponse reply = Must(client_.Call(late));
  ASSERT_EQ(reply.changes().dropped_batches_size(), 1);
  EXPECT_THAT(reply.changes().dropped_batches(0).error().message(), HasSubstr("--max-work"));
  EXPECT_EQ(reply.version().hash(), before.hash());
  const v1::Version after = Must(client_.Step("w", 1)).version();
  Kill();
  ExpectSameAfterARestart(after);
}

TEST_F(StoppingTest, ASaveWhoseHistoryIsTooMuchWorkDoesNotLoad) {
  Start({kLowWork});
  v1::Scene scene = SmallScene();
  *scene.add_shapes() = TangleShape(400);
  Simulation simulation = Must(Simulation::Create(scene, 0, std::nullopt, {}, 4));
  simulation.Apply(TangleBatch());
  simulation::Report report;
  simulation.Step(report);
  const std::string save = Must(save::Save(simulation, /*with_history=*/true));
  EXPECT_THAT(std::string(client_.LoadWorld("w", save).status().message()),
              HasSubstr("--max-work"));
}

TEST_F(StoppingTest, NorDoesOneOfAnotherVersionWhoseContactsAre) {
  Start({kLowWork});
  Simulation simulation = Must(Simulation::Create(SceneForTangles()));
  v1::Batch asleep = TangleBatch();
  for (v1::Command& command : *asleep.mutable_commands())
    command.mutable_create_body()->set_asleep(true);
  simulation.Apply(asleep);
  const std::string save = WithObjects(Must(save::Save(simulation)), [](store::v1::Save& objects) {
    ParseInto("body_a: 91 body_b: 92", *objects.mutable_present()->add_touches());
  });
  EXPECT_THAT(
      std::string(client_.LoadWorld("w", WithSimulationVersion(save, 1)).status().message()),
      HasSubstr("--max-work"));
}

TEST_F(StoppingTest, QueriesPastTheirLimitAreRefusedAndTheEarlierOnesAnswered) {
  Start({"--max-query-work=1000000"});
  Must(client_.CreateWorld("w", SceneOn(GroundField(256))));
  v1::QueryRequest request = EndlessQueries("w");
  for (int i = 0; i < 256; ++i) {
    *request.mutable_queries(i) =
        Parse<v1::Query>("ray { origin { x: 9 y: 1 z: 9 } direction { y: -1 } max_distance: 2 }");
  }
  const v1::QueryResponse response = Must(client_.Call(request));
  ASSERT_EQ(response.answers_size(), request.queries_size());
  EXPECT_EQ(response.answers(255).hits_size(), 1);
  for (const int i : {256, request.queries_size() - 1})
    EXPECT_THAT(response.answers(i).error().message(), HasSubstr("--max-query-work"));
}

TEST_F(StoppingTest, ADeadlineOrADeletionStopsAQuery) {
  Start({"--max-query-work=1000000000000"});
  Must(client_.CreateWorld("w", SceneOn(GroundField(256))));
  EXPECT_EQ(client_.WithTimeout(absl::Milliseconds(300)).Call(EndlessQueries("w")).status().code(),
            Code::kDeadlineExceeded);
  Must(client_.Call(step_));

  std::future<absl::Status> reply = Begin(EndlessQueries("w"));
  Must(client_.DeleteWorld("w"));
  EXPECT_EQ(reply.get().code(), Code::kNotFound);
}

}  // namespace
}  // namespace taut::test

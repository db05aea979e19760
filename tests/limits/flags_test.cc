// Each limit, set by its flag on a real server; and requests that are valid but ruinous.
#include <future>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "server/worlds/limits.h"
#include "tests/limits/scenes.h"
#include "tests/storage/fixture.h"
#include "tests/support/levels.h"

namespace taut::test {
namespace {

using testing::HasSubstr;

template <typename Value>
absl::Status StatusOf(const absl::StatusOr<Value>& result) {
  return result.status();
}

absl::Status StatusOf(const absl::Status& status) { return status; }

MATCHER_P(IsPast, flag, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << status;
  return absl::IsResourceExhausted(status) &&
         absl::StrContains(status.message(), absl::StrCat("(--", flag, ")"));
}

class LimitsTest : public StorageTest {
 protected:
  absl::Status Apply(const std::string& command) {
    return client_.Apply("w", BatchOf({command})).status();
  }
  absl::Status Create(const v1::Scene& scene) { return client_.CreateWorld("new", scene).status(); }
  client::Client Impatient() const { return client_.WithTimeout(absl::Milliseconds(300)); }
};

TEST(LimitsPageTest, StatesEveryFlagWithItsDefault) {
  const std::string page = ReadFile(TAUT_SOURCE_DIR "/docs/limits.md");
  for (const worlds::LimitFlag& flag : worlds::LimitFlags()) {
    const size_t value = worlds::Limits().*flag.value;
    std::string text = absl::StrCat(value);
    for (int i = static_cast<int>(text.size()) - 3; i > 0; i -= 3) text.insert(i, ",");
    if (flag.is_bytes && value > 0) text = absl::StrCat(value >> 20, " MiB");
    EXPECT_THAT(page, HasSubstr(absl::StrCat("| `--", flag.name, "` | ", text, " |")));
  }
}

TEST_F(LimitsTest, WhatAWorldHoldsIsBoundedHoweverItGetsThere) {
  Start();
  v1::Scene boosted = SmallScene(), direct = ChainScene(), heavy = SmallScene();
  boosted.mutable_groups(0)->set_multiplier(9);
  direct.mutable_groups(0)->set_solver(v1::SOLVER_DIRECT);
  ParseInto("substeps: 64 iterations: 16", *heavy.mutable_settings());
  v1::Scene joined = ChainScene();
  joined.MergeFrom(Parse<v1::Scene>("constraints { body_b: 1 ball_socket {} }"));
  const std::vector<std::pair<std::string, v1::Scene>> too_much = {
      {"max-bodies", RainScene(21)},
      {"max-constraints", joined},
      {"max-contacts", HeapScene(15)},
      {"max-triangles", SceneOn(GroundMesh(6))},
      {"max-triangles", SceneOn(GroundField(6))},
      {"max-multiplier", boosted},
      {"max-direct-group", direct},
      {"max-work", heavy}};
  for (size_t i = 0; i < too_much.size(); ++i) {
    Must(client_.CreateWorld(absl::StrCat(i), too_much[i].second));
  }
  Stop();

  Start({"--max-bodies=20", "--max-constraints=10", "--max-contacts=100", "--max-triangles=50",
         "--max-multiplier=8", "--max-direct-group=9", "--max-work=2000"});
  for (size_t i = 0; i < too_much.size(); ++i) {
    const auto& [flag, scene] = too_much[i];
    // What was stored opens all the same.
    const std::string save = Must(client_.SaveWorld(absl::StrCat(i))).data();
    EXPECT_THAT(Create(scene), IsPast(flag));
    EXPECT_THAT(client_.LoadWorld("new", save), IsPast(flag));
    EXPECT_THAT(client_.ForkWorld(absl::StrCat(i), "new"), IsPast(flag));
  }

  v1::Scene chain = ChainScene();
  chain.MergeFrom(RainScene(0));
  const v1::World world = Must(client_.CreateWorld("w", chain));
  EXPECT_THAT(client_.Apply("w", CreationOf(RainScene(10), 100)), IsPast("max-bodies"));
  EXPECT_THAT(Apply("create_constraint { body_b: 1 ball_socket {} }"), IsPast("max-constraints"));
  EXPECT_THAT(Apply("update_group { group { id: 1 multiplier: 9 } }"), IsPast("max-multiplier"));
  EXPECT_THAT(Apply("update_group { group { id: 1 solver: SOLVER_DIRECT } }"),
              IsPast("max-direct-group"));
  EXPECT_THAT(Apply("update_group { group { id: 1 tolerance: 0.001 } }"),
              IsPast("max-direct-group"));
  EXPECT_THAT(Call<v1::UpdateWorldRequest>("world: 'w' settings { substeps: 64 iterations: 16 }"),
              IsPast("max-work"));
  EXPECT_THAT(client_.UploadShape(GroundMesh(6)), IsPast("max-triangles"));
  EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(world.version()));

  Must(client_.UploadShape(GroundMesh(5)));
  Must(client_.Apply("w", CreationOf(RainScene(9), 100)));
  Must(Apply("update_group { group { id: 1 multiplier: 8 } }"));
  Stop();
}

TEST_F(LimitsTest, WhatCallersAskIsBounded) {
  Start({"--max-worlds=1", "--max-history-ticks=10", "--max-commands=3", "--max-ticks=5",
         "--max-stamped-batches=1", "--max-streams=1", "--max-request-bytes=2097152",
         "--max-queued-bytes=1000"});
  EXPECT_THAT(client_.CreateWorld("w", {}, v1::CLOCK_MANUAL, 11), IsPast("max-history-ticks"));
  EXPECT_THAT(Create(RainScene(100)), IsPast("max-queued-bytes"));
  Must(client_.CreateWorld("w", SmallScene(), v1::CLOCK_MANUAL, 10));
  EXPECT_THAT(Create({}), IsPast("max-worlds"));
  EXPECT_THAT(Call<v1::UpdateWorldRequest>("world: 'w' history_ticks: 11"),
              IsPast("max-history-ticks"));

  const char* wake = "wake_body { id: 2 }";
  Must(client_.Apply("w", Repeated(wake, 3)));
  EXPECT_THAT(client_.Apply("w", Repeated(wake, 4)), IsPast("max-commands"));
  Must(client_.Step("w", 5));
  EXPECT_THAT(client_.Step("w", 6), IsPast("max-ticks"));
  EXPECT_THAT(Call<v1::StepRequest>("world: 'w' until_tick: 11"), IsPast("max-ticks"));
  Must(client_.Apply("w", Stamped(BatchOf({wake}), 20)));
  EXPECT_THAT(client_.Apply("w", Stamped(BatchOf({wake}), 21)), IsPast("max-stamped-batches"));

  v1::Batch large;
  large.mutable_source()->assign(1000, 'x');
  EXPECT_THAT(client_.Apply("w", large), IsPast("max-queued-bytes"));
  large.mutable_source()->assign(2 << 20, 'x');
  const absl::Status too_large = client_.Apply("w", large).status();
  EXPECT_EQ(too_large.code(), Code::kResourceExhausted);
  EXPECT_THAT(std::string(too_large.message()), HasSubstr("2097152"));

  auto watch = client_.WatchWorld("w");
  Must(watch.Next());
  EXPECT_THAT(client_.WatchWorld("w").Next().status(), IsPast("max-streams"));
  // The watch does not keep the writer out.
  client::StepStream writer = client_.OpenStepStream();
  Must(writer.Step(Parse<v1::StepRequest>("world: 'w'")));
  EXPECT_THAT(client_.OpenStepStream().Step(Parse<v1::StepRequest>("world: 'w'")),
              IsPast("max-streams"));
}

TEST_F(LimitsTest, AServerWithoutMemoryKeepsItsWorldsAndTakesNoMore) {
  Start();
  Must(client_.CreateWorld("w", SmallScene()));
  Stop();
  Start({"--max-memory=1000000"});
  EXPECT_THAT(Create({}), IsPast("max-memory"));
  EXPECT_THAT(client_.ForkWorld("w", "new"), IsPast("max-memory"));
  EXPECT_THAT(client_.LoadWorld("new", Must(client_.SaveWorld("w")).data()), IsPast("max-memory"));
  EXPECT_THAT(client_.UploadShape(GroundMesh(6)), IsPast("max-memory"));
  EXPECT_THAT(Apply("create_body { shape: 3 }"), IsPast("max-memory"));
  Must(Apply("delete_body { id: 2 }"));
  EXPECT_EQ(Must(client_.Step("w", 10)).version().tick(), 10);
}

TEST_F(LimitsTest, AWorldThatMovesPastALimitHaltsUntilItIsMended) {
  Start({"--max-contacts=20"});
  Must(client_.CreateWorld("w", LandingScene(30)));
  const v1::StepResponse partial = Must(client_.Step("w", 100));
  EXPECT_THAT(partial.tick_ms_size(), testing::AllOf(testing::Gt(10), testing::Lt(100)));
  EXPECT_THAT(partial.halted().message(), HasSubstr("--max-contacts"));
  EXPECT_THAT(client_.Step("w", 1), IsPast("max-contacts"));

  Must(client_.CreateWorld("live", LandingScene(30), v1::CLOCK_REAL_TIME));
  ASSERT_TRUE(Eventually([&] { return !World("live").halted().empty(); }));
  EXPECT_EQ(World("live").version().hash(), partial.version().hash());
  EXPECT_THAT(client_.Step("live", 0), IsPast("max-contacts"));

  for (const std::string world : {"w", "live"}) {
    Must(client_.Apply(world, BatchOf({"delete_body { id: 1000 }"})));
    EXPECT_EQ(World(world).halted(), "");
  }
  EXPECT_EQ(Must(client_.Step("w", 5)).tick_ms_size(), 5);
  EXPECT_TRUE(
      Eventually([&] { return World("live").version().tick() > partial.version().tick() + 5; }));
}

TEST_F(LimitsTest, FiftyThousandBodiesAtOnePointAreRefusedByDefault) {
  constexpr int kBodies = 50'000;
  Start();
  const v1::Scene heap = HeapScene(kBodies);
  EXPECT_THAT(Create(heap), IsPast("max-contacts"));
  v1::Scene sensed = RainScene(kBodies);
  ParseInto("id: 2 sphere { radius: 500 }", *sensed.add_shapes());
  for (int i = 0; i < kBodies; i += 2) {
    sensed.mutable_bodies(i)->set_shape(2);
    sensed.mutable_bodies(i)->set_presence(v1::PRESENCE_SENSOR);
  }
  EXPECT_THAT(Create(sensed), IsPast("max-contacts"));

  Must(client_.CreateWorld("w", RainScene(kBodies)));
  const uint64_t hash = World().version().hash();
  EXPECT_THAT(client_.Apply("w", CreationOf(heap, kBodies + 1)), IsPast("max-contacts"));
  EXPECT_THAT(Apply("update_shape { id: 1 sphere { radius: 500 } }"), IsPast("max-contacts"));
  v1::Batch gather;
  v1::SetPoses& poses = *gather.add_commands()->mutable_set_poses();
  for (int id = 1; id <= kBodies; ++id) poses.add_ids(id);
  poses.mutable_positions()->Resize(3 * kBodies, 0);
  EXPECT_THAT(client_.Apply("w", gather), IsPast("max-contacts"));
  EXPECT_EQ(World().version().hash(), hash);

  Must(client_.Apply("w", Stamped(gather, 0)));
  const v1::StepResponse step =
      Must(Call<v1::StepRequest>("world: 'w' ticks: 1 report: REPORT_EVENTS_ONLY"));
  ASSERT_EQ(step.changes().dropped_batches_size(), 1);
  EXPECT_THAT(step.changes().dropped_batches(0).error().message(), HasSubstr("--max-contacts"));
  Kill();
  Start();
  EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(step.version()));
}

TEST_F(LimitsTest, WorkThatHoldsEveryThreadStarvesNoOtherWorld) {
  Start({"--max-queued-requests=1"});
  Must(client_.CreateWorld("w", SmallScene(), v1::CLOCK_REAL_TIME));
  v1::StepRequest endless;
  *endless.add_batches() = EndlessBatch();
  std::vector<std::future<absl::Status>> hogs;
  for (const std::string world : {"a", "b", "c"}) {
    Must(client_.CreateWorld(world, RainScene(kManyBodies)));
    endless.set_world(world);
    // The probe below may have the world's one place just then.
    hogs.push_back(std::async(std::launch::async, [client = client_, endless] {
      absl::Status status;
      do status = client.Call(endless).status();
      while (absl::IsResourceExhausted(status));
      return status;
    }));
    absl::Status full;
    EXPECT_TRUE(Eventually([&] { return !(full = client_.GetBody(world, 1).status()).ok(); }));
    EXPECT_THAT(full, IsPast("max-queued-requests"));
  }
  const uint64_t tick = World().version().tick();
  EXPECT_TRUE(Eventually([&] { return World().version().tick() > tick + 20; }));
  Must(client_.CreateWorld("new", SmallScene()));
  Must(client_.Step("new", 20));
  for (const auto& hog : hogs)
    EXPECT_EQ(hog.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  Stop();
}

TEST_F(LimitsTest, ADeadlineUndoesABatchAndAbandonsAScene) {
  Start();
  const v1::World world = Must(client_.CreateWorld("w", RainScene(kManyBodies)));
  EXPECT_EQ(Impatient().Apply("w", EndlessBatch()).status().code(), Code::kDeadlineExceeded);
  EXPECT_EQ(WithoutEpoch(Must(client_.Step("w", 0)).version()), WithoutEpoch(world.version()));

  v1::Scene chain = RainScene(kManyBodies);
  for (int id = 1; id < kManyBodies; ++id) {
    v1::Constraint& link = *chain.add_constraints();
    link.set_body_a(id);
    link.set_body_b(id + 1);
    link.mutable_ball_socket();
  }
  for (int i = 0; i < 200'000; ++i) chain.add_optimize_mass()->mutable_skeleton()->set_root(1);
  EXPECT_EQ(Impatient().CreateWorld("new", chain).status().code(), Code::kDeadlineExceeded);
  EXPECT_TRUE(Eventually([&] { return Create({}).ok(); }));
  Stop();
}

}  // namespace
}  // namespace taut::test

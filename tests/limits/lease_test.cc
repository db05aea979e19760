// Holds and leases, on a real server.
#include <future>
#include <string>

#include "tests/limits/scenes.h"
#include "tests/storage/fixture.h"

namespace taut::test {
namespace {

class LeaseTest : public StorageTest {
 protected:
  void SetUp() override { Start(); }

  absl::StatusOr<v1::UpdateWorldResponse> Update(const std::string& text) {
    return Call<v1::UpdateWorldRequest>("world: 'w' " + text);
  }
  bool IsGone(const std::string& world) {
    return absl::IsNotFound(client_.GetWorld(world).status());
  }
  // At least a second passes, and the server has looked at its leases since.
  void OutliveALease() {
    Must(Call<v1::CreateWorldRequest>("world: 'brief' lease_seconds: 1"));
    ASSERT_TRUE(Eventually([&] { return IsGone("brief"); }));
  }
};

template <typename Stream>
absl::Status EndOf(Stream& stream) {
  while (true) {
    const auto next = stream.Next();
    if (!next.ok() || !next->has_value()) return next.status();
  }
}

TEST_F(LeaseTest, AHeldWorldStandsStillAndAnswersOnlyItsHolder) {
  Must(client_.CreateWorld("w", SmallScene(), v1::CLOCK_REAL_TIME));
  client::StepStream steps = client_.OpenStepStream();
  const auto step = Parse<v1::StepRequest>("world: 'w'");
  Must(steps.Step(step));
  auto watch = client_.WatchWorld("w");
  Must(watch.Next());
  auto recording = client_.RecordWorld("w");
  Must(recording.Next());

  const v1::World held = Must(Update("hold: 'moving'")).world();
  EXPECT_EQ(held.hold(), "moving");
  const std::string save = Must(client_.SaveWorld("w")).data();
  for (const absl::Status& status :
       {EndOf(watch), EndOf(recording), steps.Step(step).status(), client_.Step("w", 0).status(),
        client_.GetBody("w", 2).status(), client_.ForkWorld("w", "copy").status(),
        client_.ExportScene("w").status(), client_.WatchWorld("w").Next().status(),
        client_.LoadWorld("w", save, v1::CLOCK_MANUAL, /*replace=*/true).status(),
        client_.DeleteWorld("w"), Update("hold: ''").status()}) {
    EXPECT_EQ(status.code(), Code::kUnavailable) << status;
  }
  EXPECT_TRUE(Refused(Update("hold: '' if_hold: 'other'"), Code::kAborted, "if_hold"));
  EXPECT_TRUE(Refused(Call<v1::DeleteWorldRequest>("world: 'w' if_hold: 'other'"), Code::kAborted,
                      "if_hold"));
  OutliveALease();
  EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(held.version()));

  EXPECT_EQ(Must(Update("update_mask { paths: 'hold' } if_hold: 'moving'")).world().hold(), "");
  EXPECT_TRUE(Refused(Update("if_hold: 'moving'"), Code::kAborted, "if_hold"));
  EXPECT_GT(Must(client_.Step("w", 0)).version().tick(), held.version().tick());
  Must(client_.WatchWorld("w").Next());
}

TEST_F(LeaseTest, AHoldAndALeaseOutliveACrash) {
  Must(client_.CreateWorld("w", SmallScene(), v1::CLOCK_REAL_TIME));
  const v1::World held = Must(Update("hold: 'moving' lease_seconds: 1")).world();
  Kill();
  Start();
  OutliveALease();
  EXPECT_EQ(World().hold(), "moving");
  EXPECT_EQ(World().lease_seconds(), 1);
  EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(held.version()));

  Must(Update("hold: '' if_hold: 'moving'"));
  Kill();
  Start();
  EXPECT_TRUE(Eventually([&] { return IsGone("w"); }));
  EXPECT_THAT(Files(), testing::Not(testing::Contains("w.world")));
}

TEST_F(LeaseTest, TheHolderAloneDeletesAndABadHoldChangesNothing) {
  Must(client_.CreateWorld("w"));
  for (const std::string& bad : {std::string("a\\nb"), std::string(513, 'x')}) {
    EXPECT_TRUE(
        Refused(Update("history_ticks: 5 hold: '" + bad + "'"), Code::kInvalidArgument, "hold"));
  }
  EXPECT_TRUE(Refused(Update("hold: 'x' settings { substeps: 0 }"), Code::kInvalidArgument,
                      "settings.substeps"));
  EXPECT_EQ(World().history_ticks(), 0);
  Must(Update("hold: 'mine'"));
  Must(Call<v1::DeleteWorldRequest>("world: 'w' if_hold: 'mine'"));
  EXPECT_TRUE(IsGone("w"));
}

TEST_F(LeaseTest, StepsKeepALeaseAndReadsDoNot) {
  Must(client_.CreateWorld("w", RainScene(kManyBodies)));
  Must(Call<v1::CreateWorldRequest>("world: 'kept' lease_seconds: 4294967295"));
  auto step = Parse<v1::StepRequest>("world: 'w' ticks: 100000 report: REPORT_EVENTS_ONLY");
  Must(Update("lease_seconds: 2"));
  auto long_step = std::async([client = client_, step] { return client.Call(step).status(); });
  Must(Call<v1::ForkWorldRequest>("world: 'kept' new_world: 'stepped' lease_seconds: 2"));
  Must(Call<v1::ForkWorldRequest>("world: 'kept' new_world: 'read' lease_seconds: 3"));
  auto watch = client_.WatchWorld("read");
  EXPECT_TRUE(
      Eventually([&] { return Must(client_.Step("stepped", 0)).has_version() && IsGone("read"); }));
  EXPECT_EQ(EndOf(watch), absl::OkStatus());
  EXPECT_FALSE(IsGone("w"));
  EXPECT_FALSE(IsGone("kept"));
  Must(client_.DeleteWorld("w"));
  EXPECT_TRUE(Refused(long_step.get(), Code::kNotFound, "world"));
}

}  // namespace
}  // namespace taut::test

#include <string>

#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

class ServerHistoryTest : public ServerFixture {
 protected:
  void SetUp() override {
    ServerFixture::SetUp();
    Must(Call<v1::UpdateWorldRequest>("world: 'w' history_ticks: 30"));
  }

  absl::StatusOr<v1::StepResponse> Step(const std::string& text) {
    return Call<v1::StepRequest>("world: 'w' " + text);
  }
};

TEST_F(ServerHistoryTest, LateInputOfSeveralPlayersGivesTheHashOfInputOnTime) {
  const std::string inputs = R"(
    batches { tick: 12 source: 'b' commands { apply_impulse { id: 3 impulse { x: 2 } } } }
    batches { tick: 9 source: 'a' commands { apply_impulse { id: 2 impulse { y: 60 } } } }
    batches { tick: 9 source: 'c' commands { wake_body { id: 99 } } })";
  Must(client_.CreateWorld("punctual", SmallScene()));
  const auto punctual = Must(Call<v1::StepRequest>("world: 'punctual' ticks: 21 " + inputs));
  Must(Step("ticks: 20"));
  const v1::StepResponse late = Must(Step("ticks: 1 " + inputs));
  EXPECT_EQ(late.version().hash(), punctual.version().hash());
  EXPECT_TRUE(Equals(late.changes().correction(), "tick: 9 bodies: [2, 3]"));
  for (const v1::StepResponse& reply : {punctual, late}) {
    ASSERT_EQ(reply.changes().dropped_batches_size(), 1);
    EXPECT_EQ(reply.changes().dropped_batches(0).source(), "c");
  }
  EXPECT_EQ(Must(Call<v1::ListSourcesRequest>("world: 'w'")).sources_size(), 3);
}

TEST_F(ServerHistoryTest, StreamsHearOfARewindAndGoOn) {
  Must(Step("ticks: 10"));
  const v1::Version at_ten = Version();
  client::StepStream stream = client_.OpenStepStream();
  const auto request = Parse<v1::StepRequest>("world: 'w' report: REPORT_EVENTS_ONLY");
  Must(stream.Step(request));
  Must(Step("ticks: 5 batches { commands { delete_body { id: 3 } } }"));
  ASSERT_EQ(Must(stream.Step(request)).changes().events_size(), 1);
  client::Watch watch = client_.WatchWorld("w");
  Must(watch.Next());

  const v1::Version rewound = Must(Step("rewind { tick: 10 }")).version();
  EXPECT_EQ(rewound.tick(), 10);
  EXPECT_EQ(rewound.hash(), at_ten.hash());
  EXPECT_NE(rewound.epoch(), at_ten.epoch());
  EXPECT_EQ(rewound.revision(), at_ten.revision() + 7);

  const auto watched = Must(watch.Next()).value_or(v1::WatchWorldResponse());
  EXPECT_EQ(watched.version().epoch(), rewound.epoch());
  EXPECT_TRUE(watched.changes().correction().rewound());
  EXPECT_THAT(watched.changes().bodies().ids(), Contains(3));
  const v1::Correction told = Must(stream.Step(request)).changes().correction();
  EXPECT_EQ(told.tick(), 10);
  ASSERT_EQ(told.retracted_events_size(), 1);
  EXPECT_EQ(told.retracted_events(0).kind(), v1::EVENT_KIND_CONSTRAINT_REMOVED);
  EXPECT_EQ(Must(Step("rewind { tick: 4 } until_tick: 10")).version().hash(), at_ten.hash());
}

TEST_F(ServerHistoryTest, AnUpdateOverridesALateBatchInJustTheSettingsThatItNames) {
  Must(Step("ticks: 5"));
  Must(Call<v1::UpdateWorldRequest>("world: 'w' settings { substeps: 4 }"));  // as it is
  Must(Step(R"(batches { tick: 2 source: 'a'
                         commands { update_settings { settings { substeps: 6 iterations: 3 } } } })"));
  const v1::WorldSettings settings = Must(client_.GetWorld("w")).settings();
  EXPECT_EQ(settings.substeps(), 4);
  EXPECT_EQ(settings.iterations(), 3);
}

TEST_F(ServerHistoryTest, ARefusedRequestLeavesTheHistoryAlone) {
  Must(Step("ticks: 50"));
  const std::string before = Must(client_.GetWorld("w")).DebugString();
  EXPECT_THAT(before, testing::HasSubstr("oldest_tick: 20"));
  EXPECT_TRUE(Refused(Step("rewind { tick: 19 } batches { commands { clear {} } }"),
                      Code::kOutOfRange, "rewind.tick"));
  EXPECT_TRUE(Refused(Step("rewind { tick: 30 } until_tick: 999999"), Code::kResourceExhausted,
                      "until_tick"));
  EXPECT_TRUE(
      Refused(Call<v1::UpdateWorldRequest>("world: 'w' history_ticks: 2000 settings { tau: 0.1 }"),
              Code::kInvalidArgument, "history_ticks"));
  EXPECT_TRUE(Refused(Call<v1::CreateWorldRequest>("world: 'x' history_ticks: 2000"),
                      Code::kInvalidArgument, "history_ticks"));
  EXPECT_EQ(Must(client_.GetWorld("w")).DebugString(), before);

  const auto off =
      Call<v1::UpdateWorldRequest>("world: 'w' update_mask { paths: 'history_ticks' }");
  EXPECT_EQ(Must(off).world().oldest_tick(), 50);
}

TEST_F(ServerHistoryTest, ARealTimeWorldTakesLateInputAndAnswersForThePast) {
  Must(Call<v1::UpdateWorldRequest>("world: 'w' history_ticks: 1024 settings { tick_rate: 10 }"));
  Must(Step("ticks: 5"));
  Must(Call<v1::UpdateWorldRequest>("world: 'w' clock: CLOCK_REAL_TIME"));
  const std::string ray = "ray { origin { y: 9 } direction { y: -1 } max_distance: 20 }";
  const v1::StepResponse reply = Must(Step(absl::StrCat(
      "batches { tick: 2 source: 'a' commands { delete_body { id: 2 } } } queries { at_tick: 2 ",
      ray, "} queries { at_tick: 3 ", ray, "}")));
  EXPECT_THAT(reply.changes().removed_bodies(), ElementsAre(2));
  EXPECT_EQ(reply.answers(0).hits().at(0).body(), 2);
  EXPECT_EQ(reply.answers(1).hits().at(0).body(), 1);
}

TEST_F(ServerHistoryTest, ALargeCorrectionReachesAWatcherWhole) {
  constexpr int kCount = 9000;  // more than one message holds
  Must(client_.DeleteWorld("w"));
  Must(client_.CreateWorld("w", RainScene(kCount), v1::CLOCK_MANUAL, /*history_ticks=*/4));
  Must(Step("ticks: 2"));
  client::Watch watch = client_.WatchWorld("w");
  Must(watch.Next());
  Must(Step(R"(batches { tick: 1 source: 'a'
                         commands { update_settings { settings { gravity { x: 1 } } } } })"));
  const v1::Changes changes = Must(watch.Next()).value_or(v1::WatchWorldResponse()).changes();
  EXPECT_EQ(changes.correction().tick(), 1);
  EXPECT_EQ(changes.correction().bodies_size(), kCount);
  EXPECT_EQ(changes.bodies().ids_size(), kCount);
}

}  // namespace
}  // namespace taut::test

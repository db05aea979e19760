// What a predictor promises, one case at a time. network_test.cc has them all at once.
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/simulation/prediction/wire.h"
#include "taut/embed/neighborhood.h"
#include "tests/history/playground.h"
#include "tests/history/seat.h"

namespace taut::test {
namespace {

using simulation::Simulation;
using testing::HasSubstr;

// The player is in the playground's first cell, with crates 101 and 102. The next cell's is 110.
class PredictorTest : public testing::Test {
 protected:
  void SetUp() override {
    Run(40);
    ASSERT_TRUE(status().in_step);
  }

  PredictorStatus status() const { return seat_.predictor.status(); }
  BodyState Predicted(BodyId id) { return Must(seat_.predictor.world().GetBody(id)).state; }
  BodyState Real(BodyId id) const { return Must(sim_.world().GetBody(id)).state; }
  void Apply(const v1::Batch& batch) { ASSERT_EQ(sim_.Apply(batch).error().message(), ""); }

  void ApplyLate(uint64_t ticks, const std::string& command) {
    v1::Batch batch = BatchOf({command});
    batch.set_tick(sim_.version().tick() - ticks);
    batch.set_source("other");
    Apply(batch);
  }

  // Returns the bytes both ways.
  size_t Run(int ticks) {
    size_t bytes = 0;
    for (int i = 0; i < ticks; ++i) {
      sim_.Step(report_);
      bytes += seat_.Exchange(sim_);
    }
    return bytes;
  }

  std::string NextPacket() {
    sim_.Step(report_);
    return seat_.Update(sim_).packets(0);
  }

  void ExpectExact(uint64_t desyncs = 0, uint64_t restarts = 1) {
    EXPECT_TRUE(status().in_step);
    EXPECT_EQ(status().desyncs, desyncs);
    EXPECT_EQ(status().restarts, restarts);
    ASSERT_EQ(status().tick, sim_.version().tick());
    for (const BodyState& body : seat_.predictor.world().BodyStates())
      EXPECT_TRUE(body == Real(body.id)) << "body " << body.id;
  }

  Simulation sim_ = Must(Simulation::Create(Playground::Scene(), 1, {}, {}, 40));
  simulation::Report report_;
  Seat seat_{100, 3};
};

TEST_F(PredictorTest, ItHoldsOnlyItsInterestAndWhatThatCanTouch) {
  EXPECT_THAT(seat_.predictor.world().BodyIds(), testing::ElementsAre(1, 100, 101, 102, 103));
  const size_t idle = Run(8);
  Apply(
      BatchOf({"apply_impulse { id: 451 impulse { y: 9 } }", "spawn { prefab: 1 id_base: 900 }"}));
  EXPECT_EQ(Run(8), idle);
  Apply(BatchOf({"teleport { id: 100 position { x: 12.5 y: 0.8 z: 14 } }"}));
  Run(20);
  EXPECT_THAT(seat_.predictor.world().BodyIds(), testing::ElementsAre(1, 100, 450, 451, 452, 453));
  ExpectExact();
}

TEST_F(PredictorTest, OwnInputShowsAtOnceAndRunsOnceWhenTheServerEchoesIt) {
  const v1::Batch kick = seat_.Play(BatchOf({"apply_impulse { id: 102 impulse { y: 25 } }"}));
  EXPECT_GT(Predicted(102).linear_velocity.y, 4);
  for (int i = 0; i < 4; ++i) seat_.Play({});
  const BodyState foreseen = Predicted(102);
  Run(3);
  Apply(kick);
  Run(2);
  EXPECT_TRUE(foreseen == Real(102));
  ExpectExact();
}

TEST_F(PredictorTest, OwnInputThatNeverArrivesIsTakenBackSmoothly) {
  const Position rest = Predicted(102).position;
  seat_.Play(BatchOf({"apply_impulse { id: 102 impulse { y: 25 } }"}));
  double height = 0, highest = 0, largest_jump = 0;
  for (int i = 0; i < 100; ++i) {
    Run(1);
    seat_.Play({});
    const double next = seat_.predictor.SmoothedBodies()[3].position.y - rest.y;
    if (i > 0) largest_jump = std::max(largest_jump, std::abs(next - height));
    highest = std::max(highest, height = next);
  }
  EXPECT_GT(highest, 0.5);
  EXPECT_LT(largest_jump, 0.15);
  EXPECT_EQ(height, 0);
  EXPECT_EQ(status().desyncs, 0);
}

TEST_F(PredictorTest, AFractionDrawsBetweenTheLastTwoTicks) {
  const double before = Predicted(102).position.y;
  seat_.Play(BatchOf({"apply_impulse { id: 102 impulse { y: 25 } }"}));
  const double after = Predicted(102).position.y;
  for (const auto& [fraction, share] : {std::pair(0.25F, 0.25), {-1, 0}, {7, 1}, {NAN, 0}})
    EXPECT_NEAR(seat_.predictor.SmoothedBodies(fraction)[3].position.y,
                std::lerp(before, after, share), 1e-6);
}

TEST_F(PredictorTest, ItGuessesThatAnothersForceGoesOn) {
  const v1::Batch lift = BatchOf({"apply_force { id: 102 force { y: 90 } }"});
  Apply(lift);
  Run(1);
  for (int i = 0; i < 5; ++i) seat_.Play({});
  const BodyState guessed = Predicted(102);
  for (int i = 0; i < 5; ++i) {
    Apply(lift);
    sim_.Step(report_);
  }
  EXPECT_TRUE(guessed == Real(102));
  Run(20);
  ExpectExact();
}

TEST_F(PredictorTest, ItPredictsItsOwnSpawnOfAPrefabThatItAskedFor) {
  seat_.request.add_prefabs(1);
  Run(1);
  Apply(seat_.Play(BatchOf({"spawn { prefab: 1 id_base: 900 position { x: -14 y: 3 z: -13 } }"})));
  EXPECT_LT(Predicted(903).linear_velocity.y, 0);
  EXPECT_LT(Run(30), 1500);  // its state was never sent
  ExpectExact();
}

TEST_F(PredictorTest, InputBeforeTheConfirmedTickCostsNoRoundTrip) {
  ApplyLate(25, "apply_impulse { id: 102 impulse { y: 25 } }");
  Run(1);
  ExpectExact();
}

TEST_F(PredictorTest, OneRoundTripHealsADesyncedIsland) {
  Must(seat_.predictor.InjectDesync(BatchOf({"apply_impulse { id: 102 impulse { x: 1 } }"})));
  for (int i = 0; i < 4 && status().in_step; ++i) Run(1);
  EXPECT_FALSE(status().in_step);
  EXPECT_LT(Run(1), 2000);
  ExpectExact(/*desyncs=*/1);
}

TEST(HashWithLinksTest, ItCoversABodysSensorOverlaps) {
  Simulation sim = Must(Simulation::Create(Playground::Scene()));
  simulation::Report report;
  sim.Step(report);
  const Selection crate = {{101}};
  World world = Must(Rebuild(RecordOf(sim.world()), CachesOf(sim.world())));
  Fragment fragment = Extract(world, crate);
  Must(Replace(world, crate, fragment));
  ASSERT_EQ(HashWithLinks(world, 101), HashWithLinks(sim.world(), 101));

  ASSERT_THAT(fragment.record.sensor_overlaps, testing::ElementsAre(std::pair(103, 101)));
  fragment.record.sensor_overlaps.clear();
  Must(Replace(world, crate, fragment));
  EXPECT_NE(HashWithLinks(world, 101), HashWithLinks(sim.world(), 101));
  // A player may hold the sensor without all that is in it.
  EXPECT_EQ(HashWithLinks(world, 103), HashWithLinks(sim.world(), 103));
}

TEST_F(PredictorTest, APatchOfAHeightFieldIsPredicted) {
  Apply(
      BatchOf({"create_body { id: 900 shape: 9 position { x: -13.5 y: 0.01 z: -13.5 }"
               " motion: MOTION_STATIC }"}));
  Run(20);
  Apply(BatchOf({"patch_heights { id: 900 patch { column: 1 row: 1 columns: 1 heights: 0.3 } }"}));
  Run(20);
  EXPECT_NE(Must(seat_.predictor.world().GetBody(900)).properties.patched_heights, nullptr);
  ExpectExact();
}

TEST_F(PredictorTest, JoiningSendsNoShapeThatThePlayerHas) {
  const auto shapes_sent = [&] {
    seat_.request.clear_cursor();
    seat_.request.add_feedback(seat_.predictor.Join());
    const std::string bytes = NextPacket();
    Must(seat_.predictor.Receive(bytes));
    store::v1::Packet packet;
    Must(prediction::Unseal("", bytes, bytes.size(), packet));
    return std::ranges::count_if(packet.before().shapes(), &store::v1::SentShape::parts_size);
  };
  EXPECT_EQ(shapes_sent(), 0);
  ExpectExact(0, /*restarts=*/2);
  seat_ = Seat(100, 3);
  EXPECT_EQ(shapes_sent(), 5);
  seat_ = Seat(100, 3);
  Must(seat_.predictor.Preload(Playground::Scene()));
  EXPECT_EQ(shapes_sent(), 0);
  ExpectExact();
}

TEST_F(PredictorTest, PacketsMayComeInAnyOrderAndTwice) {
  const std::vector packets = {NextPacket(), NextPacket(), NextPacket()};
  for (const int i : {2, 2, 1, 0, 1}) Must(seat_.predictor.Receive(packets[i]));
  EXPECT_EQ(seat_.predictor.TakeFeedback(), "");
  ExpectExact();
}

TEST_F(PredictorTest, ALostPacketIsSentAgainIfItWasKeptAndOtherwiseCostsAWholeState) {
  for (const uint32_t kept : {8, 0}) {
    seat_.request.set_kept_packets(kept);
    NextPacket();
    Run(3);
    ExpectExact(0, /*restarts=*/kept == 0 ? 2 : 1);
  }
}

TEST_F(PredictorTest, ARewindOrAChangeOfSettingsSendsAWholeState) {
  Must(sim_.Rewind(Parse<v1::Rewind>("tick: 20"), 2));
  Run(1);
  ExpectExact(0, 2);
  Apply(BatchOf({"update_settings { settings { gravity { y: 3 } } }"}));
  Run(16);
  ExpectExact(0, 3);
}

TEST_F(PredictorTest, ItWaitsForItsFirstStateAndDoesNotRunAwayFromTheConfirmedOne) {
  EXPECT_EQ(Must(Predictor::Create()).Step().status().code(), Code::kFailedPrecondition);
  while (status().tick < status().confirmed_tick + 256) seat_.Play({});
  EXPECT_EQ(seat_.predictor.Step().status().code(), Code::kOutOfRange);
  Run(4);
  seat_.Play({});
  EXPECT_EQ(FieldOf(Predictor::Create({.smoothing_seconds = -1}).status()), "smoothing_seconds");
}

TEST_F(PredictorTest, ASnapshotAnswersQueries) {
  const auto down = Parse<v1::QueryRequest>(
      "queries { ray { origin { x: -12.5 y: 9 z: -12.5 } direction { y: -1 } max_distance: 20 } }");
  EXPECT_EQ(Must(Must(seat_.predictor.Snapshot()).Query(down)).answers(0).hits(0).body(), 102);
}

TEST_F(PredictorTest, DamagedPacketsAreRefusedAndChangeNothing) {
  const std::string good = NextPacket();
  for (size_t i = 0; i < good.size(); ++i) {
    std::string bad = good;
    bad[i] = static_cast<char>(bad[i] ^ 4);
    EXPECT_EQ(FieldOf(seat_.predictor.Receive(bad)), "packet");
    EXPECT_EQ(FieldOf(seat_.predictor.Receive(good.substr(0, i))), "packet");
  }
  EXPECT_EQ(FieldOf(seat_.predictor.Receive(seat_.request.cursor())), "packet");
  Must(seat_.predictor.Receive(good));
  ExpectExact();
}

// With a good checksum, as from a server that has a fault.
TEST_F(PredictorTest, ItSurvivesPacketsThatAreWrongInside) {
  Playground random(1);
  Seat other(130, 3);
  ApplyLate(3, "set_character_input { id: 130 velocity { x: 1 } }");
  sim_.Step(report_);
  const std::string sealed = other.Update(sim_).packets(0);
  int refused = 0;
  for (int i = 0; i < 1500; ++i) {
    std::string body = sealed.substr(1, sealed.size() - 5);
    body[random.Below(body.size())] = static_cast<char>(random.Below(256));
    store::v1::Packet packet;
    const google::protobuf::LogSilencer silencer;
    if (!packet.ParseFromString(body)) continue;
    packet.set_number(100 + i);
    const uint64_t hash = seat_.predictor.world().hash();
    if (!seat_.predictor.Receive(prediction::Seal(packet)).ok()) {
      ++refused;
      ASSERT_EQ(seat_.predictor.world().hash(), hash);
    }
  }
  EXPECT_GT(refused, 300);
  seat_.request.add_feedback(seat_.predictor.Join());
  Must(sim_.Rewind(Parse<v1::Rewind>("tick: 40"), 2));
  Run(1);
  ExpectExact(status().desyncs, status().restarts);
}

TEST_F(PredictorTest, ABadPlayerFailsAloneAndKeepsItsCursor) {
  const auto error_of = [&](const std::string& fields) {
    prediction::Players players;
    *players.Add() = *players.Add() = seat_.request;
    players[1].MergeFrom(Parse<v1::Player>(fields));
    const prediction::PlayerUpdates updates = prediction::UpdatePlayers(sim_, players);
    EXPECT_FALSE(updates[0].has_error());
    EXPECT_EQ(updates[1].cursor(), players[1].cursor());
    return updates[1].error().message();
  };
  EXPECT_THAT(error_of("cursor: 'nonsense'"), HasSubstr("players[1].cursor: is damaged"));
  EXPECT_THAT(error_of("feedback: 'nonsense'"), HasSubstr("players[1].feedback[0]: is damaged"));
  EXPECT_THAT(error_of("delay_ticks: 65"),
              HasSubstr("players[1].delay_ticks: must be from 0 to 64"));
  EXPECT_THAT(error_of("delay_ticks: 33"), HasSubstr("needs a history_ticks of 41"));
  EXPECT_THAT(error_of("kept_packets: 65"), HasSubstr("players[1].kept_packets"));
  EXPECT_THAT(error_of("interest { margin: nan }"), HasSubstr("players[1].interest.margin"));
  for (uint32_t id = 1; id < 20'000; ++id) seat_.request.mutable_interest()->add_bodies(id);
  EXPECT_THAT(seat_.Update(sim_).error().message(), HasSubstr("over the limit of 16384"));
  Must(sim_.SetHistory(0));
  EXPECT_THAT(seat_.Update(sim_).error().message(), HasSubstr("keeps no history"));
}

TEST_F(PredictorTest, FeedbackCannotAskForAWholeStateOnEveryTick) {
  for (int i = 0; i < 32; ++i) {
    store::v1::Feedback feedback;
    feedback.set_restart(true);
    seat_.request.add_feedback(prediction::Seal(feedback));
    Run(1);
  }
  ExpectExact(0, /*restarts=*/1 + 4);
}

}  // namespace
}  // namespace taut::test

// What players and games are told stays good through corrections: the poses of each version, and
// the ids of events.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/simulation/reads/queries.h"
#include "server/simulation/save/save_file.h"
#include "server/simulation/state_machine/simulation.h"
#include "tests/history/playground.h"
#include "tests/solver/support/seeds.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

using simulation::Report;
using simulation::Simulation;

v1::Batch Stamped(uint64_t tick, v1::Batch batch) {
  batch.set_tick(tick);
  batch.set_source("player");
  return batch;
}

v1::Answer Ask(const Simulation& sim, const v1::Query& query) {
  simulation::Queries queries;
  *queries.Add() = query;
  return simulation::Answer(sim, queries)[0];
}

class SeenSeedTest : public testing::TestWithParam<int> {};

TEST_P(SeenSeedTest, AVersionAlwaysAnswersAsItDidWhenItWasSent) {
  Playground random(GetParam());
  Simulation sim = Must(Simulation::Create(Playground::Scene(), 5, {}, {}, 20));
  const auto query = Parse<v1::Query>(
      "closest { point { y: 9 } max_distance: 1000 } filter { sensors: true } max_hits: 4096");
  std::vector<std::pair<v1::Version, std::string>> sent;
  Report report;
  for (int action = 0; action < 100; ++action) {
    const uint64_t now = sim.version().tick();
    // At first there are only ticks, whose poses are the history's own.
    const bool calm = action < 10;
    if (random.Below(3) == 0) sim.Apply(random.Next(/*for_stamp=*/false));
    if (!calm) sim.Apply(Stamped(now - random.Below(10), random.Next(/*for_stamp=*/true)));
    !calm&& random.Below(4) == 0 ? sim.Flush(report) : sim.Step(report);
    sent.emplace_back(sim.version(), Ask(sim, query).SerializeAsString());

    const auto& [version, answer] = sent[sent.size() - 1 - random.Below(std::min(action + 1, 20))];
    v1::Query past = query;
    *past.mutable_seen()->mutable_from() = version;
    ASSERT_TRUE(Ask(sim, past).SerializeAsString() == answer) << action;
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, SeenSeedTest, testing::Range(0, SeedCount()));

// A thin target dodges, with its input 3 to 10 ticks late. The shooter draws it between two
// snapshots that are three ticks apart, and aims at its centre.
TEST(SeenTest, EveryShotAtWhatThePlayerDrewHits) {
  v1::Scene scene = SmallScene();
  scene.MergeFrom(
      Parse<v1::Scene>("shapes { id: 9 capsule { radius: 0.1 half_height: 0.7 } }"
                       "bodies { id: 9 shape: 9 position { y: 0.8 z: 5 } character {} }"));
  Simulation sim = Must(Simulation::Create(scene, 0, {}, {}, 60));
  Playground random(1);
  std::vector<std::pair<v1::Version, Position>> sent;
  Report report;
  int shots = 0, hits = 0, hits_at_tick = 0;
  for (uint64_t tick = 0; tick < 400; ++tick) {
    if (tick > 10 && tick % 10 == 0) {
      const std::string dodge = absl::StrCat("velocity { x: ", tick % 20 == 0 ? 7 : -7, " }");
      sim.Apply(Stamped(tick - 3 - random.Below(8),
                        BatchOf({absl::StrCat("set_character_input { id: 9 ", dodge, " }")})));
    }
    sim.Step(report);
    sent.emplace_back(sim.version(), Must(sim.world().GetBody(9)).state.position);
    if (tick < 20) continue;
    const auto& [from, a] = sent[tick - 12];
    const auto& [to, b] = sent[tick - 9];
    auto shot = Parse<v1::Query>(absl::StrCat("ray { origin { x: ", a.x + 0.4 * (b.x - a.x),
                                              " y: 1 z: 3 } direction { z: 1 } max_distance: 5 }"));
    shot.set_at_tick(static_cast<double>(from.tick()) + 0.4 * 3);
    hits_at_tick += Ask(sim, shot).hits_size();
    shot.clear_at_tick();
    *shot.mutable_seen()->mutable_from() = from;
    *shot.mutable_seen()->mutable_to() = to;
    shot.mutable_seen()->set_fraction(0.4);
    const v1::Answer answer = Ask(sim, shot);
    hits += answer.hits_size() == 1 && std::abs(answer.hits(0).distance() - 1.9) < 1e-3 ? 1 : 0;
    ++shots;
  }
  EXPECT_EQ(hits, shots);
  EXPECT_LT(hits_at_tick, shots * 9 / 10);
}

TEST(SeenTest, AVersionThatTheHistoryLacksIsRefused) {
  Simulation sim = Must(Simulation::Create(SmallScene(), 5));
  const auto error = [&](const std::string& fields) {
    const v1::Error found = Ask(sim, Parse<v1::Query>("closest {} " + fields)).error();
    return absl::StrCat(absl::StatusCodeToString(static_cast<Code>(found.code())), " ",
                        found.field());
  };
  EXPECT_EQ(error("seen { from { epoch: 5 } }"), "FAILED_PRECONDITION queries[0].seen");
  Must(sim.SetHistory(4));
  Report report;
  for (int i = 0; i < 10; ++i) sim.Step(report);
  const std::string good = "{ epoch: 5 tick: 8 revision: 9 }";
  EXPECT_EQ(error("seen { from " + good + " }"), "OK ");
  EXPECT_EQ(error("seen {}"), "INVALID_ARGUMENT queries[0].seen.from");
  EXPECT_EQ(error("at_tick: 8 seen { from " + good + " }"), "INVALID_ARGUMENT queries[0].seen");
  EXPECT_EQ(error("seen { fraction: nan from " + good + " }"),
            "INVALID_ARGUMENT queries[0].seen.fraction");
  EXPECT_EQ(error("seen { to { epoch: 5 tick: 7 revision: 8 } from " + good + " }"),
            "INVALID_ARGUMENT queries[0].seen.to");
  EXPECT_EQ(error("seen { from { epoch: 4 tick: 8 revision: 9 } }"),
            "OUT_OF_RANGE queries[0].seen.from.epoch");
  EXPECT_EQ(error("seen { from { epoch: 5 tick: 5 revision: 6 } }"),
            "OUT_OF_RANGE queries[0].seen.from.revision");
  EXPECT_EQ(error("seen { from { epoch: 5 tick: 11 revision: 12 } }"),
            "OUT_OF_RANGE queries[0].seen.from.revision");
  EXPECT_EQ(error("seen { from { epoch: 5 tick: 7 revision: 9 } }"),
            "INVALID_ARGUMENT queries[0].seen.from.tick");
}

class EventIdTest : public testing::Test {
 protected:
  // A ball falls on the floor at about tick 25.
  void SetUp() override {
    sim_.Apply(
        BatchOf({"create_body { id: 9 shape: 3 mass: 1 position { x: -3 y: 1.3 z: 4 }"
                 " report_hit_speed: 1 }"}));
    Must(sim_.SetHistory(40));
    Step(35);
    ASSERT_EQ(events_.size(), 1);
  }

  void Step(int ticks) {
    for (int i = 0; i < ticks; ++i) {
      sim_.Step(report_);
      events_.insert(events_.end(), report_.events.begin(), report_.events.end());
      confirmed_.insert(confirmed_.end(), report_.confirmed_events.begin(),
                        report_.confirmed_events.end());
    }
  }

  void Push(double impulse) {
    sim_.Apply(Stamped(
        5, BatchOf({absl::StrCat("apply_impulse { id: 9 impulse { y: ", impulse, " } }")})));
    sim_.Flush(report_);
  }

  Simulation sim_ = Must(Simulation::Create(SmallScene()));
  Report report_;
  std::vector<Event> events_, confirmed_;
};

TEST_F(EventIdTest, AHitThatIsNudgedKeepsItsIdAndIsConfirmedOnceInItsFinalForm) {
  Push(0.5);
  ASSERT_EQ(report_.events.size(), 1);
  const Event nudged = report_.events[0];
  EXPECT_GT(nudged.tick, events_[0].tick);
  EXPECT_EQ(nudged.event_id, events_[0].event_id);
  EXPECT_EQ(report_.correction->retracted_events, events_);
  Step(static_cast<int>(nudged.tick) + 40 - 35 - 1);
  EXPECT_THAT(confirmed_, testing::IsEmpty());
  Step(1);
  EXPECT_THAT(confirmed_, testing::ElementsAre(nudged));
  Step(50);
  EXPECT_EQ(confirmed_.size(), 1);
}

TEST_F(EventIdTest, AHitThatIsTakenBackReturnsWithItsIdEvenAfterALoad) {
  Push(5);
  EXPECT_THAT(report_.events, testing::IsEmpty());
  sim_ = Must(save::Load(Must(save::Save(sim_, true))));
  Push(0.1);
  ASSERT_EQ(report_.events.size(), 1);
  EXPECT_EQ(report_.events[0].event_id, events_[0].event_id);
}

TEST_F(EventIdTest, AHitThatComesMuchLaterIsAnother) {
  Push(5);
  Step(100);
  ASSERT_EQ(events_.size(), 2);
  EXPECT_NE(events_[1].event_id, events_[0].event_id);
  EXPECT_THAT(confirmed_, testing::ElementsAre(events_[1]));
}

TEST_F(EventIdTest, EditsThatShareATickRaiseDifferentIdsAndEndingTheHistoryConfirmsAll) {
  for (int i = 0; i < 2; ++i) {
    sim_.Apply(
        BatchOf({"create_constraint { id: 7 body_b: 2 weld {} }", "delete_constraint { id: 7 }"}));
    sim_.Flush(report_);
    ASSERT_EQ(report_.events.size(), 1);
    events_.push_back(report_.events[0]);
  }
  EXPECT_NE(events_[1].event_id, events_[2].event_id);
  Must(sim_.SetHistory(0));
  sim_.Apply(BatchOf({"delete_constraint { id: 1 }"}));
  Step(1);
  EXPECT_EQ(events_.size(), 4);
  EXPECT_EQ(confirmed_, events_);
}

}  // namespace
}  // namespace taut::test

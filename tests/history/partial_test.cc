// Corrections that run only what late input reaches, against those that run the whole world.
#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/simulation/changes/encode_changes.h"
#include "server/simulation/reads/queries.h"
#include "server/simulation/save/save_file.h"
#include "server/simulation/state_machine/simulation.h"
#include "taut/embed/record.h"
#include "tests/history/playground.h"
#include "tests/history/same_saves.h"
#include "tests/solver/support/seeds.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

using simulation::Report;
using simulation::Resimulation;
using simulation::Simulation;

constexpr uint32_t kHistoryTicks = 30;

Simulation NewWorld(Resimulation resimulation) {
  Simulation sim = Must(Simulation::Create(Playground::Scene(), 0, {}, {}, kHistoryTicks));
  sim.timeline().SetResimulation(resimulation);
  return sim;
}

// The events of two edits in one tick may be retracted and confirmed in either order.
v1::Changes Normalized(Report report) {
  const auto by_id = [](const Event& event) { return std::tie(event.tick, event.event_id); };
  if (report.correction) std::ranges::sort(report.correction->retracted_events, {}, by_id);
  std::ranges::sort(report.confirmed_events, {}, by_id);
  v1::Changes changes = simulation::Encode(simulation::ListsOf(report));
  simulation::AddConfirmedEvents(report, changes);
  return changes;
}

std::string PosesAt(const Simulation& sim, double tick) {
  simulation::Queries queries;
  *queries.Add() = Parse<v1::Query>(
      "closest { point { y: 9 } max_distance: 1000 } filter { sensors: true } max_hits: 4096");
  queries[0].set_at_tick(tick);
  return simulation::Answer(sim, queries)[0].SerializeAsString();
}

class PartialTest : public testing::TestWithParam<int> {
 protected:
  uint64_t now() const { return whole_.version().tick(); }
  uint64_t RecentTick() {
    const uint64_t window = now() - whole_.oldest_tick();
    return now() - std::min<uint64_t>(window, random_.Below(random_.Below(8) == 0 ? 30 : 10));
  }

  v1::Batch NextBatch(bool for_stamp) {
    return random_.Below(8) == 0 ? random_.Fracture(for_stamp) : random_.Next(for_stamp);
  }

  void Send(const v1::Batch& batch) {
    ASSERT_EQ(part_.Apply(batch).DebugString(), whole_.Apply(batch).DebugString());
  }

  void SendStamped(v1::Batch batch, uint64_t tick) {
    batch.set_tick(tick);
    batch.set_source(random_.Below(2) == 0 ? "a" : "b");
    batch.set_sequence(random_.Below(2));
    Send(batch);
  }

  void Compare(void (Simulation::*call)(Report&)) {
    Report of_part, of_whole;
    (part_.*call)(of_part);
    (whole_.*call)(of_whole);
    if (part_.version().hash() != whole_.version().hash()) {
      CompareCaches(part_.world(), whole_.world(), [](auto object, auto field, auto a, auto b) {
        FAIL() << object << " " << field << ": " << a << " against " << b;
      });
    }
    ASSERT_EQ(part_.version().hash(), whole_.version().hash());
    const v1::Changes a = Normalized(of_part), b = Normalized(of_whole);
    ASSERT_TRUE(a.SerializeAsString() == b.SerializeAsString() || Equals(a, b.DebugString()))
        << Equals(a, b.DebugString()).message();
  }

  void CompareDeeply() {
    Compare(&Simulation::Flush);
    ASSERT_TRUE(AreSameSaves(Must(save::Save(part_, true)), Must(save::Save(whole_, true))));
    ASSERT_EQ(part_.timeline().history()->bytes(), whole_.timeline().history()->bytes());
    const double tick =
        std::max<double>(RecentTick() - 0.5 * random_.Below(2), whole_.oldest_tick());
    ASSERT_TRUE(PosesAt(part_, tick) == PosesAt(whole_, tick)) << "at tick " << tick;
  }

  void Act() {
    const uint32_t choice = random_.Below(100);
    if (choice < 15) return Send(NextBatch(/*for_stamp=*/false));
    if (choice < 30) return SendStamped(NextBatch(/*for_stamp=*/true), now() + random_.Below(3));
    if (choice < 50) return SendStamped(NextBatch(/*for_stamp=*/true), RecentTick());
    if (choice < 55) return SendStamped({}, RecentTick());
    if (choice < 60) return Compare(&Simulation::Flush);
    if (choice < 63) return CompareDeeply();
    if (choice > 63) return Compare(&Simulation::Step);
    v1::Rewind rewind;
    rewind.set_tick(RecentTick());
    rewind.set_keep_stamped(true);
    Must(part_.Rewind(rewind));
    Must(whole_.Rewind(rewind));
  }

  Playground random_{static_cast<uint32_t>(GetParam())};
  Simulation part_ =
      NewWorld(GetParam() % 4 == 3 ? Resimulation::kCheapest : Resimulation::kPartialIfPossible);
  Simulation whole_ = NewWorld(Resimulation::kWhole);
};

TEST_P(PartialTest, MatchesTheWholeWorld) {
  for (int action = 0; action < 500 && !HasFailure(); ++action) {
    SCOPED_TRACE(absl::StrCat("action ", action, ", from tick ", now()));
    Act();
  }
  CompareDeeply();
  EXPECT_EQ(whole_.timeline().corrections().partial, 0);
  EXPECT_GT(part_.timeline().corrections().partial, 10);
}

INSTANTIATE_TEST_SUITE_P(Seed, PartialTest, testing::Range(0, SeedCount()));

class ReachTest : public testing::Test {
 protected:
  void SetUp() override {
    Apply({"update_settings { settings { allow_sleep: false } }"});
    Step(20);
  }

  void Apply(const v1::Batch& batch) {
    for (Simulation* sim : {&whole_, &sim_}) EXPECT_EQ(sim->Apply(batch).error().message(), "");
  }
  void Apply(std::initializer_list<std::string> commands) { Apply(BatchOf(commands)); }

  void Step(int ticks) {
    for (int i = 0; i < ticks; ++i) {
      for (Simulation* sim : {&whole_, &sim_}) sim->Step(report_);
    }
  }

  void Flush() {
    Report of_whole;
    whole_.Flush(of_whole);
    sim_.Flush(report_);
    EXPECT_EQ(sim_.version().hash(), whole_.version().hash());
    EXPECT_TRUE(Equals(Normalized(report_), Normalized(of_whole).DebugString()));
  }

  // What the correction reached; empty if it ran the whole world.
  std::optional<uint64_t> Correct(const std::string& command, const std::string& request_id = "") {
    const simulation::CorrectionCounts before = sim_.timeline().corrections();
    v1::Batch batch = BatchOf({command});
    batch.set_tick(sim_.version().tick() - 8);
    batch.set_source("player");
    batch.set_request_id(request_id);
    Apply(batch);
    Flush();
    const simulation::CorrectionCounts after = sim_.timeline().corrections();
    if (after.whole > before.whole) return std::nullopt;
    return after.partial_bodies - before.partial_bodies;
  }

  Simulation sim_ = NewWorld(Resimulation::kCheapest);
  Simulation whole_ = NewWorld(Resimulation::kWhole);  // is sent the same
  Report report_;
};

TEST_F(ReachTest, APlayerInTheOpenRunsAlone) {
  EXPECT_EQ(Correct("set_character_input { id: 100 velocity { x: -3 } }"), 1);
  EXPECT_THAT(report_.correction->bodies, testing::ElementsAre(100));
}

TEST_F(ReachTest, WhatANewPathMeetsIsTakenIn) {
  EXPECT_EQ(Correct("apply_impulse { id: 100 impulse { x: 700 } }"), 3);
  EXPECT_THAT(report_.correction->bodies, testing::ElementsAre(100, 101, 102));
}

// Its bounds end 0.55 m from its centre, and its rays 0.3 m farther.
TEST_F(ReachTest, ACharactersRaysLinkItOnlyToFixedBodies) {
  Apply({"create_body { id: 900 shape: 4 position { x: 50 y: 0.8 } character {} }",
         "create_body { id: 901 shape: 2 position { x: 50.95 y: 0.4 } }",
         "create_body { id: 902 shape: 2 position { x: 49.05 y: 0.4 } motion: MOTION_STATIC }"});
  Step(20);
  EXPECT_EQ(Correct("wake_body { id: 901 }"), 1);
  Step(1);
  EXPECT_EQ(Correct("update_body { body { id: 902 friction: 0.1 } }"), 2);
}

TEST_F(ReachTest, SheddingRunsTheBodyAndItsPieces) {
  Apply(
      {"create_body { id: 900 shape: 8 position { x: 50 y: 0.3 } motion: MOTION_STATIC"
       " fracture { first_piece_id: 910 } }"});
  Step(20);
  EXPECT_EQ(Correct("shed_children { id: 900 children: 2 }"), 2);
  EXPECT_THAT(report_.correction->bodies, testing::ElementsAre(900, 912));
  EXPECT_EQ(Correct("wake_body { id: 77 }"), 3);  // which takes the shedding back
  EXPECT_THAT(report_.removed_bodies, testing::ElementsAre(912));
}

TEST_F(ReachTest, ANewFractureRunsWithItsPieces) {
  EXPECT_EQ(Correct("create_body { id: 900 shape: 8 position { x: 50 y: 0.5 } mass: 3"
                    " linear_velocity { y: -9 } fracture { first_piece_id: 910 impulse: 1 } }"),
            4);
  EXPECT_GT(std::ranges::count(report_.events, EventKind::kChildShed, &Event::kind), 0);
}

TEST_F(ReachTest, FreeingThePiecesIdLetsADistantHitShedIt) {
  Apply({"create_body { id: 910 shape: 2 position { x: -50 y: 0.4 } }",
         "create_body { id: 900 shape: 8 position { x: 50 y: 0.3 } motion: MOTION_STATIC"
         " fracture { first_piece_id: 910 impulse: 1 } }"});
  Step(20);
  Apply(
      {"create_body { id: 901 shape: 3 mass: 5 position { x: 50 y: 0.3 z: 0.6 }"
       " linear_velocity { z: -9 } }"});
  Step(6);
  EXPECT_NE(Correct("delete_body { id: 910 }"), std::nullopt);
  EXPECT_GT(Must(sim_.world().GetBody(910)).state.position.x, 40);
}

TEST_F(ReachTest, APatchRunsWhatIsOnItsHeightField) {
  Apply({"create_body { id: 900 shape: 9 position { x: 50 y: 1 } motion: MOTION_STATIC }",
         "create_body { id: 901 shape: 2 position { x: 51.2 y: 1.5 z: 1.2 } }"});
  Step(20);
  EXPECT_EQ(Correct("patch_heights { id: 900 patch { column: 1 row: 1 columns: 1 heights: 0.2 } }"),
            2);
  EXPECT_THAT(report_.correction->bodies, testing::ElementsAre(900, 901));
}

TEST_F(ReachTest, WholeCorrectionsInARowGoBackLessFar) {
  for (int tick = 0; tick < 20; ++tick) {
    EXPECT_EQ(Correct("update_settings { settings { substeps: 5 } }"), std::nullopt);
    Step(1);
  }
  EXPECT_EQ(whole_.timeline().corrections().whole_ticks, 20 * 9.5);
  EXPECT_LT(sim_.timeline().corrections().whole_ticks, 20 * 8.75);
  EXPECT_TRUE(AreSameSaves(Must(save::Save(sim_, true)), Must(save::Save(whole_, true))));
}

TEST_F(ReachTest, AChangeToTheFloorOrTheSettingsRunsEverything) {
  EXPECT_EQ(Correct("update_body { body { id: 1 friction: 0.1 } }"), std::nullopt);
  EXPECT_EQ(Correct("update_settings { settings { substeps: 5 } }"), std::nullopt);
}

TEST_F(ReachTest, TheWholeWorldGoesBackOnlyAsFarAsTheInputThatReachesIt) {
  ASSERT_EQ(sim_.version().tick(), 20);
  for (const auto& [tick, command] : {std::pair(9, "apply_impulse { id: 100 impulse { x: 700 } }"),
                                      {17, "update_settings { settings { substeps: 5 } }"}}) {
    v1::Batch batch = BatchOf({command});
    batch.set_tick(tick);
    batch.set_source("player");
    Apply(batch);
  }
  Flush();
  EXPECT_EQ(sim_.timeline().corrections().whole_ticks, 4);
  EXPECT_EQ(whole_.timeline().corrections().whole_ticks, 12);
}

TEST_F(ReachTest, InputThatEqualsItsGuessRunsNothing) {
  const std::string walk = "set_character_input { id: 100 velocity { x: -3 } }";
  Correct(walk, "guess");
  const v1::Version before = sim_.version();
  EXPECT_EQ(Correct(walk, "real"), 0);
  EXPECT_FALSE(report_.correction.has_value());
  EXPECT_EQ(sim_.version().revision(), before.revision() + 1);
  EXPECT_EQ(Must(save::Load(Must(save::Save(sim_, true)))).version().hash(), before.hash());
}

TEST_F(ReachTest, AGuessThatWasDroppedIsDroppedAgainUnderTheRealRequestId) {
  Correct("wake_body { id: 77 }", "guess");
  Correct("wake_body { id: 77 }", "real");
  ASSERT_EQ(report_.dropped_batches.size(), 1);
  EXPECT_EQ(report_.dropped_batches[0].request_id, "real");
  EXPECT_EQ(report_.correction->retracted_drops.size(), 1);
}

}  // namespace
}  // namespace taut::test

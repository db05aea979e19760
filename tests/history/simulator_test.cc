// Random commands, rewinds, late input, forks and reloads, each checked against a run that had
// every batch on time and never went back. A test's name holds its seed, and TAUT_SEEDS sets how
// many there are.
#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/simulation/reads/queries.h"
#include "server/simulation/save/save_file.h"
#include "server/simulation/state_machine/simulation.h"
#include "tests/history/random_commands.h"
#include "tests/history/same_saves.h"
#include "tests/solver/support/seeds.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

using simulation::Report;
using simulation::Simulation;
using Drop = std::tuple<uint64_t, std::string, uint64_t>;  // tick, source and sequence

constexpr uint32_t kHistoryTicks = 40;

// What a client that reads every report believes.
struct Reader {
  void Read(const Report& report) {
    if (report.correction) {
      for (const Event& event : report.correction->retracted_events) {
        const auto found = std::ranges::find(events, event);
        ASSERT_NE(found, events.end()) << "a retracted event was never reported";
        EXPECT_FALSE(confirmed.contains(event.event_id));
        events.erase(found);
      }
      for (const auto& drop : report.correction->retracted_drops) {
        EXPECT_EQ(drops.erase({drop.tick, drop.source, drop.sequence}), 1);
      }
    }
    for (const Event& event : report.events) {
      EXPECT_EQ(std::ranges::count(events, event.event_id, &Event::event_id), 0);
      events.push_back(event);
    }
    for (const Event& event : report.confirmed_events) {
      EXPECT_EQ(std::ranges::count(events, event), 1) << "a confirmed event does not stand";
      EXPECT_TRUE(confirmed.insert(event.event_id).second);
    }
    for (const auto& drop : report.dropped_batches) {
      EXPECT_TRUE(drops.emplace(drop.tick, drop.source, drop.sequence).second);
    }
    for (const BodyId id : report.removed_bodies) bodies.erase(id);
    for (const BodyId id : report.removed_bodies) characters.erase(id);
    for (const ConstraintId id : report.removed_constraints) constraints.erase(id);
    for (const GroupId id : report.removed_groups) groups.erase(id);
    for (const BodyState& body : report.bodies) bodies[body.id] = body;
    for (const BodyState& body : report.bodies) characters.erase(body.id);
    for (const CharacterState& state : report.characters) characters[state.id] = state;
    for (const ConstraintState& state : report.constraints) constraints.insert(state.id);
    for (const GroupState& state : report.groups) groups.insert(state.id);
  }

  std::vector<Event> events;
  std::set<uint64_t> confirmed;
  std::set<Drop> drops;
  std::map<BodyId, BodyState> bodies;
  std::map<BodyId, CharacterState> characters;
  std::set<uint32_t> constraints, groups;
};

std::string AskDownwards(const Simulation& sim, std::optional<uint64_t> at_tick) {
  simulation::Queries queries;
  *queries.Add() = Parse<v1::Query>(
      "cast { inline_shape { sphere { radius: 2 } } position { y: 9 } direction { y: -1 }"
      " max_distance: 20 } filter { sensors: true } max_hits: 32");
  if (at_tick) queries[0].set_at_tick(*at_tick);
  return simulation::Answer(sim, queries)[0].DebugString();
}

// The batches that stand, and what comes of them when they are on time.
struct Script {
  struct Result {
    uint64_t hash = 0;
    Reader reader;
    std::string answer;  // just after the tick that was asked for
  };

  // A batch that a correction drops keeps the ids that it was assigned.
  static void UseUpIds(const v1::Batch& dropped, Simulation& sim) {
    const auto use = [&](const std::string& kind, const std::string& fields) {
      const auto made = sim.Apply(BatchOf({absl::StrCat("create_", kind, " { ", fields, " }")}));
      sim.Apply(BatchOf({absl::StrCat("delete_", kind, " { id: ", made.created_ids(0), " }")}));
    };
    sim.Apply(BatchOf({"create_shape { id: 99 sphere { radius: 1 } }",
                       "create_body { id: 99 shape: 99 position { x: 500 } }"}));
    for (const v1::Command& command : dropped.commands()) {
      if (command.has_create_prefab() ||
          (command.has_create_shape() && command.create_shape().id() == 0)) {
        use("shape", "sphere { radius: 1 }");
      } else if (command.has_create_body() && command.create_body().id() == 0) {
        use("body", "shape: 99 position { x: 600 }");
      } else if (command.has_create_group() && command.create_group().id() == 0) {
        use("group", "");
      } else if (command.has_create_constraint() && command.create_constraint().id() == 0) {
        use("constraint", "body_b: 99 tag: 99 ball_socket {}");
      }
    }
    sim.Apply(BatchOf({"delete_body { id: 99 }", "delete_shape { id: 99 }"}));
  }

  Result Run(uint64_t now, uint64_t ask_at) const {
    Simulation sim = Must(Simulation::Create({}));
    Result result;
    Report report;
    auto next_unstamped = unstamped.begin();
    auto next_stamped = stamped.begin();
    for (uint64_t tick = 0;; ++tick) {
      const auto applies = [&](v1::Batch batch) {
        batch.clear_tick();
        batch.clear_request_id();
        if (!sim.Apply(batch).has_error()) return true;
        result.reader.drops.emplace(tick, batch.source(), batch.sequence());
        return false;
      };
      if (tick == ask_at) result.answer = AskDownwards(sim, std::nullopt);
      for (; next_unstamped != unstamped.end() && next_unstamped->first == tick; ++next_unstamped) {
        if (!applies(next_unstamped->second)) UseUpIds(next_unstamped->second, sim);
      }
      if (tick == now) break;
      for (; next_stamped != stamped.end() && next_stamped->second.tick() == tick; ++next_stamped) {
        applies(next_stamped->second);
      }
      sim.Step(report);
      result.reader.Read(report);
    }
    sim.Flush(report);
    result.reader.Read(report);
    std::erase_if(result.reader.events, [](const Event& event) { return event.tag == 99; });
    result.hash = sim.version().hash();
    return result;
  }

  std::vector<std::pair<uint64_t, v1::Batch>> unstamped;
  std::map<Drop, v1::Batch> stamped;
};

class SimulatorTest : public testing::TestWithParam<int> {
 protected:
  uint64_t now() const { return sim_.version().tick(); }
  uint64_t AnyPastTick() { return now() - random_.Below(now() - sim_.oldest_tick() + 1); }

  void Send(v1::Batch batch) {
    batch.set_sequence(++sequence_);
    if (random_.Below(2) == 0) batch.set_request_id(absl::StrCat("r", sequence_));
    if (!sim_.Apply(batch).has_error()) script_.unstamped.emplace_back(now(), batch);
  }

  void SendStamped(uint64_t tick) {
    v1::Batch batch = random_.Below(10) == 0 ? v1::Batch() : random_.Next(/*for_stamp=*/true);
    batch.set_tick(tick);
    batch.set_source(random_.Below(2) == 0 ? "a" : "b");
    batch.set_sequence(random_.Below(2));
    ASSERT_FALSE(sim_.Apply(batch).has_error());
    script_.stamped[{tick, batch.source(), batch.sequence()}] = batch;
  }

  void Step() {
    sim_.Step(report_);
    reader_.Read(report_);
  }

  void Flush() {
    sim_.Flush(report_);
    reader_.Read(report_);
    for (const simulation::JournalEntry& entry : sim_.TakeJournal()) {
      ASSERT_EQ(entry.entry.revision(), follower_.version().revision() + 1);
      ASSERT_EQ(follower_.Replay(entry, report_), absl::OkStatus());
    }
  }

  void Rewind() {
    v1::Rewind rewind;
    rewind.set_tick(std::max(AnyPastTick(), AnyPastTick()));
    rewind.set_keep_stamped(random_.Below(2) == 0);
    Must(sim_.Rewind(rewind));
    auto& batches = script_.unstamped;
    while (batches.size() > settled_ && batches.back().first >= rewind.tick()) batches.pop_back();
    if (rewind.keep_stamped()) return;
    script_.stamped.erase(script_.stamped.lower_bound({rewind.tick(), "", 0}),
                          script_.stamped.end());
  }

  // Goes on in a copy. The follower, which has the same past by another road, saves the same bytes.
  void Move(bool through_bytes, bool with_history) {
    Flush();
    const std::string saved = Must(save::Save(sim_, with_history));
    ASSERT_TRUE(AreSameSaves(saved, Must(save::Save(follower_, with_history))));
    sim_ = Must(through_bytes ? save::Load(saved) : Simulation::Open(sim_.Capture(with_history)()));
    sim_.KeepJournal(true);
    sim_.timeline().SetResimulation(simulation::Resimulation::kPartialIfPossible);
    if (with_history) return;
    follower_ = Must(save::Load(saved));
    settled_ = script_.unstamped.size();
    settled_tick_ = now();
  }

  void Act() {
    const uint32_t choice = random_.Below(100);
    if (choice < 30) return Send(random_.Next(/*for_stamp=*/false));
    if (choice < 42) return SendStamped(now() + random_.Below(4));
    if (choice < 57) return SendStamped(AnyPastTick());
    if (choice < 60) return Rewind();
    if (choice < 63) return Move(random_.Below(3) != 0, random_.Below(5) != 0);
    if (choice < 64) return Must(sim_.SetHistory(8 + random_.Below(kHistoryTicks)));
    for (uint32_t ticks = random_.Below(3); ticks > 0; --ticks) Step();
  }

  void Check() {
    Flush();
    const uint64_t past = AnyPastTick();
    const Script::Result straight = script_.Run(now(), past);
    ASSERT_EQ(sim_.version().hash(), straight.hash);
    ASSERT_EQ(follower_.version().hash(), straight.hash);
    const auto without_id = [](Event event) {
      event.event_id = 0;
      return event;
    };
    ASSERT_TRUE(std::ranges::is_permutation(reader_.events, straight.reader.events, {}, without_id,
                                            without_id));
    for (const Event& event : reader_.events) {
      // A world that is loaded without its history does not know what was left to confirm.
      if (event.tick <= settled_tick_ || event.tick >= sim_.oldest_tick()) continue;
      ASSERT_TRUE(reader_.confirmed.contains(event.event_id)) << "of tick " << event.tick;
    }
    ASSERT_EQ(reader_.drops, straight.reader.drops);
    ASSERT_TRUE(reader_.bodies == straight.reader.bodies);
    ASSERT_TRUE(reader_.characters == straight.reader.characters);
    const World& world = sim_.world();
    for (const auto& state : world.ReportedConstraintStates()) {
      ASSERT_TRUE(reader_.constraints.contains(state.id));
    }
    for (const auto& state : world.ReportedGroupStates()) {
      ASSERT_TRUE(reader_.groups.contains(state.id));
    }
    ASSERT_TRUE(std::ranges::includes(world.ConstraintIds(), reader_.constraints));
    ASSERT_TRUE(std::ranges::includes(world.GroupIds(), reader_.groups));
    if (past != settled_tick_) {
      ASSERT_EQ(AskDownwards(sim_, past), straight.answer) << "at tick " << past;
    }
  }

  RandomCommands random_{static_cast<uint32_t>(GetParam())};
  Simulation sim_ = Must(Simulation::Create({}));
  Simulation follower_ = Must(Simulation::Create({}));  // gets only the journal
  Script script_;
  Reader reader_;
  Report report_;
  uint64_t sequence_ = 0;
  // The history began at this tick, after this many unstamped batches.
  uint64_t settled_tick_ = 0;
  size_t settled_ = 1;
};

TEST_P(SimulatorTest, MatchesAStraightRun) {
  sim_.KeepJournal(true);
  sim_.timeline().SetResimulation(simulation::Resimulation::kPartialIfPossible);
  Send(RandomCommands::NewLevel());
  Must(sim_.SetHistory(kHistoryTicks));
  for (int action = 0; action < 600 && !HasFailure(); ++action) {
    SCOPED_TRACE(absl::StrCat("action ", action, ", from tick ", now()));
    Act();
    if (random_.Below(5) == 0) Check();
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, SimulatorTest, testing::Range(0, SeedCount()));

TEST(RandomCommandsTest, EveryKindOfCommandSucceedsSometimes) {
  RandomCommands random(1);
  Simulation sim = Must(Simulation::Create({}));
  sim.Apply(RandomCommands::NewLevel());
  std::set<int> kinds;
  for (int i = 0; i < 9000; ++i) {
    const v1::Batch batch = random.Next(/*for_stamp=*/false);
    if (sim.Apply(batch).has_error()) continue;
    for (const v1::Command& command : batch.commands()) kinds.insert(command.kind_case());
  }
  EXPECT_EQ(kinds.size(), v1::Command::descriptor()->field_count());
}

}  // namespace
}  // namespace taut::test

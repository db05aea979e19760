// Readers that stall, leave, resume and change their minds, in a world of random commands, rewinds
// and late input. Every snapshot is checked. TAUT_SEEDS sets how many seeds there are.
#include <algorithm>
#include <iterator>
#include <map>
#include <string>

#include "server/simulation/changes/encode_changes.h"
#include "tests/solver/support/seeds.h"
#include "tests/streams/feed_harness.h"
#include "tests/streams/oracle.h"

namespace taut::test {
namespace {

using testing::ElementsAreArray;

// How often each event was told, less how often it was retracted.
using Ledger = std::map<std::string, int>;

void Enter(const v1::Changes& changes, Ledger& ledger) {
  for (const auto& event : changes.events()) ++ledger[event.SerializeAsString()];
  for (const auto& event : changes.correction().retracted_events()) {
    --ledger[event.SerializeAsString()];
  }
}

bool IsOfAny(const v1::Event& event, const Ids& bodies) {
  switch (event.kind()) {
    case v1::EVENT_KIND_CONSTRAINT_REMOVED:
    case v1::EVENT_KIND_GROUP_FELL_BACK:
      return true;
    case v1::EVENT_KIND_CONSTRAINT_BROKEN:
      return false;
    default:
      return bodies.contains(event.id()) || bodies.contains(event.other_id());
  }
}

Ids Minus(const Ids& a, const Ids& b) {
  Ids rest;
  std::ranges::set_difference(a, b, std::inserter(rest, rest.end()));
  return rest;
}

struct Player {
  v1::WatchWorldRequest wanted;
  std::shared_ptr<Inbox> inbox;  // null while it is away
  client::WorldCopy copy;
  bool filtered = false;  // its latest snapshot
  bool deaf = false;      // its connection is dead, and the server does not know yet
  bool may_be_forgotten = false;
  Ledger owed;
};

class StreamPropertyTest : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    ASSERT_FALSE(harness_.sim.Apply(RandomCommands::NewLevel()).has_error());
    harness_.Flush();
    harness_.Serve();
    for (Player& player : players_) Connect(player);
    Serve();
  }

  void Owe(const simulation::Report& report) {
    const v1::Changes changes = simulation::Encode(simulation::ListsOf(report));
    for (Player& player : players_) Enter(changes, player.owed);
  }

  void Connect(Player& player) {
    v1::WatchWorldRequest request = player.wanted;
    if (player.copy.version()) *request.mutable_resume() = player.copy.ToResume(player.filtered);
    player.inbox = harness_.Open(request);
    player.deaf = false;
  }

  void Serve() {
    harness_.Serve();
    EXPECT_GT(harness_.feed.schedule().unsent.value_or(Time::max()), harness_.now);
    for (Player& player : players_) {
      if (player.inbox == nullptr) continue;
      for (const auto& encoded : std::exchange(player.inbox->snapshots, {})) {
        EXPECT_TRUE(player.inbox->has_room);
        if (!player.deaf) Receive(player, Join(*encoded));
      }
    }
  }

  void Receive(Player& player, const v1::WatchWorldResponse& snapshot) {
    SCOPED_TRACE(player.wanted.ShortDebugString());
    const bool is_first = !player.copy.version();
    EXPECT_EQ(snapshot.changes().full(), is_first || snapshot.history_gone());
    EXPECT_TRUE(player.may_be_forgotten || !snapshot.history_gone());
    const Ids before = snapshot.changes().full() ? Ids() : BodiesOf(player.copy);
    Must(player.copy.Apply(snapshot));
    ASSERT_TRUE(Matches(player.copy, harness_.sim, player.wanted, &before));

    const bool filtered = player.filtered || player.wanted.has_interest();
    if (!snapshot.changes().full()) {
      CheckNotices(snapshot, before, BodiesOf(player.copy), filtered);
      CheckEvents(player, snapshot.changes(), before, filtered);
    }
    player.owed.clear();
    player.filtered = player.wanted.has_interest();
    player.may_be_forgotten = false;
  }

  void CheckNotices(const v1::WatchWorldResponse& snapshot, const Ids& before, const Ids& after,
                    bool filtered) {
    EXPECT_THAT(snapshot.entered_bodies(),
                ElementsAreArray(filtered ? Minus(after, before) : Ids()));
    Ids left = Minus(before, after);
    std::erase_if(left, [&](BodyId id) { return !harness_.sim.world().GetBody(id).ok(); });
    EXPECT_THAT(snapshot.left_bodies(), ElementsAreArray(left));
  }

  static void CheckEvents(Player& player, const v1::Changes& changes, Ids held, bool filtered) {
    held.merge(BodiesOf(player.copy));
    Ledger told;
    Enter(changes, told);
    for (const auto& [bytes, count] : told) player.owed[bytes] -= count;
    for (const auto& [bytes, count] : player.owed) {
      v1::Event event;
      ASSERT_TRUE(event.ParseFromString(bytes));
      EXPECT_GE(count, 0) << "it never happened: " << event.ShortDebugString();
      if (!filtered || IsOfAny(event, held)) {
        EXPECT_EQ(count, 0) << event.ShortDebugString();
      }
    }
    EXPECT_EQ(changes.lost_events(), 0);
  }

  void ChangeWorld() {
    simulation::Simulation& sim = harness_.sim;
    const uint64_t now = sim.version().tick();
    const uint64_t past = now - random_.Below(now - sim.oldest_tick() + 1);
    const uint32_t choice = random_.Below(100);
    if (choice < 50) {
      sim.Apply(random_.Next(/*for_stamp=*/false));
    } else if (choice < 56) {
      v1::Batch batch = random_.Next(/*for_stamp=*/true);
      batch.set_tick(past);
      batch.set_source("late");
      sim.Apply(batch);
    } else if (choice < 60) {
      v1::Rewind rewind;
      rewind.set_tick(past);
      Must(sim.Rewind(rewind, sim.version().epoch() + 1));
    }
    Owe(random_.Below(4) == 0 ? harness_.Flush() : harness_.Tick());
  }

  void ChangePlayer(Player& player) {
    const uint32_t choice = random_.Below(10);
    if (choice < 4) {
      // Often another's wanted, so that they come to share snapshots.
      player.wanted = choice == 0 ? players_[0].wanted : RandomRequest(random_);
      if (player.inbox != nullptr) harness_.Ask(player.inbox, player.wanted);
    } else if (player.inbox == nullptr || choice == 4) {
      Connect(player);
    } else if (player.deaf || choice == 5) {
      player.inbox = nullptr;
    } else if (choice == 6) {
      player.deaf = true;
    } else {
      player.inbox->has_room = !player.inbox->has_room;
    }
  }

  void Pause(std::chrono::seconds time) {
    harness_.now += time;
    for (Player& player : players_) player.may_be_forgotten = true;
  }

  RandomCommands random_{static_cast<uint32_t>(GetParam())};
  FeedHarness harness_{{}, /*history_ticks=*/20};
  std::array<Player, 6> players_;
};

TEST_P(StreamPropertyTest, EveryCopyIsThePartOfTheWorldThatItAskedFor) {
  for (int round = 0; round < 400 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    do {
      ChangeWorld();
    } while (random_.Below(4) == 0);
    Serve();
    if (random_.Below(100) == 0) Pause(watch::kResumeWindow + std::chrono::seconds(1));
    if (random_.Below(2) == 0) continue;
    ChangePlayer(players_[random_.Below(players_.size())]);
    Serve();
  }
  for (Player& player : players_) {
    if (player.inbox == nullptr || player.deaf) Connect(player);
    player.inbox->has_room = true;
  }
  Pause(std::chrono::seconds(1));
  Serve();
  for (const Player& player : players_) {
    EXPECT_TRUE(Matches(player.copy, harness_.sim, player.wanted, nullptr));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, StreamPropertyTest, testing::Range(0, SeedCount()));

}  // namespace
}  // namespace taut::test

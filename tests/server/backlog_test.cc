// What a reader that has fallen behind gets.
#include "server/host/backlog.h"

#include <atomic>
#include <map>
#include <memory>
#include <numeric>
#include <random>

#include "server/host/limits.h"
#include "server/host/subscription.h"
#include "taut/v1/watch.pb.h"
#include "tests/support/messages.h"
#include "tests/support/waiting.h"

namespace taut::test {
namespace {

using host::Backlog;
using host::FramePtr;
using host::Snapshot;
using host::Subscription;
using Places = std::map<BodyId, double>;

FramePtr FrameAt(uint64_t tick, Changes changes, bool full = false) {
  Snapshot snapshot{.changes = {std::move(changes)}, .full = full};
  simulation::ListRemovedConstraints(snapshot.changes);
  snapshot.version.set_tick(tick);
  return std::make_shared<host::Frame>(std::move(snapshot));
}

// Moves, creates and removes some of twenty bodies.
Changes Stir(Places& places, std::mt19937& random) {
  Changes changes;
  for (BodyId id = 1; id <= 20; ++id) {
    const unsigned choice = random() % 8;
    if (choice == 0 && places.erase(id) > 0) changes.removed_bodies.push_back(id);
    if (choice == 1) changes.bodies.push_back({.id = id, .position = {places[id] = random()}});
  }
  return changes;
}

TEST(BacklogTest, AReaderOfAnySpeedEndsWithTheWorldsStateAndEveryEvent) {
  std::mt19937 random(1);
  for (const unsigned slowness : {1, 3, 10, 100}) {
    Backlog backlog;
    Places world;
    Places mirror;
    uint64_t events_seen = 0;
    const auto read = [&](const FramePtr& frame) {
      const Changes& changes = frame->snapshot().changes;
      for (const BodyState& body : changes.bodies) mirror[body.id] = body.position.x;
      for (const BodyId id : changes.removed_bodies) mirror.erase(id);
      for (const Event& event : changes.events) EXPECT_EQ(event.tick, ++events_seen);
      EXPECT_EQ(frame->snapshot().version.tick(), events_seen);
    };
    for (uint64_t tick = 1; tick <= 1000; ++tick) {
      Changes changes = Stir(world, random);
      changes.events.push_back({.tick = tick});
      backlog.Push(FrameAt(tick, std::move(changes)));
      ASSERT_LE(backlog.size(), host::kMaxUnmergedFrames + 1);
      if (tick < 1000 && random() % slowness == 0) read(backlog.PopOldest());
    }
    read(backlog.PopAll());
    EXPECT_EQ(mirror, world);
    EXPECT_EQ(events_seen, 1000);
  }
}

TEST(BacklogTest, AReaderThatLostEventsStillEndsWithTheConstraintsStates) {
  std::mt19937 random(2);
  Backlog inbox;
  Backlog backlog;
  std::map<ConstraintId, float> world;
  for (uint64_t tick = 1; tick <= 200; ++tick) {
    Changes changes;
    changes.events.resize(host::kMaxWaitingEvents / 6, {.kind = EventKind::kBodyCrowded});
    for (ConstraintId id = 1; id <= 40; ++id) {
      // A constraint may go, and another take its id, within one tick.
      if (random() % 6 == 0 && world.erase(id) > 0) changes.events.push_back({.id = id});
      if (random() % 6 == 0) changes.constraints.push_back({.id = id, .angle = world[id] = tick});
    }
    inbox.Push(FrameAt(tick, std::move(changes)));
    if (tick % 20 == 0) backlog.Push(inbox.PopAll());
  }
  std::map<ConstraintId, float> mirror;
  while (const FramePtr frame = backlog.PopOldest()) {
    const Snapshot& snapshot = frame->snapshot();
    EXPECT_GT(snapshot.changes.lost_events, 0);
    for (const ConstraintState& state : snapshot.changes.constraints)
      mirror[state.id] = state.angle;
    for (const ConstraintId id : snapshot.changes.removed_constraints) mirror.erase(id);
  }
  EXPECT_EQ(mirror, world);
}

TEST(BacklogTest, AMergedFrameHasTheLatestStateOfEachOfItsCharacters) {
  std::mt19937 random(4);
  for (int round = 0; round < 50; ++round) {
    Backlog backlog;
    Places places;
    std::map<BodyId, BodyId> grounds;
    for (uint64_t tick = 1; tick <= 20; ++tick) {
      Changes changes = Stir(places, random);
      for (const BodyId id : changes.removed_bodies) grounds.erase(id);
      for (const BodyState& body : changes.bodies) {
        grounds.erase(body.id);
        if (random() % 3 == 0) continue;  // it is not a character now
        changes.characters.push_back({.id = body.id, .ground = grounds[body.id] = tick});
      }
      backlog.Push(FrameAt(tick, std::move(changes)));
    }
    const FramePtr merged = backlog.PopAll();
    v1::WatchWorldResponse message;
    ASSERT_TRUE(message.ParseFromString(merged->messages().at(0)));
    EXPECT_EQ(message.changes().characters_size(), grounds.size());
    for (const CharacterState& state : merged->snapshot().changes.characters) {
      EXPECT_EQ(state.ground, grounds[state.id]);
    }
  }
}

TEST(BacklogTest, TheLargestEventsFitAMessage) {
  const Vec3 v = {0.1F, 0.1F, 0.1F};
  Changes changes;
  changes.events.resize(host::kMaxItemsPerMessage,
                        {.kind = EventKind::kHit,
                         .id = ~0U,
                         .tag = ~0ULL,
                         .tick = ~0ULL,
                         .other_id = ~0U,
                         .other_tag = ~0ULL,
                         .contact = EventContact{{1, 1, 1}, v, 1, 1, ~0U, ~0U, ~0U, ~0U}});
  EXPECT_LT(FrameAt(1, changes)->messages().at(0).size(), 2 << 20);
}

TEST(BacklogTest, ASlowReaderEndsWithTheGroupsStates) {
  std::mt19937 random(3);
  Backlog backlog;
  std::map<GroupId, uint64_t> world;
  std::map<GroupId, uint64_t> mirror;
  for (uint64_t tick = 1; tick <= 300; ++tick) {
    simulation::Report changes;
    for (GroupId id = 1; id <= 20; ++id) {
      const unsigned choice = random() % 8;
      if (choice == 0 && world.erase(id) > 0) changes.removed_groups.push_back(id);
      if (choice == 1) changes.groups.push_back({.id = id, .work = world[id] = tick});
    }
    backlog.Push(std::make_shared<host::Frame>(Snapshot{.changes = changes}));
    if (tick % 30 != 0) continue;
    v1::WatchWorldResponse part;
    ASSERT_TRUE(part.ParseFromString(backlog.PopAll()->messages().at(0)));
    for (const v1::GroupState& state : part.changes().groups()) mirror[state.id()] = state.work();
    for (const GroupId id : part.changes().removed_groups()) mirror.erase(id);
    EXPECT_EQ(mirror, world);
  }
}

TEST(BacklogTest, EventsPastTheBoundAreCountedAsLost) {
  Backlog backlog;
  for (uint64_t tick = 1; tick <= 100; ++tick) {
    backlog.Push(FrameAt(tick, {.events = std::vector<Event>(1000, {.tick = tick})}));
  }
  const FramePtr all = backlog.PopAll();
  EXPECT_EQ(all->snapshot().changes.events.size(), host::kMaxWaitingEvents);
  EXPECT_EQ(all->snapshot().changes.events.back().tick, 66);
  EXPECT_EQ(all->snapshot().changes.lost_events, 100'000 - host::kMaxWaitingEvents);

  v1::WatchWorldResponse last;
  ASSERT_TRUE(last.ParseFromString(all->messages().back()));
  EXPECT_EQ(last.changes().lost_events(), all->snapshot().changes.lost_events);
}

TEST(FrameTest, ALargeStateIsSentInSmallParts) {
  const size_t count = 2 * host::kMaxItemsPerMessage + 1;
  const FramePtr frame = FrameAt(7, {.bodies = std::vector<BodyState>(count, {.id = ~0U})}, true);
  ASSERT_EQ(frame->messages().size(), 3);
  size_t total = 0;
  for (int i = 0; i < 3; ++i) {
    v1::WatchWorldResponse part;
    ASSERT_TRUE(part.ParseFromString(frame->messages()[i]));
    EXPECT_LT(part.ByteSizeLong(), 2 << 20);
    EXPECT_EQ(part.changes().full(), i == 0);
    EXPECT_EQ(part.more(), i < 2);
    EXPECT_EQ(part.version().tick(), 7);
    total += part.changes().bodies().ids_size();
  }
  EXPECT_EQ(total, count);
}

TEST(FrameTest, ConstraintsAndTheLargestEventsShareTheRoomInAPart) {
  const size_t count = host::kMaxItemsPerMessage + 1;
  const Event event = {EventKind::kConstraintBroken, ~0U, ~0ULL, ~0ULL, {1, 2, 3}, {4, 5, 6}};
  const FramePtr frame =
      FrameAt(7, {.bodies = std::vector<BodyState>(count, {.id = ~0U}),
                  .constraints = std::vector<ConstraintState>(count, {.id = ~0U}),
                  .events = std::vector<Event>(count, event)});
  v1::WatchWorldResponse whole;
  for (const std::string& message : frame->messages()) {
    EXPECT_LT(message.size(), 2 << 20);
    ASSERT_TRUE(whole.MergeFromString(message));
  }
  EXPECT_EQ(whole.changes().bodies().ids_size(), count);
  EXPECT_EQ(whole.changes().constraints().torques_size(), 3 * count);
  EXPECT_EQ(whole.changes().events_size(), count);
}

TEST(SubscriptionTest, GivesWhatWaitsBeforeItsEnd) {
  host::TaskThread courier;
  const auto subscription =
      std::make_shared<Subscription>(Subscription::Kind::kWatch, courier, [] {});
  subscription->Push(FrameAt(1, {}));
  subscription->End(absl::UnavailableError("bye"));
  subscription->Push(FrameAt(2, {}));
  EXPECT_EQ(subscription->TakeNext().frame->snapshot().version.tick(), 1);
  const Subscription::Next next = subscription->TakeNext();
  EXPECT_EQ(next.frame, nullptr);
  EXPECT_EQ(next.end, absl::UnavailableError("bye"));
}

TEST(SubscriptionTest, EndsRatherThanKeepRemovalsWithoutBound) {
  std::atomic<bool> told = false;
  host::TaskThread courier;
  const auto subscription = std::make_shared<Subscription>(Subscription::Kind::kStepStream, courier,
                                                           [&] { told = true; });
  for (uint32_t tick = 1; tick <= 20; ++tick) {
    std::vector<BodyId> removed(host::kMaxWaitingRemovals / 8);
    std::iota(removed.begin(), removed.end(), tick * removed.size());
    subscription->Push(FrameAt(tick, {.removed_bodies = std::move(removed)}));
  }
  ASSERT_TRUE(Eventually([&] { return told.load(); }));
  const Subscription::Next next = subscription->TakeNext();
  EXPECT_EQ(next.frame, nullptr);
  EXPECT_EQ(next.end.value_or(absl::OkStatus()).code(), Code::kResourceExhausted);
}

}  // namespace
}  // namespace taut::test

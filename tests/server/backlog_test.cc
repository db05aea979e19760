// What a step stream that has fallen behind gets.
#include "server/watch/backlog.h"

#include <atomic>
#include <map>
#include <memory>
#include <numeric>
#include <random>

#include "server/watch/limits.h"
#include "server/watch/subscription.h"
#include "tests/support/messages.h"
#include "tests/support/waiting.h"

namespace taut::test {
namespace {

using watch::Backlog;
using watch::ReportPtr;
using watch::Subscription;
using Places = std::map<BodyId, double>;

ReportPtr ReportOf(Changes changes) {
  simulation::Report report{std::move(changes)};
  simulation::ListRemovedConstraints(report);
  return std::make_shared<simulation::Report>(std::move(report));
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
    const auto read = [&](const ReportPtr& report) {
      const Changes& changes = *report;
      for (const BodyState& body : changes.bodies) mirror[body.id] = body.position.x;
      for (const BodyId id : changes.removed_bodies) mirror.erase(id);
      for (const Event& event : changes.events) EXPECT_EQ(event.tick, ++events_seen);
    };
    for (uint64_t tick = 1; tick <= 1000; ++tick) {
      Changes changes = Stir(world, random);
      changes.events.push_back({.tick = tick});
      backlog.Push(ReportOf(std::move(changes)));
      ASSERT_LE(backlog.size(), watch::kMaxUnmergedReports + 1);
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
    changes.events.resize(watch::kMaxKeptEvents / 6, {.kind = EventKind::kBodyCrowded});
    for (ConstraintId id = 1; id <= 40; ++id) {
      // A constraint may go, and another take its id, within one tick.
      if (random() % 6 == 0 && world.erase(id) > 0) changes.events.push_back({.id = id});
      if (random() % 6 == 0) changes.constraints.push_back({.id = id, .angle = world[id] = tick});
    }
    inbox.Push(ReportOf(std::move(changes)));
    if (tick % 20 == 0) backlog.Push(inbox.PopAll());
  }
  std::map<ConstraintId, float> mirror;
  while (const ReportPtr report = backlog.PopOldest()) {
    EXPECT_GT(report->lost_events, 0);
    for (const ConstraintState& state : report->constraints) mirror[state.id] = state.angle;
    for (const ConstraintId id : report->removed_constraints) mirror.erase(id);
  }
  EXPECT_EQ(mirror, world);
}

TEST(BacklogTest, AMergedReportHasTheLatestStateOfEachOfItsCharacters) {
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
      backlog.Push(ReportOf(std::move(changes)));
    }
    const ReportPtr merged = backlog.PopAll();
    EXPECT_EQ(merged->characters.size(), grounds.size());
    for (const CharacterState& state : merged->characters) {
      EXPECT_EQ(state.ground, grounds[state.id]);
    }
  }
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
    backlog.Push(std::make_shared<simulation::Report>(changes));
    if (tick % 30 != 0) continue;
    const simulation::Report merged = *backlog.PopAll();
    for (const GroupState& state : merged.groups) mirror[state.id] = state.work;
    for (const GroupId id : merged.removed_groups) mirror.erase(id);
    EXPECT_EQ(mirror, world);
  }
}

TEST(BacklogTest, EventsPastTheBoundAreCountedAsLost) {
  Backlog backlog;
  for (uint64_t tick = 1; tick <= 100; ++tick) {
    backlog.Push(ReportOf({.events = std::vector<Event>(1000, {.tick = tick})}));
  }
  const ReportPtr all = backlog.PopAll();
  EXPECT_EQ(all->events.size(), watch::kMaxKeptEvents);
  EXPECT_EQ(all->events.back().tick, 66);
  EXPECT_EQ(all->lost_events, 100'000 - watch::kMaxKeptEvents);
}

TEST(SubscriptionTest, GivesWhatWaitsBeforeItsEnd) {
  scheduler::MemoryBudget memory(0);
  TaskThread fanout_thread;
  const auto subscription =
      std::make_shared<Subscription>(Subscription::Kind::kStepStream, fanout_thread, memory, [] {});
  const ReportPtr first = ReportOf({});
  subscription->Push(first);
  subscription->End(absl::UnavailableError("bye"));
  subscription->Push(ReportOf({}));
  EXPECT_EQ(subscription->TakeAll().report, first);
  const Subscription::Next next = subscription->TakeAll();
  EXPECT_EQ(next.report, nullptr);
  EXPECT_EQ(next.end, absl::UnavailableError("bye"));
}

TEST(SubscriptionTest, EndsRatherThanKeepRemovalsWithoutBound) {
  std::atomic<bool> told = false;
  scheduler::MemoryBudget memory(0);
  TaskThread fanout_thread;
  const auto subscription = std::make_shared<Subscription>(
      Subscription::Kind::kStepStream, fanout_thread, memory, [&] { told = true; });
  for (uint32_t tick = 1; tick <= 20; ++tick) {
    std::vector<BodyId> removed(watch::kMaxWaitingRemovals / 8);
    std::iota(removed.begin(), removed.end(), tick * removed.size());
    subscription->Push(ReportOf({.removed_bodies = std::move(removed)}));
  }
  ASSERT_TRUE(Eventually([&] { return told.load(); }));
  const Subscription::Next next = subscription->TakeAll();
  EXPECT_EQ(next.report, nullptr);
  EXPECT_EQ(next.end.value_or(absl::OkStatus()).code(), Code::kResourceExhausted);
}

}  // namespace
}  // namespace taut::test

// Rates, interests, rounding, resuming and slow readers, without a server or a real clock.
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cpp/mirror/playhead.h"
#include "tests/streams/feed_harness.h"
#include "tests/streams/oracle.h"

namespace taut::test {
namespace {

using std::chrono::seconds;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using Response = v1::WatchWorldResponse;

std::shared_ptr<Inbox> Open(FeedHarness& harness, const std::string& request) {
  auto inbox = harness.Open(Parse<v1::WatchWorldRequest>(request));
  harness.Serve();
  return inbox;
}

void Play(FeedHarness& harness, int ticks) {
  for (int i = 0; i < ticks; ++i) {
    harness.Tick();
    harness.Serve();
  }
}

void Edit(FeedHarness& harness, const v1::Batch& batch) {
  ASSERT_EQ(harness.sim.Apply(batch).error().message(), "");
  harness.Flush();
  harness.Serve();
}

void Edit(FeedHarness& harness, const std::string& command) { Edit(harness, BatchOf({command})); }

Response Latest(const std::shared_ptr<Inbox>& inbox) { return Join(*inbox->snapshots.back()); }

std::vector<uint64_t> TicksOf(const std::shared_ptr<Inbox>& inbox) {
  std::vector<uint64_t> ticks;
  for (const auto& encoded : inbox->snapshots) ticks.push_back(encoded->tick);
  return ticks;
}

std::string ResumeFrom(const v1::Version& version) {
  return absl::StrCat("resume { version {", version.DebugString(), "} }");
}

TEST(RateTest, SnapshotsFallOnTheRatesOwnTicksAndAreSharedByItsReaders) {
  FeedHarness harness(RainScene(3));
  const auto early = Open(harness, "rate: 20");
  const auto uneven = Open(harness, "rate: 25");
  const auto fast = Open(harness, "rate: 1000");
  Play(harness, 4);
  const auto late = Open(harness, "rate: 20");
  Play(harness, 8);
  EXPECT_THAT(TicksOf(early), ElementsAre(0, 3, 6, 9, 12));
  EXPECT_THAT(TicksOf(late), ElementsAre(4, 6, 9, 12));
  EXPECT_THAT(TicksOf(uneven), ElementsAre(0, 3, 5, 8, 10, 12));
  EXPECT_EQ(TicksOf(fast).size(), 13);
  EXPECT_EQ(early->snapshots.back(), late->snapshots.back());
}

TEST(RateTest, AWorldThatStopsShowsItsLastStateAndThenSetsNoTimer) {
  FeedHarness harness(RainScene(3));
  const auto quick = Open(harness, "rate: 20");
  const auto slow = Open(harness, "rate: 0.5");
  Play(harness, 4);
  for (const auto& inbox : {quick, slow}) {
    EXPECT_NE(TicksOf(inbox).back(), 4);
    const Time timer = harness.feed.schedule().unsent.value_or(harness.now);
    ASSERT_GT(timer, harness.now);
    harness.now = timer;
    harness.Serve();
    EXPECT_EQ(TicksOf(inbox).back(), 4);
  }
  EXPECT_EQ(harness.feed.schedule().unsent, std::nullopt);
}

TEST(InterestTest, ABodyEntersAtTheEdgeAndLeavesPastTheMargin) {
  FeedHarness harness(SmallScene());
  const auto inbox = Open(harness, "interest { areas { center { y: 20 } radius: 2 } margin: 1 }");
  const auto move_to = [&](double x) {
    Edit(harness, absl::StrCat("teleport { id: 4 position { x: ", x, " y: 20 } }"));
    const Response snapshot = Latest(inbox);
    return std::array{snapshot.entered_bodies_size(), snapshot.changes().bodies().ids_size(),
                      snapshot.left_bodies_size()};
  };
  EXPECT_THAT(move_to(2.6), ElementsAre(0, 0, 0));  // the cube reaches 0.5 m from its origin
  EXPECT_THAT(move_to(2.4), ElementsAre(1, 1, 0));
  EXPECT_THAT(move_to(3.4), ElementsAre(0, 1, 0));
  EXPECT_THAT(move_to(3.6), ElementsAre(0, 0, 1));
}

TEST(InterestTest, ARegionThatSweepsAStillWorldFindsBodiesOfEverySize) {
  std::mt19937 random(1);
  const auto anywhere = [&] { return 0.01 * (random() % 20'000) - 100; };
  v1::Scene scene;
  for (int i = 1; i <= 5; ++i) {
    *scene.add_shapes() = Parse<v1::Shape>(absl::StrCat(
        "id: ", i, " box { half_extents { x: ", std::pow(3.1, i - 2), " y: 0.3 z: 0.3 } }"));
  }
  for (int id = 1; id <= 300; ++id) {
    v1::Body& body = *scene.add_bodies() =
        Parse<v1::Body>(absl::StrCat("id: ", id, " shape: ", 1 + id % 5,
                                     " motion: MOTION_STATIC rotation { y: 1 w: ", id % 3, "}"));
    body.mutable_position()->set_x(anywhere());
    body.mutable_position()->set_z(anywhere());
  }
  FeedHarness harness(scene);
  const auto wanted =
      Parse<v1::WatchWorldRequest>("interest { areas { follow: 5 radius: 45 } margin: 3 }");
  const auto inbox = harness.Open(wanted);
  client::WorldCopy copy;
  int entered = 0;
  for (int x = -150; x <= 150; x += 7) {
    Edit(harness, absl::StrCat("teleport { id: 5 position { x: ", x, " z: ", x / 3, " } }"));
    const Ids before = BodiesOf(copy);
    Must(copy.Apply(Latest(inbox)));
    ASSERT_TRUE(Matches(copy, harness.sim, wanted, &before));
    entered += Latest(inbox).entered_bodies_size();
  }
  EXPECT_GT(entered, 100);
}

TEST(InterestTest, EventsGoOnlyToThoseWhomTheyConcern) {
  FeedHarness harness(SmallScene());
  const auto near = Open(harness, "rate: 1 interest { areas { center { y: 50 } radius: 2 } }");
  const auto far = Open(harness, "rate: 1 interest { bodies: 4 }");
  // They come, and fall out of the area, between two snapshots.
  Edit(harness, BatchOf({"create_body { id: 8 shape: 2 position { y: 50 } report_contacts: true }",
                         "create_body { id: 9 shape: 2 position { y: 50.9 } }"}));
  Play(harness, 60);
  const Response heard = Latest(near);
  EXPECT_THAT(heard.entered_bodies(), IsEmpty());
  ASSERT_THAT(heard.changes().events(), Not(IsEmpty()));
  EXPECT_EQ(heard.changes().events(0).kind(), v1::EVENT_KIND_CONTACT_BEGAN);
  EXPECT_EQ(Latest(far).version().tick(), 60);
  EXPECT_THAT(Latest(far).changes().events(), IsEmpty());
}

std::vector<BodyState> Scatter(size_t count, double reach, uint32_t most_id_gap) {
  std::mt19937 random(count);
  const auto number = [&] { return random() / 2147483648.0 - 1; };
  std::vector<BodyState> bodies(count);
  BodyId id = 0;
  for (BodyState& body : bodies) {
    body.id = id += 1 + random() % most_id_gap;
    body.position = {reach * number(), reach * number(), reach * number()};
    const std::array q = {number(), number(), number(), body.id % 8 == 0 ? 0 : number()};
    const double length = std::hypot(std::hypot(q[0], q[1]), q[2], q[3]);
    const auto unit = [&](int i) { return static_cast<float>(q[i] / length); };
    body.rotation = {unit(0), unit(1), unit(2), unit(3)};
  }
  return bodies;
}

TEST(RoundingTest, AMovingBodyTakesAtMostSixteenBytesAndIsAsRightAsPromised) {
  for (const size_t count : {1, 2, 30, 1000}) {
    for (const double reach : {10.0, 500.0, 1e4, 1e7}) {
      for (const uint32_t id_gap : {1U, static_cast<uint32_t>(~0U / count)}) {
        SCOPED_TRACE(absl::StrCat(count, " bodies within ", reach, ", ids ", id_gap, " apart"));
        const std::vector<BodyState> bodies = Scatter(count, reach, id_gap);
        Response snapshot;
        const v1::MovingBodies& moving = *snapshot.add_moving_bodies() =
            watch::Quantize(bodies, 0.001);
        EXPECT_LE(snapshot.ByteSizeLong(), 16 * count + 64);
        EXPECT_TRUE(moving.step() == 0.001 || reach > 500 || id_gap > 1);
        client::WorldCopy copy;
        Must(copy.Apply(snapshot));
        double worst_place = 0;
        double worst_turn = 0;
        for (const BodyState& body : bodies) {
          const client::Pose& pose = copy.bodies().at(body.id).pose;
          worst_place = std::max({worst_place, std::abs(pose.position[0] - body.position.x),
                                  std::abs(pose.position[1] - body.position.y),
                                  std::abs(pose.position[2] - body.position.z)});
          worst_turn = std::max(worst_turn, AngleBetween(pose.rotation, body.rotation));
        }
        EXPECT_LE(worst_place, 0.5001 * moving.step());
        EXPECT_LE(worst_turn, 3.5 / moving.rotation_scale());
      }
    }
  }
}

TEST(RoundingTest, ABodyThatComesToRestIsSentOnceExactlyAndThenCostsNothing) {
  FeedHarness harness(SmallScene());
  const auto inbox = Open(harness, "precision: 0.01 interest { bodies: 2 }");
  Play(harness, 120);
  std::string forms;
  for (const auto& encoded : inbox->snapshots) {
    const Response snapshot = Join(*encoded);
    forms += snapshot.moving_bodies_size() > 0 ? 'r' : snapshot.changes().has_bodies() ? 'x' : '-';
  }
  EXPECT_THAT(forms, testing::MatchesRegex("r+x-+"));
  EXPECT_LT(Join(*inbox->snapshots.back()).ByteSizeLong(), 48);
}

TEST(PartsTest, EachIsUnderTwoMibAndTogetherTheyHoldEverything) {
  constexpr size_t kCount = watch::kMaxItemsPerMessage + 1;
  const Vec3 v = {0.1F, 0.1F, 0.1F};
  const Event event = {EventKind::kHit,
                       ~0U,
                       ~0ULL,
                       ~0ULL,
                       {},
                       {},
                       ~0U,
                       ~0ULL,
                       EventContact{{1, 1, 1}, v, 1, 1, ~0U, ~0U, ~0U, ~0U}};
  watch::Snapshot snapshot{.full = true, .moving_bodies = Scatter(kCount, 10, 1), .precision = 1};
  snapshot.version.set_tick(7);
  snapshot.changes.bodies.resize(kCount, {.id = ~0U});
  snapshot.changes.constraints.resize(kCount, {.id = ~0U});
  snapshot.changes.events.resize(2 * kCount, event);
  snapshot.changes.lost_events = 5;
  snapshot.entered_bodies.resize(kCount, ~0U);
  const watch::EncodedSnapshotPtr encoded = watch::EncodeSnapshot(snapshot);
  ASSERT_EQ(encoded->messages.size(), 7);
  for (size_t i = 0; i < 7; ++i) {
    Response part;
    ASSERT_TRUE(part.ParseFromString(*encoded->messages[i]));
    EXPECT_LT(encoded->messages[i]->size(), 2 << 20);
    EXPECT_EQ(part.changes().full(), i == 0);
    EXPECT_EQ(part.more(), i < 6);
    EXPECT_EQ(part.version().tick(), 7);
  }
  const Response whole = Join(*encoded);
  EXPECT_EQ(whole.changes().bodies().ids_size(), kCount);
  EXPECT_EQ(whole.changes().constraints().torques_size(), 3 * kCount);
  EXPECT_EQ(whole.changes().events_size(), 2 * kCount);
  EXPECT_EQ(whole.changes().lost_events(), 5);
  EXPECT_EQ(whole.entered_bodies_size(), kCount);
  client::WorldCopy copy;
  Must(copy.Apply(whole));
  EXPECT_EQ(copy.bodies().size(), kCount + 1);
}

TEST(ResumeTest, GivesWhatWasMissedOrSaysThatItIsGone) {
  FeedHarness harness(SmallScene());
  const v1::Version start = harness.sim.version();
  Edit(harness, "delete_body { id: 3 }");
  Response resumed = Latest(Open(harness, ResumeFrom(start)));
  // Those that are awake come again, since the reader may hold them to another precision.
  EXPECT_THAT(resumed.changes().bodies().ids(), testing::AllOf(Contains(2), Not(Contains(1))));
  resumed.mutable_changes()->clear_bodies();
  EXPECT_FALSE(resumed.history_gone());
  EXPECT_TRUE(Equals(resumed.changes(), R"(
    removed_bodies: 3 removed_constraints: 1
    events { kind: EVENT_KIND_CONSTRAINT_REMOVED id: 1 tag: 77 event_id: 1 })"));

  const auto is_gone = [&](const v1::Version& version) {
    const Response first = Latest(Open(harness, ResumeFrom(version)));
    EXPECT_EQ(first.changes().full(), first.history_gone());
    return first.history_gone();
  };
  v1::Version other_epoch = start;
  other_epoch.set_epoch(99);
  v1::Version future = start;
  future.set_revision(99);
  EXPECT_TRUE(is_gone(other_epoch));
  EXPECT_TRUE(is_gone(future));

  harness.now += watch::kResumeWindow;
  harness.Serve();
  EXPECT_FALSE(is_gone(start));
  harness.now += seconds(1);
  harness.Serve();
  EXPECT_TRUE(is_gone(start));
  EXPECT_FALSE(is_gone(harness.sim.version()));
}

// Publishes a report that no small world would make.
void Invent(FeedHarness& harness, Changes changes) {
  harness.sim.Step(harness.report);
  harness.report = {std::move(changes)};
  harness.Publish();
  harness.Serve();
}

TEST(SlowReaderTest, IsToldOfEveryEventThatItLosesAndALowRateLosesNone) {
  FeedHarness harness(SmallScene());
  const v1::Version start = harness.sim.version();
  const auto stalled = Open(harness, "");
  const auto seldom = Open(harness, "rate: 0.1");
  stalled->has_room = false;
  for (uint64_t tick = 1; tick <= 100; ++tick) {
    Invent(harness, {.events = std::vector<Event>(1000, {.tick = tick})});
  }
  stalled->has_room = true;
  harness.now += seconds(20);
  harness.Serve();

  ASSERT_EQ(stalled->snapshots.size(), 2);
  const v1::Changes merged = Latest(stalled).changes();
  EXPECT_EQ(merged.events_size(), 65'000);
  EXPECT_EQ(merged.lost_events(), 35'000);
  EXPECT_EQ(merged.events(0).tick(), 36);
  int heard = 0;
  for (const auto& encoded : seldom->snapshots) heard += Join(*encoded).changes().events_size();
  EXPECT_EQ(heard, 100'000);
  EXPECT_TRUE(Latest(Open(harness, ResumeFrom(start))).history_gone());
}

TEST(SlowReaderTest, GetsAFullStateOnceTooManyRemovalsAreBehind) {
  FeedHarness harness(SmallScene());
  const auto stalled = Open(harness, "");
  stalled->has_room = false;
  Edit(harness, "delete_body { id: 3 }");
  Invent(harness, {.removed_bodies = std::vector<BodyId>(watch::kMaxKeptRemovals, 99)});
  stalled->has_room = true;
  harness.Serve();
  const v1::Changes changes = Latest(stalled).changes();
  EXPECT_TRUE(changes.full());
  EXPECT_THAT(changes.bodies().ids(), ElementsAre(1, 2, 4));
  EXPECT_EQ(changes.events_size(), 1);
}

// With body 1 at `x`, and turned about Y, or else without it.
Response At(uint64_t tick, std::optional<double> x, double angle = 0) {
  auto snapshot = Parse<Response>(absl::StrCat("tick_rate: 60 version { tick: ", tick, " }"));
  if (!x) return snapshot;
  *snapshot.mutable_changes()->mutable_bodies() = Parse<v1::BodyStates>(
      absl::StrCat("ids: 1 activities: ACTIVITY_AWAKE positions: [", *x, ", 0, 0] rotations: [0, ",
                   std::sin(angle / 2), ", 0, ", std::cos(angle / 2),
                   "] linear_velocities: [0, 0, 0] angular_velocities: [0, 0, 0]"));
  return snapshot;
}

TEST(WorldCopyTest, InterpolatesTheShorterWayButNotAcrossARestOrARewind) {
  client::WorldCopy copy;
  const auto pose = [&](double tick) { return copy.PoseAt(1, tick).value_or(client::Pose()); };
  for (const Response& snapshot : {At(0, 0), At(4, 8, 2 * M_PI + 2), At(8, {}), At(12, 12)}) {
    Must(copy.Apply(snapshot));
  }
  EXPECT_EQ(pose(-5).position[0], 0);
  EXPECT_EQ(pose(1).position[0], 2);
  EXPECT_LT(AngleBetween(pose(1).rotation, {0, std::sin(0.25F), 0, std::cos(0.25F)}), 1e-4);
  EXPECT_EQ(pose(7).position[0], 8);
  EXPECT_EQ(pose(9).position[0], 9);
  EXPECT_EQ(pose(99).position[0], 12);
  EXPECT_EQ(copy.PoseAt(2, 1), std::nullopt);

  for (int tick = 13; tick <= 500; ++tick) {
    Must(copy.Apply(At(tick, tick)));
    const double second_ago = std::max(12.25, tick - 59.75);
    ASSERT_EQ(pose(second_ago).position[0], second_ago);
  }
  EXPECT_GT(pose(0).position[0], 300);  // it forgets
  Must(copy.Apply(At(490, -1)));
  EXPECT_EQ(pose(489).position[0], -1);
}

TEST(WorldCopyTest, RefusesAMalformedSnapshotWhole) {
  client::WorldCopy copy;
  Must(copy.Apply(At(1, 5)));
  for (const char* text :
       {"changes { full: true bodies { ids: 2 } }", "changes { full: true constraints { ids: 2 } }",
        "changes { full: true } more: true",
        "moving_bodies { id_deltas: 1 position_deltas: [0, 0, 0] step: 1 rotation_scale: 9 }"}) {
    EXPECT_EQ(copy.Apply(Parse<Response>(text)).code(), Code::kDataLoss) << text;
    EXPECT_EQ(copy.bodies().at(1).pose.position[0], 5);
  }
}

TEST(PlayheadTest, RunsEvenlyBehindUnevenSnapshotsAndStopsAtTheLast) {
  constexpr double kFrame = 0.004, kDelay = 0.1;
  std::mt19937 random(1);
  client::Playhead playhead;
  uint64_t sent = 0;
  double arrival = 0;
  for (int frame = 0; frame < 3000; ++frame) {
    const double now = frame * kFrame;
    if (now >= arrival && sent <= 600) {
      playhead.OnSnapshot(sent, 60, now, /*fresh=*/sent == 0);
      sent += 3;
      arrival = sent / 60.0 + 0.001 * (random() % 40);
    }
    const double before = playhead.tick();
    playhead.Advance(now, kDelay);
    ASSERT_GE(playhead.tick(), before);
    ASSERT_LE(playhead.tick(), sent - 3);
    if (now < 1 || now > 10) continue;
    ASSERT_NEAR((playhead.tick() - before) / (60 * kFrame), 1, 0.1001) << now;
    ASSERT_NEAR(now - playhead.tick() / 60, kDelay + 0.02, 0.025) << now;
  }
  EXPECT_EQ(playhead.tick(), 600);
}

}  // namespace
}  // namespace taut::test

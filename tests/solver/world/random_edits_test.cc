// Two worlds get the same random edits. One of them also takes detours, which it undoes by a failed
// transaction or a restore, and which must leave no trace.
#include <algorithm>
#include <map>

#include "gtest/gtest.h"
#include "tests/solver/support/event_ledger.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/random_edits.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

void Detour(World& world, Random& random) {
  const auto edit = [&] {
    for (int i = 0; i < 10; ++i) RandomEdit(world, random).IgnoreError();
    return absl::AbortedError("on purpose");
  };
  if (random.OneIn(2)) return world.Transact(edit).IgnoreError();
  const auto saved = world.Save();
  for (int tick = 0; tick < 3; ++tick) {
    edit().IgnoreError();
    world.Step();
  }
  world.Restore(*saved);
}

// What a client that follows only the reports would believe.
class Mirror {
 public:
  void Apply(const Changes& changes) {
    for (const BodyId id : changes.removed_bodies) bodies_.erase(id);
    for (const BodyState& body : changes.bodies) bodies_[body.id] = body;
  }
  std::vector<BodyState> States() const {
    std::vector<BodyState> states;
    states.reserve(bodies_.size());
    for (const auto& [id, body] : bodies_) states.push_back(body);
    return states;
  }

 private:
  std::map<BodyId, BodyState> bodies_;
};

// The contacts that the events leave open are those that the bodies have.
void ExpectOpenContactsAreReal(const World& world, const EventLedger& ledger) {
  for (const auto& [id, other] : ledger.touching) {
    const BodyInfo a = Must(world.GetBody(id));
    const BodyInfo b = Must(world.GetBody(other));
    EXPECT_TRUE(a.properties.report_contacts || b.properties.report_contacts);
  }
  for (const BodyState& body : world.BodyStates()) {
    if (body.activity != Activity::kAsleep ||
        !Must(world.GetBody(body.id)).properties.report_contacts)
      continue;
    for (const Contact& contact : Must(world.GetContacts(body.id))) {
      if (Must(world.GetBody(contact.other)).state.activity != Activity::kAsleep) continue;
      EXPECT_TRUE(ledger.touching.contains({body.id, contact.other}) ||
                  ledger.touching.contains({contact.other, body.id}));
    }
  }
}

void RunSeed(uint32_t seed, EventLedger& ledger) {
  Builder straight = Arena(SupportedSimdLevels().back());
  Builder winding = Arena(SimdLevel::kScalar);
  Random script(seed);
  Random detours(~seed);
  Mirror mirror;
  Changes expected;
  Changes changes;
  for (int tick = 0; tick < 600; ++tick) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed << ", tick " << tick);
    // The quiet stretches let bodies fall asleep.
    for (uint32_t edits = tick % 200 < 80 ? script.Below(5) : 0; edits > 0; --edits) {
      Random copy = script;
      const uint64_t before = straight.world.hash();
      const absl::Status status = RandomEdit(straight.world, script);
      ASSERT_TRUE(status.ok() || straight.world.hash() == before) << status;
      if (detours.OneIn(6)) Detour(winding.world, detours);
      ASSERT_EQ(winding.world.Transact([&] { return RandomEdit(winding.world, copy); }), status);
      ASSERT_EQ(straight.world.hash(), straight.world.RecomputeHash());
    }
    straight.world.Step(&expected);
    winding.world.Step(&changes);
    ASSERT_EQ(winding.world.hash(), straight.world.hash());
    ASSERT_EQ(straight.world.hash(), straight.world.RecomputeHash());
    ASSERT_EQ(changes.events, expected.events);
    ASSERT_EQ(changes.constraints, expected.constraints);
    ASSERT_EQ(changes.groups, expected.groups);
    ASSERT_EQ(changes.characters, expected.characters);
    mirror.Apply(changes);
    ASSERT_EQ(mirror.States(), straight.world.BodyStates());
    ledger.Add(changes.events);
    if (tick % 10 == 0) ExpectOpenContactsAreReal(straight.world, ledger);
  }
  straight.world.Clear();
  straight.world.Flush(changes);
  ledger.Add(changes.events);
  EXPECT_THAT(ledger.touching, ::testing::IsEmpty());
  EXPECT_THAT(ledger.inside, ::testing::IsEmpty());
}

// --gtest_random_seed=N --gtest_shuffle tries other seeds.
TEST(RandomEdits, DetoursLeaveNoTraceAndReportsMissNothing) {
  const uint32_t first =
      GTEST_FLAG_GET(shuffle) ? 10 * ::testing::UnitTest::GetInstance()->random_seed() : 0;
  EventLedger ledger;
  WithThreads(2, [&] {
    for (uint32_t seed = first; seed < first + 10 && !HasFailure(); ++seed) RunSeed(seed, ledger);
  });
  using enum EventKind;
  for (const EventKind kind : {kContactBegan, kHit, kSensorEntered, kBodySlept, kBodyWoke}) {
    EXPECT_GT(ledger.counts[kind], 20) << static_cast<int>(kind);
  }
}

}  // namespace
}  // namespace taut::testing

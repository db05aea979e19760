// What a data directory keeps through a restart.
#include <future>

#include "server/base/names.h"
#include "server/simulation/state_machine/simulation.h"
#include "server/storage/limits.h"
#include "server/storage/world_file.h"
#include "server/worlds/limits.h"
#include "tests/storage/fixture.h"
#include "tests/support/levels.h"
#include "tests/support/saves.h"

namespace taut::test {
namespace {

using testing::HasSubstr;

class RestartTest : public StorageTest {
 protected:
  void SetUp() override { Start(); }
};

TEST_F(RestartTest, AShutdownWritesACheckpointAndKeepsTheHistory) {
  const v1::World created = Must(client_.CreateWorld("w", SmallScene(), v1::CLOCK_MANUAL, 30));
  EXPECT_TRUE(created.has_durable_revision());
  EXPECT_EQ(created.version().revision(), 0U);
  const v1::Version earlier = Must(client_.Step("w", 40)).version();
  const v1::Version last =
      Must(Call<v1::StepRequest>("world: 'w' ticks: 10 reply_before_durable: true")).version();
  Stop();
  EXPECT_EQ(Files(), (Names{"lock", "w.world"}));

  Start();
  EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(last));
  EXPECT_NE(World().version().epoch(), last.epoch());
  EXPECT_FALSE(World().has_upgrade());
  EXPECT_EQ(Must(client_.Rewind("w", 40)).version().hash(), earlier.hash());
  EXPECT_THAT(Stop(), HasSubstr("recovered revision 50 from the checkpoint at 50 and 0 entries"));
}

TEST_F(RestartTest, AShutdownMergesTheLogOfAWorldThatWroteNothing) {
  Must(client_.CreateWorld("w", SmallScene()));
  const v1::Version version = Must(client_.Step("w", storage::kTicksPerCheckpoint)).version();
  Must(client_.CreateWorld("idle"));
  Kill();
  for (int i = 0; i < 2; ++i) {
    Start();
    EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(version));
    Stop();
    EXPECT_EQ(Files(), (Names{"idle.world", "lock", "w.world"}));
  }
}

TEST_F(RestartTest, AStrayFileIsLoggedAndLeftAlone) {
  Must(client_.CreateWorld("w"));
  Stop();
  for (const char* name :
       {"w copy.world", "._w.world", "Copy.world", "a\n\x1b.taut-ready", "w copy.taut-draft"}) {
    std::filesystem::copy(data_ / "w.world", data_ / name);
  }
  std::filesystem::create_directory(data_ / "x.taut-draft");
  const Names files = Files();
  Start();
  EXPECT_EQ(Must(Call<v1::ListWorldsRequest>("")).worlds_size(), 1);
  Must(client_.Step("w", 1));
  EXPECT_THAT(Stop(), testing::AllOf(HasSubstr("\"w copy.world\" is SKIPPED"),
                                     HasSubstr("\"._w.world\" is SKIPPED"),
                                     HasSubstr(R"("a\n\x1b.taut-ready" is SKIPPED)"),
                                     HasSubstr("should be named \"+Copy.world\"")));
  EXPECT_EQ(Files(), files);
}

TEST_F(RestartTest, AShutdownInTheMiddleOfAStepKeepsItsTicks) {
  Must(client_.CreateWorld("w", RainScene(3000)));
  auto step = std::async(std::launch::async, [client = client_] {
    return client.Step("w", worlds::kMaxTicksPerRequest).status();
  });
  uint64_t seen = 0;
  ASSERT_TRUE(Eventually([&] { return (seen = World().version().tick()) > 0; }));
  server_->Signal(SIGTERM);
  EXPECT_EQ(step.get().code(), Code::kUnavailable);
  Stop();
  Start();
  EXPECT_GE(World().version().tick(), seen);
}

TEST_F(RestartTest, EveryReplyOnAStreamNamesWhatIsDurable) {
  Must(client_.CreateWorld("w", SmallScene()));
  client::StepStream stream = client_.OpenStepStream();
  for (uint64_t tick = 1; tick <= 20; ++tick) {
    auto request = Parse<v1::StepRequest>("world: 'w' ticks: 1");
    request.set_reply_before_durable(tick % 2 == 0);
    const v1::StepResponse reply = Must(stream.Step(request));
    EXPECT_EQ(reply.version().tick(), tick);
    EXPECT_GE(reply.durable_revision(), request.reply_before_durable() ? tick - 1 : tick);
  }
  // The last tick is written although nothing waits for it.
  ASSERT_TRUE(Eventually([&] { return World().durable_revision() == 20; }));
  Kill();
  Start();
  EXPECT_EQ(World().version().tick(), 20U);
}

TEST_F(RestartTest, ClocksAndSettingsAreKept) {
  Must(client_.CreateWorld("w", SmallScene()));
  Must(client_.CreateWorld("paused", SmallScene(), v1::CLOCK_REAL_TIME));
  const v1::World paused =
      Must(Call<v1::UpdateWorldRequest>("world: 'paused' clock: CLOCK_MANUAL")).world();
  const v1::World updated = Must(Call<v1::UpdateWorldRequest>(R"(
      world: 'w' clock: CLOCK_REAL_TIME history_ticks: 8 settings { tick_rate: 200 })"))
                                .world();
  EXPECT_GE(updated.durable_revision(), updated.version().revision());
  const uint32_t id =
      Must(client_.Apply("w", BatchOf({"create_body { shape: 3 }"}))).created_ids(0);
  Kill();

  Start();
  EXPECT_EQ(World("paused").clock(), v1::CLOCK_MANUAL);
  EXPECT_EQ(WithoutEpoch(World("paused").version()), WithoutEpoch(paused.version()));
  const v1::World world = World();
  EXPECT_EQ(world.history_ticks(), 8U);
  EXPECT_EQ(world.settings().tick_rate(), 200);
  Must(client_.GetBody("w", id));
  EXPECT_TRUE(Eventually([&] { return World().durable_revision() > world.version().revision(); }));
}

TEST_F(RestartTest, DeletedReplacedAndForkedWorldsStaySo) {
  for (const char* name : {"w", "gone", "replaced"}) {
    Must(client_.CreateWorld(name, SmallScene()));
    Must(client_.Step(name, 3));
  }
  const v1::Version version = Must(client_.Step("w", 7)).version();
  const std::string save = Must(client_.SaveWorld("w")).data();
  Must(client_.DeleteWorld("gone"));
  Must(client_.LoadWorld("replaced", save, v1::CLOCK_MANUAL, /*replace=*/true));
  EXPECT_FALSE(client_.LoadWorld("w", save.substr(1), v1::CLOCK_MANUAL, /*replace=*/true).ok());
  EXPECT_EQ(Must(client_.ForkWorld("w", "fork")).durable_revision(), version.revision());
  Kill();

  Start();
  EXPECT_TRUE(Refused(client_.GetWorld("gone"), Code::kNotFound, "world"));
  for (const char* name : {"w", "replaced", "fork"}) {
    EXPECT_EQ(WithoutEpoch(World(name).version()), WithoutEpoch(version)) << name;
    Must(client_.DeleteWorld(name));
  }
  EXPECT_EQ(Files(), Names{"lock"});
}

TEST_F(RestartTest, NamesThatDifferInCaseHaveFilesThatDifferInMore) {
  const std::vector<std::string> names = {"ab",   "Ab",      "aB",
                                          "lock", "a.world", std::string(kMaxWorldNameBytes, 'A')};
  for (size_t i = 0; i < names.size(); ++i) {
    Must(client_.CreateWorld(names[i]));
    Must(client_.Step(names[i], i));
  }
  Stop();
  EXPECT_THAT(Files(), testing::IsSupersetOf({"ab.world", "+Ab.world", "a+B.world"}));
  Start();
  for (size_t i = 0; i < names.size(); ++i) EXPECT_EQ(World(names[i]).version().tick(), i);
}

TEST_F(RestartTest, OldEntriesCheckpointsAndShapesAreDropped) {
  Must(client_.CreateWorld("w", SceneOn(GroundMesh(100))));
  v1::Batch batch;
  (*batch.add_commands()->mutable_update_shape() = GroundMesh(101)).set_id(1);
  Must(client_.Apply("w", batch));
  for (int i = 0; i < 8; ++i) Must(client_.Step("w", storage::kTicksPerCheckpoint));
  const v1::Version version = Must(client_.Step("w", 1)).version();
  Kill();
  EXPECT_EQ(Sql("SELECT count(DISTINCT revision) FROM checkpoints"), 2U);
  EXPECT_LE(Sql("SELECT count(*) FROM entries"), 2 * storage::kTicksPerCheckpoint + 1);
  EXPECT_EQ(Sql("SELECT count(*) FROM shapes"), 1U);
  EXPECT_LT(Sql("SELECT sum(length(data)) FROM checkpoints"),
            Sql("SELECT length(shape) FROM shapes") / 10);

  Start();
  EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(version));
  const auto shape = Must(Call<v1::GetShapeRequest>("world: 'w' id: 1")).shape();
  EXPECT_EQ(Must(client_.DownloadShape(shape.upload())).SerializeAsString(),
            GroundMesh(101).SerializeAsString());
}

TEST_F(RestartTest, ACheckpointInManyPartsIsJoined) {
  const v1::World world = Must(client_.CreateWorld("w", RainScene(40'000)));
  Kill();
  EXPECT_GT(Sql("SELECT count(*) FROM checkpoints"), 1U);
  Start();
  EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(world.version()));
}

TEST_F(RestartTest, TwoServersCannotShareADirectory) {
  const Exit second = RunToEnd({kTautd, "--listen", "127.0.0.1:0", "--data-dir", data_});
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("another server is using it"));
  Must(client_.CreateWorld("w"));
}

TEST_F(StorageTest, AnUnusableDirectoryIsRefusedWithTheReason) {
  const Exit exit =
      RunToEnd({kTautd, "--listen", "127.0.0.1:0", "--data-dir", scratch_.Write("file", "")});
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("cannot make the directory"));
}

TEST_F(StorageTest, WithoutADirectoryNothingIsCalledDurable) {
  auto server = Must(client::PrivateServer::Start());
  const client::Client client = Connect(server.address());
  EXPECT_FALSE(Must(client.CreateWorld("w")).has_durable_revision());
  EXPECT_FALSE(Must(client.Step("w", 1)).has_durable_revision());
}

TEST_F(StorageTest, AnUpgradeRunsTheTailAgainAndKeepsTheOldJournal) {
  auto old = Must(simulation::Simulation::Create(SmallScene(), 0, std::nullopt, {}, 30));
  simulation::Report report;
  for (int i = 0; i < 10; ++i) old.Step(report);
  storage::Checkpoint checkpoint = Must(storage::MakeCheckpoint(old.Capture(true)()));
  checkpoint.save = WithSimulationVersion(checkpoint.save, kSimulationVersion + 1);

  old.KeepJournal(true);
  // The new version cannot go back before the checkpoint, so this one fails.
  const auto late = Parse<v1::Batch>("tick: 5 source: 'bo' commands { apply_impulse { id: 2 } }");
  const auto create = Parse<v1::Batch>(R"(
      request_id: 'once' source: 'ann' sequence: 7 commands { create_body { id: 50 shape: 3 } })");
  Must(client::StatusOf(old.Apply(late)));
  Must(client::StatusOf(old.Apply(create)));
  for (int i = 0; i < 5; ++i) old.Step(report);
  std::vector<simulation::JournalEntry> tail = old.TakeJournal();
  for (auto& [entry, uploads, refused] : tail) entry.set_hash(~entry.hash());
  std::filesystem::create_directory(data_);
  Must(storage::WorldFile::Create(data_ / "w.world", checkpoint, {}));
  Must(Must(storage::WorldFile::Open(data_ / "w.world"))
           .Append(nullptr, tail, {old.version().revision()}));

  Start();
  const v1::World world = World();
  EXPECT_TRUE(
      Equals(world.upgrade(), absl::StrCat("from_simulation_version: ", kSimulationVersion + 1,
                                           " replayed_entries: ", tail.size(),
                                           " failed_entries: 1 archive: 'w.1.archive'")));
  EXPECT_EQ(world.version().tick(), 15U);
  EXPECT_EQ(world.version().revision(), old.version().revision());
  EXPECT_EQ(world.counts().bodies(), 5U);
  EXPECT_TRUE(Must(client_.Apply("w", create)).repeated_request());
  const v1::Version later = Must(client_.Step("w", 5)).version();
  EXPECT_THAT(Kill("archive"), testing::AllOf(HasSubstr("1 of those entries failed"),
                                              HasSubstr("kept as w.1.archive")));
  EXPECT_EQ(Sql("SELECT count(*) FROM entries", "w.1.archive"), tail.size());

  Start();
  EXPECT_FALSE(World().has_upgrade());
  EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(later));
}

// A killed server left these, with an upload, a rewind and a late batch after the last checkpoint.
// Never write them again: add others for a new format.
TEST_F(StorageTest, TheFirstFormatStillOpens) {
  std::filesystem::copy(TAUT_SOURCE_DIR "/tests/storage/format1", data_);
  Start();
  const v1::World world = World("Old");
  EXPECT_EQ(world.version().tick(), 30U);
  EXPECT_EQ(world.history_ticks(), 20U);
  EXPECT_EQ(world.counts().bodies(), 6U);
  EXPECT_EQ(world.counts().constraints(), 1U);
  EXPECT_TRUE(Must(Call<v1::GetShapeRequest>("world: 'Old' id: 9")).shape().has_mesh());
  const auto listed = Must(Call<v1::ListSourcesRequest>("world: 'Old'"));
  EXPECT_TRUE(Equals(*listed.sources().rbegin(), "name: 'ann' sequence: 3"));
  if (world.has_upgrade()) {
    EXPECT_EQ(world.upgrade().failed_entries(), 0U);
  } else {
    EXPECT_EQ(world.version().hash(), 10138457006907202772U);
  }
}

// Release 0.1.0 wrote these. "released" had a lease and a hold, and has neither now.
// Never write them again.
TEST_F(StorageTest, TheFirstFormatKeepsItsLeasesAndHoldsThroughItsMigration) {
  std::filesystem::copy(TAUT_SOURCE_DIR "/tests/storage/format1_leases", data_);
  for (int start = 0; start < 2; ++start) {
    Start();
    EXPECT_EQ(World("held").hold(), "for a move");
    EXPECT_EQ(World("held").lease_seconds(), 3600U);
    EXPECT_EQ(World("released").hold(), "");
    EXPECT_EQ(World("released").lease_seconds(), 0U);
    Stop();
    EXPECT_EQ(Sql("PRAGMA user_version", "held.world"), 2U);
  }
}

TEST_F(StorageTest, AMigrationChangesOnlyTheFormat) {
  std::filesystem::copy(TAUT_SOURCE_DIR "/tests/storage/format1_leases", data_);
  for (const char* name : {"held.world", "released.world"}) {
    const auto open = [&] { return Must(storage::WorldFile::Open(data_ / name)); };
    const storage::WorldFile::Head before = Must(open().ReadHead());
    const std::string checkpoint = Must(open().ReadCheckpoint(before.revision));
    EXPECT_EQ(Sql("PRAGMA user_version", name), 1U);
    Must(open().Migrate());
    EXPECT_EQ(Sql("PRAGMA user_version", name), 2U);
    EXPECT_EQ(Must(open().ReadHead()).metadata, before.metadata);
    EXPECT_EQ(Must(open().ReadCheckpoint(before.revision)), checkpoint);
  }
}

}  // namespace
}  // namespace taut::test
